import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createServer as createEverything } from '@modelcontextprotocol/server-everything/dist/server/index.js';

export const referenceServer = (name: string) =>
  join(import.meta.dirname, `../../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

/** The reference server behind a bearer token, beside the least that OAuth needs. */
export async function startProtectedServer() {
  const sessions = new Map();
  const state = { token: 'first', grants: [] };
  const server = createServer(async (request, response) => {
    const url = new URL(request.url, base);
    const json = (body) => response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    const body = async () => Buffer.concat(await request.toArray()).toString();
    if (url.pathname === '/register') return json({ ...JSON.parse(await body()), client_id: 'baton' });
    if (url.pathname === '/authorize') {
      const location = `${url.searchParams.get('redirect_uri')}?code=good&state=${url.searchParams.get('state')}`;
      return response.writeHead(302, { location }).end();
    }
    if (url.pathname === '/token') {
      state.grants.push(new URLSearchParams(await body()).get('grant_type'));
      return json({ access_token: state.token, token_type: 'Bearer', refresh_token: 'again' });
    }
    if (url.pathname !== '/mcp') return response.writeHead(404).end();
    if (request.headers.authorization !== `Bearer ${state.token}`) return response.writeHead(401).end();
    const id = request.headers['mcp-session-id'];
    if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (session) => void sessions.set(session, transport),
      onsessionclosed: (session) => void sessions.delete(session),
    });
    await createEverything().server.connect(transport);
    return transport.handleRequest(request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const base = `http://127.0.0.1:${server.address().port}`;
  return { url: `${base}/mcp`, sessions, state, close: () => server.close().closeAllConnections() };
}
