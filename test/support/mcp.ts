import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createServer as createEverything } from '@modelcontextprotocol/server-everything/dist/server/index.js';
import { serve } from './servers';

export const referenceServer = (name: string) =>
  join(import.meta.dirname, `../../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

/** The reference server behind a bearer token, beside the least that OAuth needs. */
export async function startProtectedServer({ pageHost = '127.0.0.1' } = {}) {
  const sessions = new Map();
  const state = { token: 'first', grants: [], redirects: [], revoked: false };
  const server = await serve(async (request, response) => {
    const url = new URL(request.url, base);
    const json = (body) => response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    const body = async () => Buffer.concat(await request.toArray()).toString();
    if (url.pathname === '/.well-known/oauth-authorization-server') {
      return json({
        issuer: base,
        authorization_endpoint: `http://${pageHost}:${url.port}/authorize`,
        token_endpoint: `${base}/token`,
        registration_endpoint: `${base}/register`,
        response_types_supported: ['code'],
        code_challenge_methods_supported: ['S256'],
      });
    }
    if (url.pathname === '/register') {
      const client = JSON.parse(await body());
      return json({ ...client, client_id: `${state.redirects.push(client.redirect_uris[0]) - 1}` });
    }
    const isRegistered = (query) => state.redirects[query.get('client_id')] === query.get('redirect_uri');
    if (url.pathname === '/authorize') {
      if (!isRegistered(url.searchParams)) return response.writeHead(400).end('Wrong redirect_uri');
      const location = new URL(url.searchParams.get('redirect_uri'));
      location.searchParams.set('code', 'good+/=');
      location.searchParams.set('state', url.searchParams.get('state'));
      return response.writeHead(302, { location: location.href }).end();
    }
    if (url.pathname === '/token') {
      const form = new URLSearchParams(await body());
      const isGood = form.has('code') ? form.get('code') === 'good+/=' && isRegistered(form) : !state.revoked;
      if (!isGood) return response.writeHead(400).end('{"error":"invalid_grant"}');
      state.grants.push(form.get('grant_type'));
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
  });
  const base = server.url;
  return { url: `${base}/mcp`, sessions, state, close: server.close };
}
