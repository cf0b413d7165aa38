import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

/** An OTLP/HTTP collector on loopback, which keeps what it is sent. `spans` reads only JSON. */
export async function startCollector() {
  const requests: { url?: string; headers: IncomingHttpHeaders; body: Buffer }[] = [];
  const reply = { status: 200 };
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, body: await buffer(request) });
    response.writeHead(reply.status).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const valueOf = ({ value }: any) => Object.values(value)[0];
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    reply,
    spans: (): any[] =>
      requests
        .flatMap(({ body }) => JSON.parse(body.toString()).resourceSpans[0].scopeSpans[0].spans)
        .map((span) => ({
          ...span,
          attributes: Object.fromEntries(span.attributes.map((entry: any) => [entry.key, valueOf(entry)])),
        })),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

export type CollectorStub = Awaited<ReturnType<typeof startCollector>>;
