import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { createCatalog } from '../../../src/models/catalog';
import { configFromEnv } from '../../../src/models/config';
import { say, startScriptedServer } from '../../../src/testing/scripted-server';
import { webFetchTool } from '../../../src/tools/web-fetch';
import { webSearchTool } from '../../../src/tools/web-search';
import { agentOn } from '../../support/tool-agent';

describe('WebFetch', () => {
  let server, base;
  const requested = [];
  const send = (type, body) => (response) => response.writeHead(200, { 'content-type': type }).end(body);
  const redirect = (to) => (response) => response.writeHead(302, { location: to() }).end();
  const routes = {
    '/page': send(
      'text/html',
      '<nav>menu</nav><script>x()</script><h1>Title</h1><p>A &amp; <a href="/b">B</a></p><table><tr><td>1<td>2</table>',
    ),
    '/latin': send('text/plain; charset=iso-8859-1', Buffer.from('caf\xe9', 'latin1')),
    '/binary': send('application/zip', Buffer.from([0, 1, 2])),
    '/long': send('text/plain', 'a line\n'.repeat(1e6)),
    '/packed': (response) =>
      response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync('a line\n'.repeat(1e6))),
    '/empty': (response) => response.writeHead(204).end(),
    '/near': redirect(() => '/latin'),
    '/far': redirect(() => `http://localhost:${server.address().port}/latin`),
    '/loop': redirect(() => '/loop'),
    '/missing': (response) => response.writeHead(404).end(),
  };
  before(async () => {
    server = createServer(({ url }, response) => (requested.push(url), routes[url](response))).listen(0, '127.0.0.1');
    await once(server, 'listening');
    base = `http://127.0.0.1:${server.address().port}`;
  });
  after(() => server.close().closeAllConnections());
  beforeEach(() => (requested.length = 0));
  const allowed = (options = {}) => agentOn({}, { allow: ['PrivateFetch(domain:127.0.0.1)'], ...options });

  it('sends nothing before approval', async () => {
    const agent = await agentOn({});
    await agent.fails('WebFetch', { url: `${base}/page` });
    assert.deepEqual([agent.asked[0].parts, requested], [['domain:127.0.0.1'], []]);
  });

  it('gives pages as text, a part at a time', async () => {
    const agent = await allowed();
    assert.match(await agent.ok('WebFetch', { url: `${base}/page` }), /^Title\s+A & B \[\/b\]\s+1 \| 2 \|/);
    assert.match(await agent.ok('WebFetch', { url: `${base}/near` }), /redirected to .*\ncafé$/);
    assert.match(await agent.ok('WebFetch', { url: `${base}/long` }), /^\[only the first 3\.0 MB[^]*offset 49994\]$/);
  });

  it('asks again when a redirect leaves the domain', async () => {
    const agent = await allowed();
    await agent.fails('WebFetch', { url: `${base}/far` });
    assert.deepEqual([agent.asked[0].parts, requested], [['domain:localhost'], ['/far']]);
  });

  it('asks about an address on this machine even where every domain is allowed', async () => {
    const agent = await allowed({ allow: ['WebFetch'] });
    await agent.fails('WebFetch', { url: `${base}/page` });
    assert.match(agent.asked[0].detail, /private network/);
    assert.deepEqual(requested, []);
  });

  it('unpacks a page up to the limit, and takes an answer with no body', async () => {
    const agent = await allowed();
    assert.match(await agent.ok('WebFetch', { url: `${base}/packed` }), /^\[only the first 3\.0 MB.*\na line/);
    assert.match(await agent.ok('WebFetch', { url: `${base}/empty` }), /has no text/);
  });

  describe('a name that resolves differently each time', () => {
    const resolving = (...answers) => {
      const tools = [webFetchTool(async () => answers.shift().map((address) => ({ address, family: 4 })))];
      return allowed({ tools, allow: ['WebFetch', 'PrivateFetch'] });
    };
    // The system resolves this name to the server, so a second look-up would reach it.
    const url = (path) => `http://localhost:${server.address().port}${path}`;

    it('is looked up once, even across a redirect', async () => {
      const agent = await resolving(['127.0.0.1'], []);
      assert.match(await agent.ok('WebFetch', { url: url('/near') }), /café$/);
    });

    it('is not reached when the check found no address, even just after a request that did', async () => {
      const agent = await resolving(['127.0.0.1'], []);
      await agent.ok('WebFetch', { url: url('/latin') });
      assert.match(await agent.fails('WebFetch', { url: url('/page') }), /its name was not found/);
      assert.deepEqual(requested, ['/latin']);
    });
  });

  it('names the cause of a failure', async () => {
    const agent = await allowed();
    assert.match(await agent.fails('WebFetch', { url: `${base}/missing` }), /404/);
    assert.match(await agent.fails('WebFetch', { url: `${base}/binary` }), /application\/zip, not text/);
    assert.match(await agent.fails('WebFetch', { url: `${base}/loop` }), /more than 10/);
    assert.match(await agent.fails('WebFetch', { url: `file://${agent.root}` }), /not an http/);
  });
});

describe('WebSearch', () => {
  it('searches through the provider once each domain is approved, and bills the attempt', async () => {
    const provider = await startScriptedServer(() => say('Found it.'));
    try {
      const tools = [webSearchTool(createCatalog(configFromEnv(provider.env)))];
      const agent = await agentOn({}, { tools, allow: ['WebSearch(domain:example.com)'] });
      await agent.fails('WebSearch', { query: 'anything' });
      assert.equal(provider.requests.length, 0);
      assert.match(await agent.ok('WebSearch', { query: 'anything', allowed_domains: ['example.com'] }), /Found it/);
      assert.deepEqual(provider.requests[0].body.tools[0].allowed_domains, ['example.com']);
      assert.ok(agent.events.some(({ kind, usage }) => kind === 'charged' && usage.cost > 0));
    } finally {
      await provider.close();
    }
  });
});
