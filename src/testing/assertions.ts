import assert from 'node:assert/strict';
import { callsIn } from '../agent/history';
import type { Verdict } from '../protocol/evidence';
import { queryEvents } from '../protocol/query';
import type { Baton, Result } from '../run/library/types';

export function assertSucceeded({ success, agent, metadata: { status, cause, gaps } }: Result): void {
  assert.ok(success, [`${agent} ended as ${status}.`, cause, ...gaps].filter(Boolean).join('\n'));
}

export function assertSays({ agent, text }: Result, expected: string | RegExp): void {
  assert.ok(
    typeof expected === 'string' ? text.includes(expected) : text.search(expected) >= 0,
    `${agent} did not say ${String(expected)}, but: ${text}`,
  );
}

/** These files changed, and no others. */
export function assertChanged({ metadata }: Result, paths: string[]): void {
  assert.deepEqual(metadata.changes.map(({ path }) => path).toSorted(), paths.toSorted());
}

export function assertCalled({ run, agent, metadata: { subTask } }: Result, tool: string): void {
  const called = queryEvents(run.events(), { subTask }).flatMap((event) =>
    event.kind === 'replied' ? callsIn(event.blocks).map(({ name }) => name) : [],
  );
  assert.ok(
    called.includes(tool),
    `${agent} did not call ${tool}, but: ${[...new Set(called)].join(', ') || 'nothing'}`,
  );
}

/** A model judges the work by the rubric. It is the model that `baton` reaches, scripted or live. */
export async function assertJudged(
  baton: Baton,
  result: Result,
  judge: { rubric: string; thresholds?: Record<string, number>; model?: string },
): Promise<Verdict[]> {
  const verdicts = await baton.evaluate(result, { name: 'judge', ...judge });
  for (const { passed, feedback } of verdicts)
    assert.ok(passed, `The judge failed the work of ${result.agent}: ${feedback}`);
  return verdicts;
}
