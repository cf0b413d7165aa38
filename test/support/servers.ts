import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Serves `handler` on a free loopback port. The caller closes it. */
export async function serve(handler: RequestListener | Server) {
  const server = typeof handler === 'function' ? createServer(handler) : handler;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  return {
    url: `http://127.0.0.1:${port}`,
    port,
    dropConnections: () => server.closeAllConnections(),
    close: () => server.close().closeAllConnections(),
  };
}

const open: { close(): unknown }[] = [];

/** Closes a server when `closeServers` next runs. */
export function closing<Closable extends { close(): unknown }>(server: Closable): Closable {
  open.push(server);
  return server;
}

export const closeServers = () => Promise.all(open.splice(0).map((server) => server.close()));

/** Serves `handler` on loopback until `closeServers`. */
export const listen = async (handler: RequestListener | Server) => closing(await serve(handler));
