import assert from 'node:assert/strict';
import fc from 'fast-check';
import { openFeed } from '../../../src/extension/webview/feed';
import { text } from '../../../src/protocol/conversation';
import type { EventBody } from '../../../src/protocol/events';
import { applyEvent } from '../../../src/protocol/reducer';
import { missingOf, takePage } from '../../../src/protocol/transcript-pages';
import { noUsage } from '../../../src/protocol/usage';
import { pack, unpack, type FeedMessage } from '../../../src/protocol/webview';
import { recording, spec } from './recording';

const overTheWire = <T>(value: T): T => JSON.parse(JSON.stringify(value));

function twoAgents(shown: string[]) {
  const run = recording();
  run.plan(0, 'p', spec('a'), spec('b'));
  run.start(0, 'a');
  run.start(0, 'b');
  run.emit(0, { kind: 'prompted', attempt: 'b', blocks: [text('the brief of b')] });
  const messages: FeedMessage[] = [];
  const feed = openFeed(run, shown, (message) => messages.push(overTheWire(message)));
  return { run, feed, messages };
}

function replay([first, ...rest]: FeedMessage[]) {
  assert.ok(first?.type === 'snapshot' && first.state);
  const state = unpack(first.state);
  for (const message of rest) {
    assert.notEqual(message.type, 'snapshot');
    if (message.type === 'events') message.events.forEach((event) => applyEvent(state, event));
    if (message.type === 'transcripts')
      unpack(message.transcripts).forEach((value, id) => state.transcripts.set(id, value));
  }
  return state;
}

describe('the run feed', () => {
  it('sends nothing of a transcript that is not shown, until it is asked for', () => {
    const { run, feed, messages } = twoAgents(['a']);
    run.emit(1, { kind: 'streamed', attempt: 'b', part: 'text', text: 'the words of b' });
    feed.flush();
    assert.doesNotMatch(JSON.stringify(messages), /of b/);
    assert.equal(replay(messages).attempts.get('b')?.action, 'Writing');

    feed.watch(['b']);
    assert.equal(replay(messages).transcripts.get('b')?.draft[0]?.text, 'the words of b');
  });

  it('sends nothing more while an agent that is not on screen keeps writing', () => {
    const { run, feed, messages } = twoAgents(['a']);
    for (let at = 1; at < 5; at++) {
      run.emit(at, { kind: 'streamed', attempt: 'b', part: 'text', text: 'x' });
      feed.flush();
    }
    assert.equal(messages.filter(({ type }) => type === 'events').length, 1);
  });

  it('joins the deltas of agents that stream at once', () => {
    const { run, feed, messages } = twoAgents(['a', 'b']);
    for (let index = 0; index < 500; index++)
      run.emit(1, { kind: 'streamed', attempt: index % 2 ? 'a' : 'b', part: 'text', text: 'x' });
    feed.flush();
    assert.deepEqual(
      messages.flatMap((message) => (message.type === 'events' ? message.events : [])).map((event: any) => event.text),
      ['x'.repeat(250), 'x'.repeat(250)],
    );
  });

  it('falls silent once it is disposed of', () => {
    const { run, feed, messages } = twoAgents(['a']);
    feed.dispose();
    run.end(1, 'a');
    feed.flush();
    assert.equal(messages.length, 1);
  });

  it('leaves the webview with what the engine has, whatever is batched or watched when', () => {
    const words = fc.string({ maxLength: 4 });
    const call = fc.constantFrom('c1', 'c2');
    const body = fc.oneof(
      fc.record({ kind: fc.constant('streamed'), part: fc.constantFrom('text', 'thinking', 'tool'), text: words }),
      fc.record({ kind: fc.constant('toolStarted'), call, title: words }),
      fc.record({ kind: fc.constant('toolOutput'), call, text: words }),
      fc.record({ kind: fc.constant('acting'), action: words }),
      call.map((id) => ({ kind: 'toolEnded', call: id, result: { content: 'done' } })),
      words.map((said) => ({
        kind: 'replied',
        blocks: [text(said)],
        stop: 'end_turn',
        usage: { ...noUsage(), output: 3 },
      })),
    );
    const step = fc.oneof(
      { weight: 8, arbitrary: fc.record({ attempt: fc.constantFrom('a', 'b'), body }) },
      fc.record({ watch: fc.subarray(['a', 'b']) }),
      fc.constant({ body: { kind: 'runPaused', reason: 'user', cause: 'Paused.' }, attempt: undefined }),
    );
    fc.assert(
      fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
        let watched = ['a'];
        const { run, feed, messages } = twoAgents(watched);
        steps.forEach((next, at) => {
          if ('watch' in next) feed.watch((watched = next.watch));
          else run.emit(at, { ...(next.body as EventBody), attempt: next.attempt });
        });
        feed.flush();
        const seen = (state: typeof run.state) =>
          unpack(pack([state.attempts, state.usage, watched.map((id) => state.transcripts.get(id))]));
        assert.deepEqual(seen(replay(messages)), seen(run.state));
      }),
      { seed: 2, numRuns: 300 },
    );
  });

  it('sends long transcripts from their end in pages, which add up to them while the agents go on', () => {
    const turn = fc.record({ attempt: fc.constantFrom('a', 'b'), size: fc.constantFrom(0, 10, 70_000, 400_000) });
    fc.assert(
      fc.property(fc.array(turn, { maxLength: 12 }), fc.array(turn, { maxLength: 6 }), (before, meanwhile) => {
        const { run, feed, messages } = twoAgents([]);
        let calls = 0;
        function take({ attempt, size }: (typeof before)[number]): void {
          const call = `c${calls++}`;
          const blocks = [{ type: 'tool_use' as const, id: call, name: 'Read', input: {} }];
          run.emit(1, { kind: 'replied', attempt, blocks, stop: 'tool_use', usage: noUsage() });
          run.emit(1, { kind: 'toolStarted', attempt, call, title: 'Read' });
          run.emit(1, { kind: 'toolEnded', attempt, call, result: { content: 'x'.repeat(size) } });
        }
        before.forEach(take);
        feed.watch(['a', 'b']);
        const state = replay(messages);
        for (const message of messages.splice(0))
          if (message.type === 'transcripts') assert.ok(message.transcripts.json.length < 750_000);

        for (let missing = missingOf(state, ['a', 'b']), round = 0; missing.length; round++) {
          meanwhile.slice(round, round + 1).forEach(take);
          // A page may be asked for twice.
          feed.readEarlier(missing);
          feed.readEarlier(missing);
          for (const message of messages.splice(0)) {
            if (message.type === 'events') message.events.forEach((event) => applyEvent(state, event));
            if (message.type === 'earlier') missing = takePage(state, unpack(message.transcripts));
          }
        }
        const seen = ({ transcripts }: typeof state) =>
          unpack(pack(['a', 'b'].map((id) => [transcripts.get(id)?.entries, transcripts.get(id)?.calls])));
        assert.deepEqual(seen(state), seen(run.state));
      }),
      { seed: 3, numRuns: 40 },
    );
  });

  it('keeps data that imitates a packed Map as it is', () => {
    const imitation = JSON.parse(pack(new Map([['k', 1]])).json);
    const value = new Map([['input', { imitation, set: new Set([1]) }]]);
    assert.deepEqual(unpack(overTheWire(pack(value))), value);
  });
});
