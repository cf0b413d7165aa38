/** Changes to the graph, by the user or by whoever planned it. Each is events only: the dispatcher does the rest. */
import { randomUUID } from 'node:crypto';
import type { UserInput } from '../protocol/input';
import type { Journal } from '../protocol/journal';
import { isWithin } from '../protocol/paths';
import { specOf } from '../protocol/plan';
import { hasEnded, hasSucceeded, indexById, plannedSubTasks } from '../protocol/select';
import type { RunState, SubTask } from '../protocol/state';
import { gatherEvidence } from './evidence';
import { childrenOf } from './family';
import type { Crew } from './session';
import { describeEdits } from './user-edits';

type Reopening = NonNullable<SubTask['reopened']>;

/** The sub-task with this id, or the items of the group with it. */
export function findSubTasks(state: RunState, id: string): SubTask[] {
  const subTasks = plannedSubTasks(state);
  const found = indexById(subTasks).get(id);
  if (found) return found;
  const names = [...new Set(subTasks.map((subTask) => subTask.group ?? subTask.id))];
  throw new Error(`There is no sub-task "${id}". The ids are: ${names.slice(0, 40).join(', ') || 'none yet'}.`);
}

/** Those that are still held back are skipped again by the scheduler. */
export function reviveSkipped(journal: Journal, parent: string | undefined): void {
  for (const { id, skippedBy, status } of childrenOf(journal.state, parent)) {
    if (status === 'skipped' && skippedBy === 'dependency')
      journal.emit({ kind: 'subTaskReopened', subTask: id, reason: '', by: 'engine', keepHistory: false });
  }
}

export function requireEnded(subTasks: SubTask[]): void {
  const busy = subTasks.find((subTask) => !hasEnded(subTask));
  if (busy) throw new Error(`${busy.id} has not ended. Stop it first, or send it a message.`);
}

export function reopen(journal: Journal, subTasks: SubTask[], reopening: Reopening): void {
  requireEnded(subTasks);
  for (const { id } of subTasks) journal.emit({ kind: 'subTaskReopened', subTask: id, ...reopening });
  for (const parent of new Set(subTasks.map((subTask) => subTask.parent))) reviveSkipped(journal, parent);
}

/** The user's retry: a new attempt with no history, which is told why. */
export function retryAfresh(
  journal: Journal,
  subTasks: SubTask[],
  { specialist, reason }: { specialist?: string; reason?: string },
): void {
  requireEnded(subTasks);
  for (const { id, cause } of subTasks) {
    if (specialist !== undefined) journal.emit({ kind: 'subTaskEdited', subTask: id, edit: { specialist } });
    const why = reason ?? cause ?? 'The user asked for another attempt.';
    journal.emit({ kind: 'subTaskReopened', subTask: id, reason: why, by: 'user', keepHistory: false });
  }
  for (const parent of new Set(subTasks.map((subTask) => subTask.parent))) reviveSkipped(journal, parent);
}

export function queueForLead(journal: Journal, input: UserInput, from: 'user' | 'engine' = 'user'): void {
  journal.emit({ kind: 'messageQueued', id: randomUUID(), input, from });
}

/** One that has ended continues with its history. */
export function sendTo(journal: Journal, subTask: SubTask, input: UserInput, by: 'user' | 'coordinator'): void {
  const message =
    by === 'user'
      ? { input, from: by }
      : { input: { text: `A message from the coordinator: ${input.text}` }, from: 'engine' as const };
  journal.emit({ kind: 'messageQueued', id: randomUUID(), subTask: subTask.id, ...message });
  if (hasEnded(subTask)) reopen(journal, [subTask], { reason: '', by, keepHistory: true });
}

export function stopSubTask(journal: Journal, crew: Crew, subTask: SubTask, cause: string): void {
  if (subTask.status === 'running') crew.interrupt(subTask.id, cause);
  else if (subTask.status === 'waiting')
    journal.emit({ kind: 'subTaskEnded', subTask: subTask.id, status: 'stopped', cause });
}

/** Its dependents go on, told of the gap. */
export function skipSubTask(journal: Journal, subTask: SubTask, cause: string): void {
  if (subTask.status === 'running') throw new Error(`${subTask.id} is running. Stop it first.`);
  if (hasSucceeded(subTask))
    throw new Error(`${subTask.id} is done. Reject its changes in review if they are not wanted.`);
  journal.emit({ kind: 'subTaskEnded', subTask: subTask.id, status: 'skipped', skippedBy: 'choice', cause });
  reviveSkipped(journal, subTask.parent);
}

/** A held plan may have taken over sub-tasks that failed. If it never runs, those gaps must not vanish with it. */
export function keepFailures(journal: Journal, held: string, cause: string): void {
  const { plans, subTasks } = journal.state;
  const home = [...plans.values()].findLast(({ state }) => state === 'accepted');
  if (!home) return;
  for (const subTask of [...subTasks.values()].filter(({ plan, reopened }) => plan === held && reopened)) {
    journal.emit({ kind: 'subTaskAdded', plan: home.id, spec: specOf(subTask), subTask: subTask.id });
    journal.emit({ kind: 'subTaskEnded', subTask: subTask.id, status: 'skipped', skippedBy: 'dependency', cause });
  }
}

/** Ends, as stopped, whatever is open though nobody is at work on it: in the whole run, or in one sub-task and below. */
export function closeOut(journal: Journal, cause: string, within?: string): void {
  const { state } = journal;
  const concerns = (subTask = '') => within === undefined || isWithin(within, subTask);
  for (const { id, subTask, agent, status } of state.attempts.values()) {
    if (status === 'running' && concerns(subTask))
      journal.emit({
        kind: 'attemptEnded',
        status: 'stopped',
        cause,
        evidence: gatherEvidence(state, id, [], { success: false, writer: false }),
        attempt: id,
        subTask,
        agent,
      });
  }
  for (const plan of within === undefined ? state.plans.values() : []) {
    if (plan.state !== 'streaming' && plan.state !== 'held') continue;
    const edits = describeEdits(state, plan.id);
    if (plan.state === 'held') keepFailures(journal, plan.id, cause);
    journal.emit({ kind: 'planVoided', plan: plan.id, cause, edits });
  }
  for (const subTask of state.subTasks.values()) {
    if (within === undefined && state.plans.get(subTask.plan)?.state === 'void')
      journal.emit({ kind: 'subTaskRemoved', subTask: subTask.id });
    else if (!hasEnded(subTask) && concerns(subTask.id))
      journal.emit({ kind: 'subTaskEnded', subTask: subTask.id, status: 'stopped', cause });
  }
}
