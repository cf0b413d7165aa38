import * as vscode from 'vscode';
import { ANTHROPIC_URL, configFromEnv, type Connection, type ModelConfig, type ModelFacts } from '../../models/config';

export const SECTION = 'baton.models';
export const EDITOR_PROVIDER = 'vscode';

interface Settings {
  default: string;
  anthropicUrl: string;
  servers: Record<string, string>;
  aliases: Record<string, string>;
  facts: Record<string, ModelFacts>;
}

/** Every one of these settings has machine scope, so a workspace cannot set it. */
export const setting = <Name extends keyof Settings>(name: Name): Settings[Name] | undefined =>
  vscode.workspace.getConfiguration(SECTION).get(name);

export const saveSetting = <Name extends keyof Settings>(name: Name, value: Settings[Name]): Thenable<void> =>
  vscode.workspace.getConfiguration(SECTION).update(name, value, vscode.ConfigurationTarget.Global);

/** A key is kept for the address that it was checked against, so that a changed address never receives it. */
export const secretName = (provider: string, baseUrl: string): string =>
  `apiKey ${provider} ${URL.canParse(baseUrl) ? new URL(baseUrl).origin : baseUrl}`;

export interface EditorConfig extends ModelConfig {
  anthropic: Connection;
  servers: Record<string, Connection>;
}

/** The environment, with the user's settings and stored keys laid over it. */
export async function readConfig(secrets: vscode.SecretStorage): Promise<EditorConfig> {
  const env = configFromEnv(process.env);
  const connect = async (provider: string, baseUrl: string, inherited?: Partial<Connection>): Promise<Connection> => {
    const name = secretName(provider, baseUrl);
    const sameServer = inherited?.baseUrl && secretName(provider, inherited.baseUrl) === name;
    return { baseUrl, apiKey: (await secrets.get(name)) ?? (sameServer ? inherited.apiKey : undefined) };
  };
  const anthropic = { ...env.anthropic, baseUrl: env.anthropic?.baseUrl || ANTHROPIC_URL };
  const urls = [
    ...Object.entries(env.servers ?? {}).map(([name, { baseUrl }]) => [name, baseUrl] as const),
    ...Object.entries(setting('servers') ?? {}).map(([name, url]) => [name.toLowerCase(), url] as const),
  ];
  const servers: Record<string, Connection> = {};
  for (const [name, url] of urls) servers[name] = await connect(name, url, env.servers?.[name]);
  return {
    ...env,
    host: 'editor',
    defaultModel: setting('default') || env.defaultModel,
    aliases: { ...env.aliases, ...setting('aliases') },
    facts: { ...env.facts, ...setting('facts') },
    anthropic: await connect('anthropic', setting('anthropicUrl') || anthropic.baseUrl, anthropic),
    servers,
    providers: { [EDITOR_PROVIDER]: async () => (await import('./editor-provider')).editorProvider },
  };
}
