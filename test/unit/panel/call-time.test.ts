import assert from 'node:assert/strict';
import { spansOf } from '../../../src/inspect/spans';
import { recording } from './recording';

/** A call that starts at 100 and ends at 1000, and is held and let go by turns at the given times. */
function callHeldAt(...times: number[]) {
  const run = recording();
  const origin = { attempt: 'a', call: 'c' };
  run.start(0, 'a');
  run.emit(100, { kind: 'toolStarted', title: 'npm test', ...origin });
  times.forEach((at, n) => run.emit(at, { kind: 'toolHeld', held: n % 2 === 0, ...origin }));
  run.emit(1000, { kind: 'toolEnded', result: { content: '' }, ...origin });
  const span = spansOf(run.events, run.state, new Map()).find(({ name }) => name.startsWith('execute_tool'));
  return { ...run.state.transcripts.get('a').calls.get('c'), traced: span.attributes['baton.waited_for_user_ms'] };
}

describe("a call's wait for the user", () => {
  it('adds up over its approvals', () => {
    assert.equal(callHeldAt(110, 410, 500, 700).waited, 500);
  });

  it('lasts to the end of a call that is denied', () => {
    const { waited, held } = callHeldAt(110);
    assert.deepEqual([waited, held], [890, undefined]);
  });

  it('is named in its trace, if there was one', () => {
    assert.deepEqual([callHeldAt(110, 410).traced, callHeldAt().traced], [300, undefined]);
  });
});
