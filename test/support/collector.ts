import type { IncomingHttpHeaders } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { serve } from './servers';

/** An OTLP/HTTP collector on loopback, which keeps what it is sent. `spans` reads only JSON. */
export async function startCollector() {
  const requests: { url?: string; headers: IncomingHttpHeaders; body: Buffer }[] = [];
  const reply = { status: 200 };
  const server = await serve(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, body: await buffer(request) });
    response.writeHead(reply.status).end();
  });
  const valueOf = ({ value }: any) => Object.values(value)[0];
  return {
    ...server,
    requests,
    reply,
    spans: (): any[] =>
      requests
        .flatMap(({ body }) => JSON.parse(body.toString()).resourceSpans[0].scopeSpans[0].spans)
        .map((span) => ({
          ...span,
          attributes: Object.fromEntries(span.attributes.map((entry: any) => [entry.key, valueOf(entry)])),
        })),
  };
}

export type CollectorStub = Awaited<ReturnType<typeof startCollector>>;
