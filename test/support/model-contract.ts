/** What every provider must do behind the `Model` interface. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import type { Model } from '../../src/agent/model';
import { type ImageBlock, type Message, text } from '../../src/protocol/conversation';
import { tokensOf } from '../../src/protocol/usage';
import {
  call,
  drop,
  httpError,
  pause,
  say,
  type ScriptedBlock,
  type ScriptedError,
  stall,
} from '../../src/testing/scripted-server';
import { ask, requestFor } from './models';
import { signal } from './replies';
import { closeServers } from './servers';

/** What a provider's far side received. */
export interface Received {
  index: number;
  tools: string[];
  /** All of it, as JSON with images in base64. */
  json: string;
  signal: AbortSignal;
}

export type ContractScript = (received: Received) => ScriptedBlock[] | ScriptedError;

export function modelContract(connect: (script: ContractScript) => Promise<Model>, { seesStop = true } = {}): void {
  afterEach(closeServers);

  it('streams text before the reply is over, and counts its tokens', async () => {
    const heard = signal();
    const model = await connect(() => [say('Grüße, 世界 🎼'), pause(heard.fired)]);
    const { reply, eventsOf } = ask(model, requestFor(), { onEvent: heard.fire });
    const { blocks, stop, usage } = await reply;
    assert.deepEqual([blocks, stop], [[text('Grüße, 世界 🎼')], 'end_turn']);
    assert.equal(
      eventsOf('text')
        .map((event) => event.text)
        .join(''),
      'Grüße, 世界 🎼',
    );
    assert.ok(usage.input > 0 && usage.output > 0);
    assert.ok(usage.cost > 0 || usage.unpriced === tokensOf(usage));
  });

  it('makes parallel calls, and sends back their results and images', async () => {
    const received: Received[] = [];
    const inputs = [{ file_path: 'a "quoted" name.ts', lines: [1, 2] }, {}];
    const model = await connect((request) =>
      received.push(request) === 1 ? [say('Looking.'), ...inputs.map((input) => call('Read', input))] : [say('Done.')],
    );
    const first = requestFor('The question');
    const { reply, eventsOf } = ask(model, first);
    const { blocks, stop } = await reply;
    const calls = blocks.filter((block) => block.type === 'tool_use');
    assert.deepEqual([stop, calls.map(({ input }) => input)], ['tool_use', inputs]);
    assert.equal(new Set(calls.map(({ id }) => id)).size, 2);
    assert.deepEqual(
      eventsOf('toolStart').map(({ id }) => id),
      calls.map(({ id }) => id),
    );
    const streamed = eventsOf('toolInput').filter(({ id }) => id === calls[0]!.id);
    assert.deepEqual(JSON.parse(streamed.map(({ json }) => json).join('')), inputs[0]);

    const image: ImageBlock = {
      type: 'image',
      source: { type: 'base64', media_type: 'image/png', data: 'iVBORw0KGgo=' },
    };
    const messages: Message[] = [
      ...first.messages,
      { role: 'assistant', content: blocks },
      {
        role: 'user',
        content: [
          { type: 'tool_result', tool_use_id: calls[0]!.id, content: [text('The first result'), image] },
          { type: 'tool_result', tool_use_id: calls[1]!.id, content: 'The second failed', is_error: true },
          text('A note'),
        ],
      },
    ];
    assert.deepEqual((await ask(model, { ...first, messages }).reply).blocks, [text('Done.')]);
    const { tools, json } = received[1]!;
    assert.deepEqual(tools, ['Read']);
    for (const part of [
      'Be brief.',
      'The question',
      'Looking.',
      'The first result',
      'The second failed',
      'A note',
      image.source.data,
    ])
      assert.ok(json.includes(part), part);
    for (const { id } of calls) assert.equal(json.split(id).length - 1, 2, 'a call and its result share an id');
  });

  it('ends the request when it is stopped, and reports what it cost', async () => {
    let left: Promise<unknown> | undefined;
    const model = await connect(({ signal }) => ((left = once(signal, 'abort')), [say('Begun'), stall()]));
    const stop = new AbortController();
    const reason = new Error('Stopped.');
    const { reply, eventsOf } = ask(model, requestFor(), { signal: stop.signal, onEvent: () => stop.abort(reason) });
    await assert.rejects(reply, (error) => error === reason);
    if (seesStop) await left;
    assert.deepEqual(
      eventsOf('lost').map(({ retried, usage }) => [retried, usage.input > 0]),
      [[false, true]],
    );
  });

  for (const [status, message] of [
    [429, 'Rate limit exceeded'],
    [529, 'Overloaded'],
  ] as const) {
    it(`waits and retries after "${message}"`, async () => {
      const model = await connect(({ index }) => (index < 2 ? httpError(status, { message }) : [say('Hi.')]));
      let retries = 0;
      const { reply, eventsOf } = ask(model, requestFor(), { beforeRetry: async () => void retries++ });
      assert.deepEqual((await reply).blocks, [text('Hi.')]);
      assert.equal(retries, 2);
      // A rate limit is only a wait. A refusal is recorded, at no cost.
      assert.deepEqual(
        eventsOf('lost').map(({ retried, usage }) => [retried, usage.cost]),
        status === 429 ? [] : Array.from({ length: 2 }, () => [true, 0]),
      );
      assert.ok(eventsOf('waiting').length >= 2);
    });
  }

  it('voids a reply that breaks off, and asks again', async () => {
    const heard = signal();
    const model = await connect(({ index }) =>
      index ? [say('Whole.')] : [call('Read', { file_path: 'void' }), pause(heard.fired), drop()],
    );
    const { reply, eventsOf } = ask(model, requestFor(), { onEvent: heard.fire });
    assert.deepEqual((await reply).blocks, [text('Whole.')]);
    assert.deepEqual(
      eventsOf('lost').map(({ retried }) => retried),
      [true],
    );
  });

  for (const [kind, status, message] of [
    ['credentials', 401, 'Not allowed'],
    ['spend', 402, 'No credit'],
    ['unavailable', 404, 'No such model'],
    ['context', 400, 'prompt is too long'],
    ['request', 400, 'Bad parameter'],
  ] as const) {
    it(`fails at once, as ${kind}, after "${message}"`, async () => {
      let requests = 0;
      const model = await connect(() => (requests++, httpError(status, { message })));
      await assert.rejects(ask(model).reply, { kind });
      assert.equal(requests, 1);
    });
  }
}
