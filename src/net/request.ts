/**
 * The one way out to the network. It is built on `node:http`, to which VS Code adds its proxy and certificates. The
 * global `fetch` takes a third more memory, ignores proxy variables, and gives up on a server after five minutes.
 */
import http, { type Agent, type IncomingMessage } from 'node:http';
import type { LookupFunction } from 'node:net';
import { getProxyForUrl } from 'proxy-from-env';

export interface RequestOptions {
  method?: string;
  headers: Headers;
  body?: string | Uint8Array;
  signal?: AbortSignal;
  /** Finds the host on a direct connection. A proxy finds it by itself. */
  lookup?: LookupFunction;
}

const proxyAgents = new Map<string, Promise<Agent>>();

function proxyAgentFor({ protocol, hostname, href }: URL): Promise<Agent> | undefined {
  const proxy = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname) ? '' : getProxyForUrl(href);
  if (!proxy) return undefined;
  const create = async (): Promise<Agent> =>
    protocol === 'https:'
      ? new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, { keepAlive: true })
      : new (await import('http-proxy-agent')).HttpProxyAgent(proxy, { keepAlive: true });
  const agent = proxyAgents.get(protocol + proxy) ?? create();
  proxyAgents.set(protocol + proxy, agent);
  return agent;
}

let https: Promise<Pick<typeof http, 'request'>> | undefined;

/** One request. A redirect is not followed. */
export async function request(
  address: string | URL,
  { method, headers, body, signal, lookup }: RequestOptions,
): Promise<{ status: number; headers: Headers; body: IncomingMessage }> {
  const url = new URL(address);
  const client = url.protocol === 'https:' ? await (https ??= import('node:https').then((all) => all.default)) : http;
  // A connection that was kept open may lead somewhere other than `lookup` says.
  const agent = (await proxyAgentFor(url)) ?? (lookup ? false : undefined);
  const incoming = await new Promise<IncomingMessage>((resolve, reject) => {
    signal?.throwIfAborted();
    const outgoing = client.request(url, { method, headers: Object.fromEntries(headers), agent, lookup }, resolve);
    // The `signal` option destroys with an error, which nothing catches once the whole response has arrived.
    const abort = () => outgoing.destroy();
    signal?.addEventListener('abort', abort, { once: true });
    outgoing.on('close', () => signal?.removeEventListener('abort', abort));
    outgoing.on('error', (error) => reject(signal?.aborted ? signal.reason : error)).end(body);
  });
  return {
    status: incoming.statusCode ?? 0,
    headers: new Headers(Object.entries(incoming.headers).map(([name, value]) => [name, String(value)])),
    body: incoming,
  };
}
