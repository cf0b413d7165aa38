import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Anthropic from '@anthropic-ai/sdk';
import { createCatalog } from '../../../src/models/catalog';
import { type Message, text } from '../../../src/protocol/conversation';
import { call, rawCall, say, think } from '../../../src/testing/scripted-server';
import { ask, requestFor, scripted } from '../../support/models';
import { closeServers, listen } from '../../support/servers';

describe('the Anthropic provider', () => {
  afterEach(closeServers);

  it('replays signed and redacted thinking unaltered', async () => {
    const redacted = { type: 'redacted_thinking', data: 'opaque' };
    const { model, server } = await scripted(({ turn }) =>
      turn ? say('Done.') : [think('Hmm.'), think(''), { type: 'verbatim', block: redacted }, say(' \n'), call('Read')],
    );
    const first = requestFor();
    const { blocks } = await ask(model, first).reply;
    assert.deepEqual(
      blocks.map((block) => block.type),
      ['thinking', 'thinking', 'provider', 'tool_use'],
    );
    const id = blocks.find((block) => block.type === 'tool_use')!.id;
    const messages: Message[] = [
      ...first.messages,
      { role: 'assistant', content: blocks },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: 'x' }] },
    ];
    assert.deepEqual((await ask(model, { ...first, messages }).reply).blocks, [text('Done.')]);
    assert.deepEqual(server.requests[1]!.body.messages[1]!.content[2], redacted);
    assert.deepEqual(server.faults, []);

    await assert.rejects(ask(model, { ...first, system: 'Changed.', messages }).reply, /invalid `signature`/);
  });

  it('asks each model for the thinking, effort and output that it supports', async () => {
    const { catalog, server } = await scripted(() => say('Hi.'));
    const request = requestFor('Hello', { maxTokens: 100_000, eagerTools: ['Read'] });
    await ask(await catalog.resolve('opus', 'max'), { ...request, effort: 'max' }).reply;
    await ask(await catalog.resolve('claude-haiku-4-5-20251001'), request).reply;
    const [opus, haiku] = server.requests.map(({ body }) => body);
    assert.deepEqual(
      [opus!.model, opus!.thinking, opus!.output_config, opus!.max_tokens],
      ['claude-opus-5-6', { type: 'adaptive', display: 'summarized' }, { effort: 'max' }, 100_000],
    );
    assert.deepEqual([haiku!.thinking, haiku!.output_config, haiku!.max_tokens], [undefined, undefined, 64_000]);
    assert.match(JSON.stringify(opus!.tools), /"eager_input_streaming":true/);
    await assert.rejects(catalog.resolve('claude-haiku-4-5', 'high'), {
      kind: 'unavailable',
      message: /Remove `effort`/,
    });
  });

  it('prices every kind of token', async () => {
    const usage = { input: 1000, output: 2000, cacheRead: 10_000, cacheWrite: 4000 };
    const { model, catalog } = await scripted(() => ({ blocks: [say('Hi.')], usage }));
    assert.deepEqual((await ask(model).reply).usage, { ...usage, cost: 0.033, unpriced: 0 });
    const haiku = await catalog.resolve('haiku');
    assert.equal(haiku.price({ input: 100_000, output: 0, cacheRead: 0, cacheWrite: 0 }), 0.01);
    assert.equal(haiku.price({ input: 100_000, output: 0, cacheRead: 100_000, cacheWrite: 0 }), 0.055);
    const unknown = await ask(await catalog.resolve('anthropic/other')).reply;
    assert.deepEqual(unknown.usage, { ...usage, cost: 0, unpriced: 17_000 });
  });

  for (const [stop, kept] of [
    ['max_tokens', ['text', 'tool_use']],
    ['model_context_window_exceeded', ['text', 'tool_use']],
    ['refusal', ['text']],
    ['schema_enforcement_failed', []],
  ] as const) {
    it(`keeps only what is safe to act on after ${stop}`, async () => {
      const blocks = [say('Well.'), call('Read', { a: 1 }), rawCall('Read', '{"file_path": "a')];
      const { model } = await scripted(() => ({ blocks, stop }));
      const reply = await ask(model).reply;
      assert.deepEqual([reply.stop, reply.blocks.map(({ type }) => type), reply.malformed], [stop, kept, undefined]);
    });
  }

  it('drops a call that was cut off before its input began', async () => {
    const { model } = await scripted(() => ({ blocks: [rawCall('Read')], stop: 'max_tokens' }));
    assert.deepEqual((await ask(model).reply).blocks, []);
  });

  it('passes on the explanation of a refusal', async () => {
    const { model } = await scripted(() => ({ blocks: [], stop: 'refusal', stopDetail: 'Not this.' }));
    assert.equal((await ask(model).reply).stopDetail, 'Not this.');
  });

  it("reads recorded streams as the SDK's own accumulator does", async function () {
    const folder = join(import.meta.dirname, '../../../../shared/samples/streams');
    if (!existsSync(folder)) {
      console.log('      No recorded streams beside the checkout.');
      this.skip();
    }
    let recording = Buffer.alloc(0);
    const { url: baseUrl } = await listen((_, response) =>
      response.writeHead(200, { 'content-type': 'text/event-stream' }).end(recording),
    );
    const model = await createCatalog({ anthropic: { baseUrl, apiKey: 'key' } }).resolve();
    const sdk = new Anthropic({ baseURL: baseUrl, apiKey: 'key' });
    const files = readdirSync(folder).filter((file) => file.endsWith('.sse'));
    assert.ok(files.length > 0);

    for (const file of files) {
      recording = readFileSync(join(folder, file));
      const { blocks, stop, usage } = await ask(model).reply;
      const expected = await sdk.messages.stream({ model: 'any', max_tokens: 1, messages: [] }).finalMessage();
      const content = expected.content.filter((block) => block.type !== 'text' || block.text.trim());
      assert.deepEqual(
        [blocks.map((block) => (block.type === 'provider' ? block.block : block)), stop, usage.input, usage.output],
        [
          JSON.parse(JSON.stringify(content)),
          expected.stop_reason,
          expected.usage.input_tokens,
          expected.usage.output_tokens,
        ],
        file,
      );
    }
  });
});
