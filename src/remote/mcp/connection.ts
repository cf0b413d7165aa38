/** One server, started on first need and again after it has died. Every failure names the server and the cause. */
import {
  type CallToolResult,
  Client,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type Tool as ServerTool,
  UnauthorizedError,
} from '@modelcontextprotocol/client';
import { version } from '../../../package.json';
import { unlessAborted } from '../../agent/interruption';
import { clip, codeOf, formatDuration, messageOf } from '../../protocol/format';
import type { McpServer } from '../../roster/definitions';
import { type Link, type LinkOptions, openLink } from './link';

/** Long enough for `npx` to fetch a server. For a call, each report of progress starts it afresh. */
const SILENCE_MS = 120_000;
const MAX_CALL_MS = 30 * 60_000;
const MAX_SIGN_INS = 2;
const MAX_CAUSE_CHARACTERS = 1000;

export interface ConnectionOptions extends LinkOptions {
  /** How long a server may stay silent. */
  timeoutMs?: number;
}

export type Progress = (message: string) => void;

export interface Connection {
  listTools(signal: AbortSignal, progress: Progress): Promise<ServerTool[]>;
  callTool(
    name: string,
    args: Record<string, unknown>,
    signal: AbortSignal,
    progress: Progress,
  ): Promise<CallToolResult>;
  close(): Promise<void>;
}

interface Session {
  client: Client;
  link: Link;
}

export function createConnection(server: McpServer, options: ConnectionOptions): Connection {
  const { timeoutMs: timeout = SILENCE_MS } = options;
  const closing = new AbortController();
  const links = new Set<Link>();
  let current: Promise<Session> | undefined;
  /** All who use the server wait for one sign-in, so each is told, even if it comes later. */
  const waiters = new Set<Progress>();
  let awaited: string | undefined;

  async function drop(link: Link): Promise<void> {
    await link.close();
    links.delete(link);
  }

  /** The newest protocol is tried second, because to probe for it would start most servers twice. */
  async function start(onClose: () => void, signIns = 0, mode: 'legacy' | 'auto' = 'legacy'): Promise<Session> {
    const link = await openLink(server, options).catch((error: unknown) => {
      throw failure(error);
    });
    links.add(link);
    const client = new Client({ name: 'Baton', version }, { versionNegotiation: { mode }, logger: {} });
    try {
      closing.signal.throwIfAborted();
      await client.connect(link.transport, { timeout, signal: closing.signal });
      client.onclose = onClose;
      return { client, link };
    } catch (error) {
      const signedIn = await finishSignIn(error, link, signIns).finally(() => drop(link));
      if (signedIn) return start(onClose, signIns + 1, mode);
      const refusedVersion = error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 400);
      if (refusedVersion && mode === 'legacy') return start(onClose, signIns, 'auto');
      throw failure(error, link);
    }
  }

  function session(): Promise<Session> {
    if (current) return current;
    const forget = () => {
      if (current === started) current = undefined;
    };
    const started = start(forget);
    started.catch(forget);
    return (current = started);
  }

  async function finishSignIn(error: unknown, link: Link, signIns: number): Promise<boolean> {
    if (!(error instanceof UnauthorizedError) || signIns >= MAX_SIGN_INS) return false;
    const waiting = (host: string) => {
      if (awaited) return;
      awaited = `Waiting for you to sign in at ${host}, for the MCP server "${server.name}"`;
      for (const tell of waiters) tell(awaited);
    };
    try {
      return await link.finishSignIn(closing.signal, waiting);
    } catch (cause) {
      throw failure(cause);
    } finally {
      awaited = undefined;
    }
  }

  function request<T>(send: (client: Client) => Promise<T>, signal: AbortSignal, progress: Progress): Promise<T> {
    if (awaited) progress(awaited);
    waiters.add(progress);
    return deliver(send, signal).finally(() => waiters.delete(progress));
  }

  /** Repeats only what the server turned away unread: for want of a sign-in, or of a session that it has forgotten. */
  async function deliver<T>(send: (client: Client) => Promise<T>, signal: AbortSignal): Promise<T> {
    for (let repeats = 0; ; repeats++) {
      const { client, link } = await unlessAborted(session(), signal);
      try {
        return await send(client);
      } catch (error) {
        signal.throwIfAborted();
        if (await unlessAborted(finishSignIn(error, link, repeats), signal)) continue;
        const expired = error instanceof SdkHttpError && [400, 404].includes(error.status) && link.transport.sessionId;
        if (!expired || repeats) throw failure(error, link);
        await drop(link);
      }
    }
  }

  const failure = (error: unknown, link?: Link): Error => {
    const cause = clip(causeOf(error, server, timeout), MAX_CAUSE_CHARACTERS);
    return new Error(`The MCP server "${server.name}" ${link ? link.explain(cause) : cause}`);
  };

  return {
    listTools: (signal, progress) =>
      request(
        async (client) => {
          return client.getServerCapabilities()?.tools
            ? (await client.listTools(undefined, { signal, timeout })).tools
            : [];
        },
        signal,
        progress,
      ),
    callTool: (name, args, signal, progress) =>
      request(
        (client) =>
          client.callTool(
            { name, arguments: args },
            {
              signal,
              timeout,
              resetTimeoutOnProgress: true,
              maxTotalTimeout: MAX_CALL_MS,
              onprogress: ({ message, progress: done, total }) => progress(message ?? `${done} of ${total ?? '?'}`),
            },
          ),
        signal,
        progress,
      ),
    async close() {
      closing.abort(new Error('The run has ended.'));
      await Promise.allSettled([...[...links].map(drop), current]);
    },
  };
}

function causeOf(error: unknown, server: McpServer, timeout: number): string {
  const status = error instanceof SdkHttpError ? error.status : undefined;
  if (error instanceof UnauthorizedError || status === 401) {
    return 'refused the credentials. Check its Authorization header, or sign in again.';
  }
  if (status === 404 || status === 405)
    return `answered ${status}. Check that its url is one for streamable HTTP, not SSE.`;
  if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) {
    return `did not answer within ${formatDuration(timeout)}. Whatever it was asked may still take effect.`;
  }
  if (error instanceof SdkError && error.code === SdkErrorCode.ConnectionClosed) {
    return 'ended before it answered. Whatever it was asked may have taken effect.';
  }
  if ('command' in server && codeOf(error) === 'ENOENT') {
    return `could not start: "${server.command}" or its folder was not found. Install it, or give its full path.`;
  }
  if (error instanceof AggregateError) return causeOf(error.errors[0], server, timeout);
  const detail = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : '';
  return `failed: ${messageOf(error)}${detail}`;
}
