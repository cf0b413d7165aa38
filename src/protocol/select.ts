/** Questions about a run's state that several screens, and the engine, ask. */
import { pendingChanges } from './review';
import type { Attempt, RunState, RunSummary, SubTask, SubTaskStatus } from './state';

export const hasEnded = ({ status }: SubTask): boolean => status !== 'waiting' && status !== 'running';

/** For a sub-task, an attempt or an outcome. */
export const hasSucceeded = ({ status }: { status: string }): boolean => status === 'complete' || status === 'partial';

export const hasFailed = ({ status }: { status: string }): boolean => status === 'failed' || status === 'blocked';

/** Sub-tasks that count: all but those of void plans. */
export function plannedSubTasks({ plans, subTasks }: RunState): SubTask[] {
  const voided = [...plans.values()].filter(({ state }) => state === 'void').map(({ id }) => id);
  const all = Array.from(subTasks.values());
  return voided.length ? all.filter(({ plan }) => !voided.includes(plan)) : all;
}

export const leadAttempts = (state: RunState): Attempt[] =>
  [...state.attempts.values()].filter((attempt) => attempt.role === 'lead');

export const attemptsOf = (state: RunState, { attempts }: SubTask): Attempt[] =>
  attempts.flatMap((id) => state.attempts.get(id) ?? []);

export const latestAttempt = (state: RunState, subTask: SubTask): Attempt | undefined =>
  state.attempts.get(subTask.attempts.at(-1) ?? '');

/** Finds the sub-tasks behind a dependency's id: itself, or every item of its group. Build it once for many look-ups. */
export function indexById(subTasks: Iterable<SubTask>): Map<string, SubTask[]> {
  const index = new Map<string, SubTask[]>();
  for (const subTask of subTasks) {
    for (const id of subTask.group === undefined ? [subTask.id] : [subTask.id, subTask.group]) {
      const members = index.get(id);
      if (members) members.push(subTask);
      else index.set(id, [subTask]);
    }
  }
  return index;
}

/** Whether a sub-task or, without one, the lead waits for the user's answer. */
export const isAsking = ({ requests }: RunState, subTask: string | undefined): boolean =>
  [...requests.values()].some(({ askers }) => askers.some((asker) => asker.subTask === subTask));

/** One line on what a sub-task is doing, what it waits for, or how it ended. */
export function activityOf(state: RunState, subTask: SubTask, index: Map<string, SubTask[]>): string {
  if (hasEnded(subTask)) return subTask.cause ?? subTask.status;
  if (state.status === 'paused') return 'Paused';
  if (subTask.status === 'running')
    return isAsking(state, subTask.id) ? 'Needs you' : (latestAttempt(state, subTask)?.action ?? '');
  if (state.plans.get(subTask.plan)?.state === 'held') return 'Waits for your approval of the plan';
  const open = subTask.dependencies.filter((id) => !index.get(id)?.every(hasEnded));
  return open.length ? `Waits for ${open.join(', ')}` : (subTask.queued ?? 'Waiting');
}

export interface TeamCounts {
  /** The number of workers that the user asked for, if any. */
  requested?: number;
  active: number;
  queued: number;
  /** Leaves out those that ended in any other way. */
  completed: number;
}

export const countOf = (subTasks: SubTask[], wanted: SubTaskStatus): number =>
  subTasks.filter(({ status }) => status === wanted).length;

export function teamCounts(state: RunState): TeamCounts {
  const subTasks = plannedSubTasks(state);
  const count = (status: SubTaskStatus) => countOf(subTasks, status);
  const requested = [...state.plans.values()].findLast((plan) => plan.team)?.team;
  return { requested, active: count('running'), queued: count('waiting'), completed: count('complete') };
}

/** Evidence goes stale when the proposal is no longer the view that it was taken on. */
export const isStale = (state: RunState, evidence: { view: string }): boolean =>
  evidence.view !== state.review.fingerprint;

/** Approvals, questions and held plans. */
export const needsUser = (state: RunState): number =>
  state.requests.size + [...state.plans.values()].filter((plan) => plan.state === 'held').length;

export function summarize(state: RunState): RunSummary {
  const { id, task, settings, status, startedAt, updatedAt, usage } = state;
  const counts = { subTasks: plannedSubTasks(state).length, pending: pendingChanges(state.review).length };
  return {
    id,
    task: task.slice(0, 200),
    agent: settings.agent,
    demo: settings.demo,
    status,
    startedAt,
    updatedAt,
    usage,
    ...counts,
  };
}
