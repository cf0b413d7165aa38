import { homedir } from 'node:os';
import path from 'node:path';
import type { McpServer } from './definitions';
import { serverSchema, type ServerFields } from './schema';
import type { Site } from './source-file';
import { isProviderVariable, variablesIn } from './variables';
import { isRecord } from './yaml';

export interface ServerEntry {
  name: string;
  fields: ServerFields;
  site: Site;
}

const tolerantSchema = serverSchema.strip().extend({
  oauth: serverSchema.shape.oauth.unwrap().strip().optional().catch(undefined),
});

/** The servers in a map that was written for another tool. */
export function foreignServers(map: unknown, site: Site): ServerEntry[] {
  return Object.entries(isRecord(map) ? map : {}).flatMap(([name, entry]) => {
    const at = site.at(name);
    const { data, error } = tolerantSchema.safeParse(entry);
    if (!data) {
      const key = error.issues[0]?.path[0] ?? name;
      at.warn(`The MCP server "${name}" is left out, because "${String(key)}" cannot be read.`, { key: true });
      return [];
    }
    if (isRecord(entry) && entry.disabled === true) return [];
    if (isRecord(entry) && entry.envFile) at.at('envFile').warn('Baton does not read "envFile". Use ${NAME} in "env".');
    return [{ name, fields: data, site: at }];
  });
}

export function serverFrom({ name, fields, site }: ServerEntry): McpServer | undefined {
  const { place, foreign } = site.file;
  const leaveOut = (cause: string): undefined => {
    site.fault(`The MCP server "${name}" cannot be used. ${cause}`, { key: true });
  };
  if (!/^[\w.-]+$/.test(name) || name.includes('__')) {
    return leaveOut('Its name may hold only letters, digits, ".", "-" and single "_".');
  }

  const written: string[] = [];
  const fill = (value: string | number | boolean) => {
    const text = String(value)
      .replaceAll(/\$\{\{\s*(?:secrets|vars?)\.(\w+)\s*\}\}|\$\{env:(\w+)\}/g, '${$1$2}')
      .replaceAll('${userHome}', homedir)
      .replaceAll('${workspaceFolder}', () => (place.kind === 'user' ? (place.boundary[0] ?? '.') : place.folder));
    written.push(text);
    return text;
  };
  // Copilot also takes `$NAME`, and a bare name with its own prefix.
  const fillSecret = (value: string | number | boolean) =>
    fill(
      site.file.format === 'copilot'
        ? String(value).replaceAll(/\$([A-Z_][A-Z\d_]*)|^(COPILOT_MCP_\w+)$/g, '${$1$2}')
        : value,
    );
  const fillAll = (values: ServerFields['env']) =>
    Object.fromEntries(Object.entries(values ?? {}).map(([key, value]) => [key, fillSecret(value)]));

  const { command, args = [], env, cwd, url, headers, oauth } = fields;
  const common = { name, source: site.source };
  let server: McpServer;
  if (url && !command && (foreign || !(fields.args || env || cwd))) {
    server = { ...common, url: fill(url), headers: fillAll(headers) };
    if (oauth)
      server.oauth = {
        ...oauth,
        clientId: fill(oauth.clientId),
        clientSecret: oauth.clientSecret && fill(oauth.clientSecret),
      };
  } else if (command && !url && (foreign || !(headers || oauth))) {
    server = { ...common, command: fill(command), args: args.map(fill), env: fillAll(env) };
    if (cwd || place.kind === 'workspace') server.cwd = path.resolve(place.folder, fill(cwd ?? '.'));
  } else
    return leaveOut('Give either "command" with any "args", "env" and "cwd", or "url" with any "headers" and "oauth".');

  const input = /\$\{(?:input|command|config):[^}]*\}/.exec(written.join('\n'))?.[0];
  if (input) return leaveOut(`Baton cannot fill in ${input}. Use an environment variable, as \${NAME}.`);
  const secret = place.kind === 'workspace' && written.flatMap(variablesIn).find(isProviderVariable);
  if (secret) return leaveOut(`A workspace cannot pass on ${secret}. Define the server in your personal agents.yaml.`);
  return server;
}
