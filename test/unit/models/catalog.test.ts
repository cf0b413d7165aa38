import assert from 'node:assert/strict';
import { configFromEnv, createCatalog } from '../../../src/models/catalog';
import { httpError, say, type ScriptedBlock } from '../../../src/testing/scripted-server';
import { ask, scripted } from '../../support/models';
import { closeServers } from '../../support/servers';

describe('the model catalog', () => {
  afterEach(closeServers);

  it('resolves aliases, ids and providers without a request', async () => {
    const { server } = await scripted(() => say('Hi.'));
    const catalog = createCatalog(
      configFromEnv({
        ...server.env,
        BATON_MODEL: 'fast',
        BATON_ALIAS_FAST: 'haiku',
        BATON_SERVER_MY_BOX_URL: server.url,
        BATON_SERVER_MY_BOX_CONTEXT: '8192',
      }),
    );
    const ids = [undefined, ' Opus ', 'claude-sonnet-4-6', 'Anthropic/eu.claude-sonnet-5-6-v1', 'my-box/org/Qwen:8b'];
    const models = await Promise.all(ids.map((name) => catalog.resolve(name)));
    assert.deepEqual(
      models.map(({ id, contextWindow }) => [id, contextWindow]),
      [
        ['anthropic/claude-haiku-5-5', 1_000_000],
        ['anthropic/claude-opus-5-6', 1_000_000],
        ['anthropic/claude-sonnet-4-6', 1_000_000],
        ['anthropic/eu.claude-sonnet-5-6-v1', 1_000_000],
        ['my-box/org/Qwen:8b', 8192],
      ],
    );
    assert.deepEqual(catalog.keys(), [server.env.ANTHROPIC_API_KEY]);
    assert.deepEqual(server.requests, []);
  });

  it('names the cause and the next step, and never substitutes', async () => {
    const { catalog, server } = await scripted(() => say('Hi.'));
    const baseUrl = server.url;
    for (const name of ['sonet', 'constructor'])
      await assert.rejects(catalog.resolve(name), { kind: 'unavailable', message: /Use sonnet, opus/ });
    await assert.rejects(catalog.resolve('ollama/qwen'), { message: /BATON_SERVER_OLLAMA_URL/ });
    await assert.rejects(createCatalog({ anthropic: { baseUrl } }).resolve(), {
      kind: 'credentials',
      message: /ANTHROPIC_API_KEY/,
    });
    await assert.rejects(createCatalog({ anthropic: { baseUrl }, host: 'editor' }).resolve(), {
      message: /Baton: Set API key/,
    });
    await assert.rejects(createCatalog({ anthropic: { baseUrl, apiKey: 'two\nlines' } }).resolve(), {
      kind: 'credentials',
    });
    await assert.rejects(createCatalog({ anthropic: { baseUrl: '127.0.0.1', apiKey: 'key' } }).resolve(), {
      message: /must start with http/,
    });
    const local = createCatalog({
      anthropic: { baseUrl },
      servers: { local: { baseUrl } },
      defaultModel: 'local/qwen',
    });
    await assert.rejects(local.resolve('sonnet'), { kind: 'unavailable', message: /BATON_ALIAS_SONNET/ });
    const facts = JSON.parse('{ "local": { "price": { "input": 1 } } }');
    await assert.rejects(
      createCatalog({ servers: { local: { baseUrl } }, facts }).resolve('local/qwen'),
      /both input and output/,
    );
    assert.throws(() => configFromEnv({ BATON_OUTAGE_SECONDS: 'soon' }), /must be a number/);
  });

  it('takes an address and a key as people paste them', async () => {
    const { server } = await scripted(() => say('Hi.'), {}, { apiKey: 'key' });
    await ask(await createCatalog({ anthropic: { baseUrl: ` ${server.url}/v1/`, apiKey: ' key\r\n' } }).resolve())
      .reply;
    assert.equal(server.requests.length, 1);
  });

  it('checks a key by listing models or, at a gateway, by a request that costs nothing', async () => {
    for (const models of [['claude-opus-5-6'], undefined]) {
      const { server, catalog } = await scripted(() => say('Hi.'), {}, { apiKey: 'right', models });
      const listed = await catalog.list('anthropic');
      assert.equal(listed.find(({ id }) => id === 'claude-opus-5-6')!.unconfirmed, models ? undefined : true);
      await assert.rejects(createCatalog({ anthropic: { baseUrl: server.url, apiKey: 'wrong' } }).list('anthropic'), {
        kind: 'credentials',
      });
      assert.deepEqual([server.requests, server.faults], [[], []]);
    }
  });

  describe('web search', () => {
    const options = { signal: new AbortController().signal, allowedDomains: ['nodejs.org'] };
    const found: ScriptedBlock = {
      type: 'verbatim',
      block: { type: 'web_search_tool_result', content: [{ title: 'Streams', url: 'https://nodejs.org/stream' }] },
    };
    const paused = { blocks: [found], stop: 'pause_turn', usage: { input: 1000, output: 0, searches: 2 } } as const;

    it('continues a paused turn, and bills each search', async () => {
      const { catalog, server } = await scripted(({ turn }) =>
        turn ? { blocks: [say('Use pipeline.')], usage: { input: 0, output: 100 } } : { ...paused, blocks: [found] },
      );
      const { text, usage } = await catalog.searchWeb('node streams', options);
      assert.equal(text, 'Use pipeline.\n\nStreams: https://nodejs.org/stream');
      assert.equal(usage.cost.toFixed(4), '0.0230');
      assert.match(
        JSON.stringify(server.requests[0]!.body.tools),
        /"type":"web_search_\d+".*"allowed_domains":\["nodejs.org"\]/,
      );
    });

    it('still reports its cost when it fails halfway', async () => {
      const { catalog } = await scripted(({ turn }) => (turn ? httpError(400) : { ...paused, blocks: [found] }));
      const { text, usage } = await catalog.searchWeb('node streams', options);
      assert.match(text, /The search failed/);
      assert.equal(usage.cost.toFixed(4), '0.0220');
    });
  });
});
