import http, { type Agent, type IncomingMessage } from 'node:http';
import { json, text } from 'node:stream/consumers';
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

type Destination = Pick<Server, 'baseUrl' | 'provider'> & { remedies: Pick<Server['remedies'], 'address'> };

/** What the SDKs pass to `fetch` for the calls that Baton makes. */
interface Init {
  method: string;
  headers: Headers;
  body?: string;
  signal?: AbortSignal;
}

/**
 * As much of `fetch` as the SDKs use, on `node:http`, to which VS Code adds its proxy and certificates. The global one
 * takes a third more memory, ignores proxy variables, and gives up on a server that needs five minutes to start.
 */
export async function fetchFor({ baseUrl, provider, remedies }: Destination): Promise<typeof fetch> {
  const agent = await proxyAgentFor(baseUrl);
  const client = baseUrl.startsWith('https:') ? (await import('node:https')).default : http;

  async function send(url: string, { method, headers: sent, body, signal }: Init) {
    const incoming = await new Promise<IncomingMessage>((resolve, reject) => {
      signal?.throwIfAborted();
      const request = client.request(url, { method, headers: Object.fromEntries(sent), agent }, resolve);
      // The `signal` option destroys with an error, which nothing catches once the whole response has arrived.
      signal?.addEventListener('abort', () => request.destroy(), { once: true });
      request.on('error', reject).end(body);
    });
    const status = incoming.statusCode ?? 0;
    const headers = new Headers(Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]));
    const isPage = status < 300 && headers.get('content-type')?.startsWith('text/html');
    // A redirect is not followed, since it would take the key and the prompt to another address.
    if (isPage || (status >= 300 && status < 400)) {
      incoming.destroy();
      const answer = isPage ? 'a web page' : `a redirect to ${headers.get('location')}`;
      throw new ModelError('unavailable', `${baseUrl} answered with ${answer}. ${remedies.address(provider)}`);
    }
    return {
      url,
      status,
      ok: status < 300,
      headers,
      body: incoming,
      text: () => text(incoming),
      json: () => json(incoming),
    };
  }
  return send as unknown as typeof fetch;
}
