const VARIABLE = /\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** Whether an environment variable holds a model provider's address or key. */
export const isProviderVariable = (name: string): boolean =>
  /^(ANTHROPIC|OPENAI|AZURE_OPENAI|CLAUDE_CODE|BATON)_/i.test(name);

export const variablesIn = (text: string): string[] => [...text.matchAll(VARIABLE)].map(([, name = '']) => name);

/** Fills in `${NAME}` and `${NAME:-default}`. It throws if a variable is not set. */
export function expandVariables(text: string, env: NodeJS.ProcessEnv): string {
  return text.replaceAll(VARIABLE, (_, name: string, fallback: string | undefined) => {
    const value = env[name] || (fallback ?? env[name]);
    if (value === undefined) throw new Error(`The environment variable ${name} is not set.`);
    return value;
  });
}
