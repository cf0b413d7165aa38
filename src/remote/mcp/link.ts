/** The way to one server: a child process, or HTTP. */
import { setTimeout as delay } from 'node:timers/promises';
import { StreamableHTTPClientTransport, type Transport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { proxiedFetch } from '../../net/fetch';
import type { McpServer } from '../../roster/definitions';
import { expandVariables, variablesIn } from '../../roster/variables';
import { killTree } from '../../shell/process';
import { createSignIn, type SignInHost } from './sign-in';

const GRACE_MS = 500;
const KEPT_STDERR_CHARACTERS = 1000;
const SHORTEST_SECRET = 8;

export interface LinkOptions {
  /** The folder for a server that names none. */
  cwd: string;
  /** Without it, a server that needs OAuth fails with that cause. */
  signIn?: SignInHost;
}

export interface Link {
  transport: Transport;
  /** Waits for the sign-in that the server's refusal began. False if none began. */
  finishSignIn(signal: AbortSignal, waiting: (host: string) => void): Promise<boolean>;
  /** Adds what the server last logged, and takes out the values of the variables that it was given. */
  explain(cause: string): string;
  close(): Promise<void>;
}

const expand = (text: string): string => expandVariables(text, process.env);
const expandAll = (values: Record<string, string>) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [key, expand(value)]));

function withoutVariables(text: string, server: McpServer): string {
  return variablesIn(JSON.stringify(server)).reduce((shown, name) => {
    const value = process.env[name] ?? '';
    return value.length < SHORTEST_SECRET ? shown : shown.replaceAll(value, () => `\${${name}}`);
  }, text);
}

export const openLink = async (server: McpServer, options: LinkOptions): Promise<Link> =>
  'url' in server ? httpLink(server, options) : processLink(server, options);

/** The server inherits only the few variables that the client deems safe, such as PATH and HOME. */
function processLink(server: Extract<McpServer, { command: string }>, { cwd }: LinkOptions): Link {
  const transport = new StdioClientTransport({
    command: expand(server.command),
    args: server.args.map(expand),
    env: expandAll(server.env),
    cwd: server.cwd ? expand(server.cwd) : cwd,
    stderr: 'pipe',
  });
  let logged = '';
  transport.stderr?.on('data', (chunk) => {
    logged = withoutVariables(logged + String(chunk), server).slice(-KEPT_STDERR_CHARACTERS);
  });

  // The client would signal only the process that it started, which is often a launcher such as npx.
  const closeInput = transport.close.bind(transport);
  let closed: Promise<void> | undefined;
  async function close(): Promise<void> {
    const { pid } = transport;
    const ended = closeInput();
    if (pid && (await Promise.race([ended, delay(GRACE_MS, true, { ref: false })]))) await killTree(pid);
    await ended;
  }
  transport.close = () => (closed ??= close());

  return {
    transport,
    finishSignIn: async () => false,
    explain: (cause) =>
      withoutVariables(cause, server) + (logged.trim() && `\nIts last output:\n${logged.trim().toWellFormed()}`),
    close: () => transport.close(),
  };
}

async function httpLink(server: Extract<McpServer, { url: string }>, options: LinkOptions): Promise<Link> {
  const address = expand(server.url);
  if (!URL.canParse(address) || !/^https?:/i.test(address)) throw new Error(`${server.url} is not an http(s) address.`);
  const headers = expandAll(server.headers);
  const hasCredentials = Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');
  const client = server.oauth && {
    ...server.oauth,
    clientSecret: server.oauth.clientSecret && expand(server.oauth.clientSecret),
  };
  const signIn = options.signIn && !hasCredentials ? await createSignIn(address, options.signIn, client) : undefined;
  const transport = new StreamableHTTPClientTransport(new URL(address), {
    async fetch(url, init) {
      const response = await proxiedFetch(url, init);
      if (response.status === 401 || response.status === 403) await signIn?.prepare();
      return response;
    },
    requestInit: { headers },
    authProvider: signIn?.provider,
    redirectPolicy: 'same-origin',
  });
  return {
    transport,
    finishSignIn: async (signal, waiting) =>
      (await signIn?.finish((answer) => transport.finishAuth(answer), signal, waiting)) ?? false,
    explain: (cause) => withoutVariables(cause, server),
    async close() {
      signIn?.cancel();
      await Promise.race([transport.terminateSession().catch(() => {}), delay(GRACE_MS, undefined, { ref: false })]);
      await transport.close();
    },
  };
}
