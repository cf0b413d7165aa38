/** The MCP servers of one run. Nothing here loads the protocol's client, or starts a server, until one is needed. */
import { unlessAborted } from '../../agent/interruption';
import type { McpServer } from '../../roster/definitions';
import type { Tool } from '../../tools/tool';
import type { Connection, ConnectionOptions, Progress } from './connection';
import { toolsFrom } from './tools';

export interface McpPoolOptions extends ConnectionOptions {
  servers: readonly McpServer[];
  /** Returns once the server may be used, and throws if it may not. `detail` holds the whole entry. */
  consent(server: McpServer, ask: { title: string; detail: string }, signal: AbortSignal): Promise<void>;
}

export interface McpPool {
  /** The server's tools as they are now; the list never changes afterwards. It rejects with the cause. */
  toolsOf(server: string, signal: AbortSignal, progress?: Progress): Promise<Tool[]>;
  /** Ends every server. One that is needed again starts again. */
  close(): Promise<void>;
}

export function createMcpPool(options: McpPoolOptions): McpPool {
  const connections = new Map<string, Promise<Connection>>();

  function connectionTo(server: McpServer): Promise<Connection> {
    const connection =
      connections.get(server.name) ?? import('./connection').then((module) => module.createConnection(server, options));
    connections.set(server.name, connection);
    return connection;
  }

  return {
    async toolsOf(name, signal, progress = () => {}) {
      const server = options.servers.find((candidate) => candidate.name === name);
      if (!server) {
        const names = options.servers.map((known) => known.name).join(', ') || 'none';
        throw new Error(`There is no MCP server "${name}". These are defined: ${names}.`);
      }
      await options.consent(server, consentFor(server), signal);
      signal.throwIfAborted();
      progress(`Waiting for the MCP server "${name}"`);
      const listed = await unlessAborted((await connectionTo(server)).listTools(signal, progress), signal);
      return toolsFrom(server, listed, () => connectionTo(server));
    },

    async close() {
      const open = [...connections.values()];
      connections.clear();
      await Promise.allSettled(open.map(async (connection) => (await connection).close()));
    },
  };
}

/** Variables stay as they were written, so the user sees which ones go to the server, and no value is stored. */
function consentFor(server: McpServer): { title: string; detail: string } {
  const word = (text: string) => (/^[\w@%+=:,./${}-]+$/.test(text) ? text : JSON.stringify(text));
  const pairs = (values: object, sign: string) =>
    Object.entries(values).map(([key, value]) => word(key) + sign + word(String(value)));
  if ('url' in server) {
    const lines = [word(server.url), ...pairs(server.headers, ': '), ...pairs(server.oauth ?? {}, ': ')];
    return { title: `Connect to the MCP server "${server.name}"?`, detail: lines.join('\n') };
  }
  const command = [...pairs(server.env, '='), ...[server.command, ...server.args].map(word)].join(' ');
  const place = server.cwd ? ` in ${word(server.cwd)}` : '';
  return {
    title: `Start the MCP server "${server.name}"?`,
    detail: `${command}\nIt runs unconfined${place}, with your own permissions.`,
  };
}
