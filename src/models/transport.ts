import type { Agent } from 'node:http';
import nodeFetch, { type RequestInit } from 'node-fetch';
import { getProxyForUrl } from 'proxy-from-env';
import { ModelError } from '../agent/model';
import type { Server } from './faults';

async function proxyAgentFor(url: string): Promise<Agent | undefined> {
  const { protocol, hostname } = new URL(url);
  const proxy = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname) ? '' : getProxyForUrl(url);
  if (!proxy) return undefined;
  return protocol === 'https:'
    ? new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, { keepAlive: true })
    : new (await import('http-proxy-agent')).HttpProxyAgent(proxy, { keepAlive: true });
}

/**
 * A `fetch` on `node:http` for one server. The global one takes far more memory, ignores proxy variables and gives up
 * on a server that needs five minutes to start. VS Code adds its own proxy and certificates to `node:http`.
 */
export async function fetchFor({ baseUrl, provider, remedies }: Server): Promise<typeof fetch> {
  const agent = await proxyAgentFor(baseUrl);
  const send = async (url: string, init: RequestInit) => {
    const response = await nodeFetch(url, { ...init, agent });
    if (!response.ok || !response.headers.get('content-type')?.startsWith('text/html')) return response;
    response.body?.resume();
    throw new ModelError(
      'unavailable',
      `${baseUrl} answered with a web page, not as an API. ${remedies.address(provider)}`,
    );
  };
  // Its body is a Node stream, which both SDKs read as an async iterable.
  return send as unknown as typeof fetch;
}
