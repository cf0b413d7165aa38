/** Who planned what: the lead, or a sub-coordinator or panel with a sub-task of its own. */
import type { Report } from '../protocol/plan';
import { hasEnded, plannedSubTasks } from '../protocol/select';
import type { Attempt, RunState, SubTask } from '../protocol/state';

export function ancestorsOf(state: RunState, { parent }: Pick<SubTask, 'parent'>): SubTask[] {
  const above = state.subTasks.get(parent ?? '');
  return above ? [above, ...ancestorsOf(state, above)] : [];
}

export const childrenOf = (state: RunState, parent: string | undefined): SubTask[] =>
  plannedSubTasks(state).filter((subTask) => subTask.parent === parent);

/** Results that their planner has not been given. Those of a sub-coordinator that has ended fall to the lead. */
export function undelivered(state: RunState, planner: string | undefined, wanted = hasEnded): SubTask[] {
  const hearer = ({ parent }: SubTask) => (state.subTasks.get(parent ?? '')?.status === 'running' ? parent : undefined);
  return plannedSubTasks(state).filter(
    (subTask) => wanted(subTask) && !subTask.delivered && hearer(subTask) === planner,
  );
}

export const messagesFor = (state: RunState, subTask: string | undefined) =>
  state.inbox.filter((message) => message.subTask === subTask);

/** Whether something happened since the last answer that was given to the user. */
export const isThisTurn = (state: RunState, at = Infinity): boolean => at > (state.endings.at(-1)?.at ?? 0);

/** The sub-tasks behind an id. One that fell short gives way to those that make up for it. */
export function inPlaceOf(state: RunState, id: string): SubTask[] {
  const all = plannedSubTasks(state);
  const standIns = all.filter(({ replaces }) => replaces !== undefined);
  function follow(subTask: SubTask): SubTask[] {
    const { id: own, group = own, status, addedAt } = subTask;
    const instead = standIns.filter(
      (next) => next.addedAt > addedAt && (next.replaces === own || next.replaces === group),
    );
    return instead.length && status !== 'complete' ? instead.flatMap(follow) : [subTask];
  }
  return [...new Set(all.filter((subTask) => subTask.id === id || subTask.group === id).flatMap(follow))];
}

/** The attempts that answer for a sub-task: those of the planners above it, and the lead's. */
export function plannersOf(state: RunState, subTask: SubTask): Attempt[] {
  const above = ancestorsOf(state, subTask);
  const lead = state.plans.get((above.at(-1) ?? subTask).plan)?.attempt;
  return [...above.map(({ attempts }) => attempts.at(-1)), lead].flatMap((id) => state.attempts.get(id ?? '') ?? []);
}

/** The attempt that made a report's edits: for a panel, that of the member whom its resolver chose. */
export const authorOf = (state: RunState, attempt: Attempt, { chosen = '' }: Report): Attempt =>
  state.attempts.get(state.subTasks.get(chosen)?.attempts.at(-1) ?? '') ?? attempt;
