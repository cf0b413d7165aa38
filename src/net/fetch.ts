import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { request, type RequestOptions } from './request';

const WITHOUT_BODY = [204, 205, 304];

/** `fetch` through the proxy, for callers that need a real `Response`. They follow redirects themselves. */
export async function proxiedFetch(
  url: string | URL,
  { lookup, signal, ...init }: RequestInit & Pick<RequestOptions, 'lookup'> = {},
): Promise<Response> {
  const sent = new Request(url, init);
  if (!sent.headers.has('user-agent')) sent.headers.set('user-agent', 'Baton');
  const { status, headers, body } = await request(url, {
    method: sent.method,
    headers: sent.headers,
    body: sent.body ? Buffer.from(await sent.arrayBuffer()) : undefined,
    signal: signal ?? undefined,
    lookup,
  });
  const head = { status, statusText: body.statusMessage, headers };
  if (WITHOUT_BODY.includes(status)) {
    body.resume();
    return new Response(null, head);
  }
  // A failure reaches the reader through the last stream.
  const plain = headers.get('content-encoding') === 'gzip' ? pipeline(body, createGunzip(), () => {}) : body;
  return new Response(Readable.toWeb(plain) as ReadableStream, head);
}
