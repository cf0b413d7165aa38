import assert from 'node:assert/strict';
import { type Message, text } from '../../../src/protocol/conversation';
import { say, type ScriptedRequest } from '../../../src/testing/scripted-server';
import { ask, requestFor, scripted } from '../../support/models';
import { closeServers } from '../../support/servers';

const system = 'A rule. '.repeat(1000);
const marked = (part: unknown) => JSON.stringify(part ?? null).includes('cache_control');
const marksOf = ({ body }: ScriptedRequest) => ({ prefix: marked(body.system), turns: body.messages.map(marked) });
const conversation = (turns: number): Message[] =>
  Array.from({ length: 2 * turns + 1 }, (_, n) => ({
    role: n % 2 ? 'assistant' : 'user',
    content: [text(`Turn ${n}`)],
  }));

describe('prompt caching', () => {
  afterEach(closeServers);

  it('marks the shared prefix and the last two turns, within the limit of four', async () => {
    const { model, server } = await scripted(() => say('Hi.'));
    await ask(model, requestFor('', { system, messages: conversation(2) })).reply;
    assert.deepEqual(marksOf(server.requests[0]!), { prefix: true, turns: [false, false, true, false, true] });
    assert.equal(JSON.stringify(server.requests[0]!.body).split('cache_control').length - 1, 4);
  });

  it('lets only one of several siblings write their prefix', async () => {
    const { model, server } = await scripted(() => say('Hi.'));
    await Promise.all([1, 2, 3].map((n) => ask(model, requestFor(`Job ${n}`, { system })).reply));
    assert.equal(server.requests.filter((request) => marksOf(request).prefix).length, 1);
    await ask(model, requestFor('Job 4', { system })).reply;
    assert.ok(marksOf(server.requests[3]!).prefix);
  });

  it('stops writing first turns while siblings finish in one, and starts again when they go on', async () => {
    const { model, server } = await scripted(() => say('Hi.'));
    for (const turns of [0, 0, 0, 0, 1, 1, 0])
      await ask(model, requestFor('', { system, messages: conversation(turns) })).reply;
    assert.deepEqual(
      server.requests.map((request) => marksOf(request).turns.at(-1)),
      [true, true, false, false, true, true, true],
    );
  });

  it('writes nothing for a lone request without tools', async () => {
    const { model, server } = await scripted(() => say('Hi.'));
    await ask(model, requestFor('Judge this', { system, tools: [] })).reply;
    assert.ok(!marked(server.requests[0]!.body));
  });
});
