import assert from 'node:assert/strict';
import { createCatalog } from '../../../src/models/catalog';
import { type Message, text } from '../../../src/protocol/conversation';
import { type ChatReply, type ChatRequest, chunk, startChatServer } from '../../support/chat-server';
import { ask, requestFor } from '../../support/models';
import { closeServers } from '../../support/servers';

async function local(script: (request: ChatRequest) => ChatReply, pages?: Record<string, unknown>) {
  const server = await startChatServer(script, pages);
  const catalog = createCatalog({ servers: { local: { baseUrl: server.url } }, patience: { backoff: 2 } });
  return { server, catalog, model: await catalog.resolve('local/qwen') };
}

const HI = [chunk({ content: 'Hi.' }, 'stop')];
const refusal = (message: string) => ({ status: 400, body: { error: { message } } });
const read = (input: unknown, more = {}) =>
  chunk({ tool_calls: [{ function: { name: 'Read', arguments: input }, ...more }] });

describe('an OpenAI-compatible server', () => {
  afterEach(closeServers);

  for (const [quirk, calls] of Object.entries({
    'no ids and no indexes': [read('{"n":1}'), read('{"n":2}')],
    'one index for all': [read('{"n":1}', { index: 0, id: 'a' }), read('{"n":2}', { index: 0, id: 'b' })],
    'one id for all': [read('{"n":1}', { index: 0, id: 'a' }), read('{"n":2}', { index: 1, id: 'a' })],
    'the name on every piece': [read('{"n"', { index: 0 }), read(':1}', { index: 0 }), read('{"n":2}', { index: 1 })],
    'objects for arguments': [read({ n: 1 }, { index: 0 }), read({ n: 2 }, { index: 1 })],
  })) {
    it(`may send calls with ${quirk}`, async () => {
      const { model } = await local(() => [...calls, chunk({}, 'stop')]);
      const { blocks, stop } = await ask(model).reply;
      const made = blocks.filter((block) => block.type === 'tool_use');
      assert.deepEqual([stop, made.map(({ input }) => input)], ['tool_use', [{ n: 1 }, { n: 2 }]]);
      assert.equal(new Set(made.map(({ id }) => id).filter(Boolean)).size, 2);
    });
  }

  it('gets its reasoning back, and cannot reuse an id of an earlier turn', async () => {
    const { model, server } = await local(() => [
      chunk({ reasoning_content: 'Hmm.' }),
      read('{}', { id: 'call_0' }),
      chunk({}, 'tool_calls'),
    ]);
    const first = requestFor();
    const { reply, eventsOf } = ask(model, first);
    const messages: Message[] = [
      ...first.messages,
      { role: 'assistant', content: (await reply).blocks },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'call_0', content: '' }] },
    ];
    const { blocks } = await ask(model, { ...first, messages }).reply;
    assert.deepEqual(eventsOf('thinking'), [{ kind: 'thinking', text: 'Hmm.' }]);
    assert.equal(server.requests[1]!.body.messages[2].reasoning_content, 'Hmm.');
    assert.notEqual(blocks.find((block) => block.type === 'tool_use')!.id, 'call_0');
  });

  it('has malformed calls marked, and cut-off ones dropped', async () => {
    const { model } = await local(({ index }) => [
      read('{"a": tru', { id: 'bad' }),
      chunk({}, index ? 'length' : 'tool_calls'),
    ]);
    const malformed = await ask(model).reply;
    assert.deepEqual(
      [Object.keys(malformed.malformed!), malformed.blocks],
      [['bad'], [{ type: 'tool_use', id: 'bad', name: 'Read', input: {} }]],
    );
    const cut = await ask(model).reply;
    assert.deepEqual([cut.stop, cut.blocks], ['max_tokens', []]);
  });

  it('is billed by its own figures, at the price that the user gives', async () => {
    const usage = { prompt_tokens: 1000, completion_tokens: 50, prompt_tokens_details: { cached_tokens: 600 } };
    const { url } = await startChatServer(() => [...HI, { choices: [], usage }]);
    const facts = { paid: { price: { input: 10, output: 100, cacheRead: 1 } }, 'paid/Big': { contextWindow: 9000 } };
    const model = await createCatalog({ servers: { paid: { baseUrl: url } }, facts }).resolve('paid/Big');
    assert.deepEqual((await ask(model).reply).usage, {
      input: 400,
      output: 50,
      cacheRead: 600,
      cacheWrite: 0,
      cost: 0.0096,
      unpriced: 0,
    });
    assert.deepEqual([model.contextWindow, model.maxOutput], [9000, 3000]);
  });

  it('is not sent again what it has refused', async () => {
    const { model, server } = await local(({ body }) => {
      if (body.max_tokens)
        return refusal("'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.");
      if (body.stream_options) return { status: 422, body: { detail: 'Unknown field stream_options' } };
      return JSON.stringify(body).includes('image_url') ? refusal('image input is not supported') : HI;
    });
    const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } } as const;
    const request = requestFor('', { messages: [{ role: 'user', content: [text('Look'), image] }] });
    await ask(model, request).reply;
    await ask(model, request).reply;
    assert.equal(server.requests.length, 5);
    assert.match(server.requests[4]!.body.messages[1].content, /cannot see images/);
  });

  it('teaches its small window by refusing, and then gets replies that fit', async () => {
    const { model } = await local(({ body }) =>
      body.max_tokens + JSON.stringify(body.messages).length / 4 > 4096
        ? { status: 400, body: { object: 'error', message: "This model's maximum context length is 4096 tokens." } }
        : HI,
    );
    assert.deepEqual((await ask(model, requestFor('Hello', { maxTokens: 16_000 })).reply).blocks, [text('Hi.')]);
    assert.equal(model.contextWindow, 4096);
    await assert.rejects(ask(model, requestFor('long '.repeat(4000))).reply, { kind: 'context' });
  });

  it('is not believed when Ollama has cut the prompt', async () => {
    const loaded = { name: 'qwen:latest', context_length: 4096 };
    const { model } = await local(() => [{ ...HI[0], system_fingerprint: 'fp_ollama' }], {
      '/api/ps': { models: [loaded] },
    });
    const long = requestFor('long '.repeat(4000));
    const { reply, eventsOf } = ask(model, long);
    await assert.rejects(reply, { kind: 'context', message: /4096 tokens.*OLLAMA_CONTEXT_LENGTH/ });
    assert.deepEqual([eventsOf('text'), model.contextWindow], [[], 4096]);
    loaded.context_length = 64_000;
    assert.deepEqual((await ask(model, long).reply).blocks, [text('Hi.')]);
  });

  it('says so when its model cannot call tools', async () => {
    const { model } = await local(() => refusal('qwen does not support tools'));
    await assert.rejects(ask(model).reply, { kind: 'unavailable', message: /cannot run qwen as an agent/ });
  });

  it('lists its chat models', async () => {
    const { catalog } = await local(() => HI, { '/v1/models': { data: [{ id: 'qwen' }, { id: 'nomic-embed-text' }] } });
    assert.deepEqual(await catalog.list('local'), [{ id: 'qwen' }]);
  });

  it("never gets OpenAI's key from the environment", async () => {
    const before = { ...process.env };
    Object.assign(process.env, { OPENAI_API_KEY: 'private-key', OPENAI_ORG_ID: 'private-org' });
    try {
      const { model, server } = await local(() => HI);
      await ask(model).reply;
      assert.doesNotMatch(JSON.stringify(server.requests[0]!.headers), /private/);
    } finally {
      delete process.env.OPENAI_API_KEY;
      delete process.env.OPENAI_ORG_ID;
      Object.assign(process.env, before);
    }
  });
});
