import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { createMcpPool } from '../../../src/remote/mcp/pool';
import { referenceServer, startProtectedServer } from '../../support/mcp';
import { agentOn } from '../../support/tool-agent';

const awkward = join(import.meta.dirname, '../../fixtures/mcp/awkward-server.mjs');
const node = (...args) => ({ command: process.execPath, args, env: {} });
const signal = new AbortController().signal;

describe('MCP servers', () => {
  const cleanUps = [];
  const environment = { ...process.env };
  afterEach(async () => {
    for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
    for (const name of Object.keys(process.env)) if (!(name in environment)) delete process.env[name];
    Object.assign(process.env, environment);
  });

  function poolOf(entry, options = {}) {
    const servers = [{ name: 's', source: { kind: 'user' }, ...entry }];
    const pool = createMcpPool({ servers, cwd: process.cwd(), consent: async () => {}, ...options });
    cleanUps.push(() => pool.close());
    return pool;
  }
  const agentOf = async (pool, options = {}) =>
    agentOn({}, { tools: await pool.toolsOf('s', signal), allow: ['mcp__s__*'], ...options });

  describe('on stdio', () => {
    it('gives text, images, resources, progress and errors from the reference server', async () => {
      const agent = await agentOf(poolOf(node(referenceServer('everything'))));
      assert.equal(await agent.ok('mcp__s__echo', { message: 'hi' }), 'Echo: hi');
      assert.equal((await agent.call('mcp__s__get-tiny-image', {})).content[1].source.media_type, 'image/png');
      assert.match(await agent.ok('mcp__s__get-resource-reference', {}), /\[resource demo:/);
      await agent.ok('mcp__s__trigger-long-running-operation', { duration: 0.2, steps: 2 });
      assert.ok(agent.events.some(({ text }) => text === '1 of 2\n'));
      assert.match(await agent.fails('mcp__s__get-sum', { a: 'x' }), /Invalid/);
    });

    it('passes the variables that the entry names, and no provider key', async () => {
      Object.assign(process.env, { ANTHROPIC_API_KEY: 'provider-key', TEST_TOKEN: 'wanted' });
      const agent = await agentOf(poolOf({ ...node(referenceServer('everything')), env: { TOKEN: '${TEST_TOKEN}' } }));
      const env = await agent.ok('mcp__s__get-env', {});
      assert.equal(JSON.parse(env).TOKEN, 'wanted');
      assert.doesNotMatch(env, /provider-key/);
    });

    it('asks before a call, even one that the server calls read-only', async () => {
      const { root } = await agentOn({ 'a.txt': 'hello' });
      const pool = poolOf(node(referenceServer('filesystem'), root));
      const [cautious, allowed] = [await agentOf(pool, { allow: [] }), await agentOf(pool)];
      const input = { path: join(root, 'a.txt') };
      await cautious.fails('mcp__s__read_text_file', input);
      assert.match(cautious.asked[0].confinement, /^Unconfined/);
      assert.deepEqual(JSON.parse(cautious.asked[0].detail), input);
      assert.equal(await allowed.ok('mcp__s__read_text_file', input), 'hello');
    });

    it('starts nothing without consent, and shows the entry as it is written', async () => {
      const entry = { command: 'absent-program', args: ['a b'], env: { TOKEN: '${TEST_TOKEN}' } };
      const consent = async (_, { detail }) => assert.fail(detail);
      await assert.rejects(
        poolOf(entry, { consent }).toolsOf('s', signal),
        /TOKEN=\$\{TEST_TOKEN\} absent-program "a b"/,
      );
    });

    it('says why a server does not start', async () => {
      const cause = (entry, options) => poolOf(entry, options).toolsOf('s', signal);
      await assert.rejects(cause({ ...node(), command: 'absent-program' }), /"absent-program".*not found/);
      await assert.rejects(cause(node('-e', 'console.error("No database"); process.exit(1)')), /ended[^]*No database/);
      await assert.rejects(cause(node('${UNSET_VARIABLE}')), /"s".*UNSET_VARIABLE is not set/);
      await assert.rejects(cause(node('-e', 'process.stdin.resume()'), { timeoutMs: 100 }), /did not answer/);
    });

    it('fails only the call in which a server dies, and starts it again', async () => {
      process.env.TEST_TOKEN = 'very-secret';
      const agent = await agentOf(poolOf({ ...node(awkward), env: { TOKEN: '${TEST_TOKEN}' } }));
      const first = await agent.ok('mcp__s__pid', {});
      assert.match(await agent.fails('mcp__s__crash', {}), /ended before it answered[^]*Bad token \$\{TEST_TOKEN\}/);
      assert.notEqual(await agent.ok('mcp__s__pid', {}), first);
      assert.ok((await agent.ok('mcp__s__flood', {})).length < 90_000);
    });

    it('offers names and schemas that providers accept, in a list that stays as it was', async () => {
      const pool = poolOf(node(awkward));
      const agent = await agentOf(pool);
      for (const { name } of agent.specs) assert.match(name, /^[\w-]{1,64}$/);
      assert.equal(await agent.ok(agent.specs[4].name, {}), 'a.b');
      assert.equal(await agent.ok('mcp__s__a_b', {}), 'a_b');
      assert.deepEqual(agent.specs[7].input_schema, { type: 'object', properties: { a: { type: 'string' } } });
      await agent.ok('mcp__s__grow', {});
      assert.deepEqual([agent.specs.length, (await pool.toolsOf('s', signal)).length], [8, 9]);
    });

    it('shares one process, which a stopped agent leaves running and closing ends, behind a launcher too', async () => {
      const launcher = `require('child_process').spawn(process.execPath, [process.argv[1]], { stdio: 'inherit' })`;
      const pool = poolOf(node('-e', launcher, awkward));
      const stop = new AbortController();
      const [stopped, other] = await Promise.all([agentOf(pool, { signal: stop.signal }), agentOf(pool)]);
      const pid = await stopped.ok('mcp__s__pid', {});
      const hanging = assert.rejects(stopped.call('mcp__s__hang', {}), /Stop/);
      await other.ok('mcp__s__pid', {});
      stop.abort(new Error('Stop'));
      await hanging;
      assert.equal(await other.ok('mcp__s__pid', {}), pid);
      await pool.close();
      await assert.rejects(async () => {
        while (process.kill(Number(pid), 0)) await delay(20);
      }, /ESRCH/);
    });
  });

  describe('on HTTP', () => {
    async function serve() {
      const server = await startProtectedServer();
      cleanUps.push(server.close);
      return server;
    }

    it('sends headers, replaces a session that the server forgot, and ends its own', async () => {
      const { url, sessions } = await serve();
      const pool = poolOf({ url, headers: { Authorization: 'Bearer ${TEST_TOKEN:-first}' } });
      const agent = await agentOf(pool);
      sessions.clear();
      assert.equal(await agent.ok('mcp__s__echo', { message: 'hi' }), 'Echo: hi');
      assert.equal(sessions.size, 1);
      await pool.close();
      assert.equal(sessions.size, 0);
    });

    it('says why it cannot connect', async () => {
      const { url } = await serve();
      await assert.rejects(poolOf({ url, headers: {} }).toolsOf('s', signal), /refused the credentials/);
      await assert.rejects(poolOf({ url: `${url}/x`, headers: {} }).toolsOf('s', signal), /404.*streamable HTTP/);
    });

    it('signs in once, ignores a stray answer, and later refreshes the stored token', async () => {
      const { url, state } = await serve();
      const stored = new Map();
      const signIn = {
        secrets: { get: async (key) => stored.get(key), store: async (key, value) => void stored.set(key, value) },
        async open(page) {
          const redirect = page.searchParams.get('redirect_uri');
          assert.equal((await fetch(`${redirect}?code=stray&state=wrong`)).status, 400);
          await fetch(page);
        },
      };
      const pool = poolOf({ url, headers: {} }, { signIn });
      await Promise.all([agentOf(pool), agentOf(pool)]);
      state.token = 'second';
      const later = await agentOf(poolOf({ url, headers: {} }, { signIn }));
      assert.equal(await later.ok('mcp__s__echo', { message: 'hi' }), 'Echo: hi');
      assert.deepEqual(state.grants, ['authorization_code', 'refresh_token']);
    });

    it('takes an answer that the host relays, registers again for a new address, and tells all who wait', async () => {
      const { url, state } = await serve();
      const stored = new Map();
      const news = [[], []];
      let [windows, relay] = [0, undefined];
      const inNewWindow = () => {
        const address = `https://editor.invalid/callback?window=${++windows}&path=%2Fsigned-in`;
        const signIn = {
          secrets: { get: async (key) => stored.get(key), store: async (key, value) => void stored.set(key, value) },
          returnAddress: async () => address,
          onAnswer: (listener) => ((relay = listener), { dispose: () => (relay = undefined) }),
          async open(page) {
            const { headers } = await fetch(page, { redirect: 'manual' });
            relay(new URLSearchParams('code=stray&state=wrong'));
            relay(new URL(headers.get('location')).searchParams);
          },
        };
        return poolOf({ url, headers: {} }, { signIn });
      };
      const pool = inNewWindow();
      await Promise.all(news.map((heard) => pool.toolsOf('s', signal, (text) => heard.push(text))));
      for (const heard of news) assert.match(heard.at(-1), /sign in at 127\.0\.0\.1:\d+, for the MCP server "s"/);

      state.token = 'second';
      await inNewWindow().toolsOf('s', signal);
      assert.equal(state.redirects.length, 1);
      Object.assign(state, { token: 'third', revoked: true });
      await inNewWindow().toolsOf('s', signal);
      assert.match(state.redirects.at(-1), /window=3/);
      assert.deepEqual(state.grants, ['authorization_code', 'refresh_token', 'authorization_code']);
    });
  });
});
