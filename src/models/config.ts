import type { Provider } from './provider';

export interface Connection {
  baseUrl: string;
  apiKey?: string;
}

/** Dollars for a million tokens. Cache prices default to the input price. */
export interface Prices {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

/** What the user knows about a model better than Baton does. */
export interface ModelFacts {
  contextWindow?: number;
  maxOutput?: number;
  price?: Prices;
}

/** How long to bear with a server, in milliseconds. */
export interface Patience {
  /** Faults that last this long are an outage. */
  outage: number;
  /** The first pause between retries, which doubles up to 32 times its length. */
  backoff: number;
  /** No request is too slow to start before this. */
  slowStart: number;
  /** A server that sends nothing for this long is taken to be gone. */
  silence: number;
}

export interface ModelConfig {
  /** Decides which remedies an error suggests. `form` is for checking what the user has just typed. */
  host?: 'terminal' | 'editor' | 'form';
  defaultModel?: string;
  aliases?: Record<string, string>;
  anthropic?: Partial<Connection>;
  /** OpenAI-compatible servers, by the name that stands before the slash in a model's id. */
  servers?: Record<string, Connection>;
  /** Providers that the host brings, by the same kind of name. */
  providers?: Record<string, () => Promise<Provider>>;
  /** By `provider/id`, or by provider for all its models. */
  facts?: Record<string, ModelFacts>;
  patience?: Partial<Patience>;
}

export const ANTHROPIC_URL = 'https://api.anthropic.com';
export const OPENAI_URL = 'https://api.openai.com/v1';
export const DEFAULT_MODEL = 'sonnet';

const REMEDIES = {
  terminal: {
    key: (provider: string) => `Set ${variableOf(provider, 'KEY')} to a valid key.`,
    address: (provider: string) => `Check ${variableOf(provider, 'URL')}, and that the server is running.`,
    server: (provider: string) => `Set ${variableOf(provider, 'URL')} to its address.`,
    alias: (name: string) => `Or set BATON_ALIAS_${inVariable(name)} to the model that should stand for it.`,
    model: "Name another with BATON_MODEL, or in the agent's definition.",
    certificate: "Set NODE_EXTRA_CA_CERTS to a file that holds its authority's certificate.",
  },
  editor: {
    key: () => 'Run "Baton: Set API key".',
    address: (provider: string) =>
      `Check the setting baton.models.${provider === 'anthropic' ? 'anthropicUrl' : 'servers'}, and that the server is running.`,
    server: () => 'Add it with "Baton: Choose model".',
    alias: () => 'Or name the model that should stand for it in the setting baton.models.aliases.',
    model: `Run "Baton: Choose model", or change the agent's definition.`,
    certificate: "Add its authority's certificate to the system's trusted certificates.",
  },
};

export type Remedies = (typeof REMEDIES)['terminal'];

export const remediesFor = ({ host = 'terminal' }: ModelConfig): Remedies =>
  host === 'form'
    ? {
        ...REMEDIES.editor,
        key: () => 'Check the key and try again.',
        address: () => 'Check the address, and that the server is running.',
      }
    : REMEDIES[host];

const inVariable = (name: string): string => name.toUpperCase().replaceAll('-', '_');

function variableOf(provider: string, what: 'KEY' | 'URL'): string {
  const name = inVariable(provider);
  if (provider !== 'anthropic' && provider !== 'openai') return `BATON_SERVER_${name}_${what}`;
  return `${name}_${what === 'KEY' ? 'API_KEY' : 'BASE_URL'}`;
}

function positiveNumber(env: NodeJS.ProcessEnv, name: string): number | undefined {
  if (!env[name]) return undefined;
  const value = Number(env[name]);
  if (value > 0) return value;
  throw new Error(`${name} must be a number above 0, but it is "${env[name]}".`);
}

export function configFromEnv(env: NodeJS.ProcessEnv): ModelConfig {
  const servers: Record<string, Connection> = {};
  const facts: Record<string, ModelFacts> = {};
  const aliases: Record<string, string> = {};
  const nameIn = (variable: string, pattern: RegExp) => pattern.exec(variable)?.[1]?.toLowerCase().replaceAll('_', '-');

  if (env.OPENAI_BASE_URL || env.OPENAI_API_KEY)
    servers.openai = { baseUrl: env.OPENAI_BASE_URL || OPENAI_URL, apiKey: env.OPENAI_API_KEY };
  for (const [variable, value] of Object.entries(env)) {
    if (!value) continue;
    const server = nameIn(variable, /^BATON_SERVER_(\w+)_URL$/);
    if (server) servers[server] = { baseUrl: value, apiKey: env[variable.replace(/URL$/, 'KEY')] };
    const sized = nameIn(variable, /^BATON_SERVER_(\w+)_CONTEXT$/);
    if (sized) facts[sized] = { contextWindow: positiveNumber(env, variable) };
    const alias = nameIn(variable, /^BATON_ALIAS_(\w+)$/);
    if (alias) aliases[alias] = value;
  }
  const outageSeconds = positiveNumber(env, 'BATON_OUTAGE_SECONDS');
  return {
    defaultModel: env.BATON_MODEL,
    aliases,
    anthropic: { baseUrl: env.ANTHROPIC_BASE_URL, apiKey: env.ANTHROPIC_API_KEY || env.ANTHROPIC_AUTH_TOKEN },
    servers,
    facts,
    patience: outageSeconds ? { outage: outageSeconds * 1000 } : {},
  };
}
