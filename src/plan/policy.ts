/** What a sub-task's end means for its dependents and for the run. The engine decides this, whatever a model says. */
import type { RunOutcome } from '../protocol/events';
import { headline } from '../protocol/format';
import { hasEnded, hasFailed, hasSucceeded } from '../protocol/select';
import type { SubTask } from '../protocol/state';

const SEVERITY: RunOutcome[] = ['complete', 'partial', 'blocked', 'failed', 'stopped'];
const ON_FAILURE = { optional: 'complete', degradable: 'partial', required: 'blocked', critical: 'failed' } as const;

export const failedCritically = (subTask: SubTask): boolean => hasFailed(subTask) && subTask.onFailure === 'critical';

export const worst = (...outcomes: RunOutcome[]): RunOutcome =>
  SEVERITY.findLast((outcome) => outcomes.includes(outcome)) ?? 'complete';

/** Whether it ended in a way that keeps its dependents from ever starting. */
export function holdsBack(subTask: SubTask): boolean {
  if (!hasEnded(subTask) || hasSucceeded(subTask)) return false;
  if (subTask.status === 'skipped') return subTask.skippedBy === 'dependency';
  return subTask.onFailure === 'required' || subTask.onFailure === 'critical';
}

function outcomeOfOne(subTask: SubTask): RunOutcome {
  if (subTask.status === 'complete' || subTask.skippedBy === 'route') return 'complete';
  if (hasFailed(subTask)) return ON_FAILURE[subTask.onFailure];
  return subTask.onFailure === 'optional' && subTask.status !== 'partial' ? 'complete' : 'partial';
}

export function gapsOf(subTask: SubTask): string[] {
  const { id, status, cause, report, skippedBy } = subTask;
  if (skippedBy === 'route') return [];
  const named = (report?.gaps ?? []).map((gap) => `${id}: ${gap}`);
  if (status === 'complete' || (status === 'partial' && named.length && !cause)) return named;
  const state = {
    failed: 'failed',
    blocked: 'is blocked',
    partial: 'is partial',
    skipped: 'was skipped',
    stopped: 'was stopped',
    waiting: 'never started',
    running: 'did not end',
  };
  return [`${id} ${state[status]}: ${cause ?? headline(report?.summary ?? '', 200)}`, ...named];
}

/** A sub-task that a later one `replaces` no longer counts. Its stand-in does. */
export function outcomeOf(subTasks: readonly SubTask[]): { status: RunOutcome; gaps: string[] } {
  const standIns = subTasks.filter(({ replaces }) => replaces !== undefined);
  const replaced = new Set(
    standIns
      .filter((standIn) => hasSucceeded(standIn) || standIn.onFailure !== 'optional')
      .map(({ replaces }) => replaces),
  );
  const counted = subTasks.filter(({ id, group = id }) => !replaced.has(id) && !replaced.has(group));
  return { status: worst(...new Set(counted.map(outcomeOfOne))), gaps: counted.flatMap(gapsOf) };
}
