/** Takes a plan from its first streamed entry to its acceptance. Early work is kept wherever the final plan agrees with it. */
import * as z from 'zod';
import { expand } from '../plan/expand';
import { failedCritically } from '../plan/policy';
import { planSchema, type PlanInput } from '../plan/schema';
import { findCycle, planProblems } from '../plan/validate';
import type { Origin } from '../protocol/events';
import type { SubTaskSpec } from '../protocol/plan';
import { hasEnded, plannedSubTasks } from '../protocol/select';
import type { RunState, SubTask } from '../protocol/state';
import { inPlaceOf, isThisTurn } from './family';
import type { Session } from './session';
import { staffingProblem, type Planner } from './staffing';
import { reviveSkipped } from './steering';
import { withdrawDropped } from './withdrawal';

export const criticalFailure = (state: RunState): SubTask | undefined =>
  plannedSubTasks(state).find((subTask) => failedCritically(subTask) && isThisTurn(state, subTask.endedAt));

export function openPlan({ journal, state }: Session, origin: Origin, call?: string): string {
  const plan = `p${state.plans.size + 1}`;
  journal.emit({ kind: 'planOpened', plan, call, ...origin });
  return plan;
}

/** Whatever started on top of it goes too. The finished plan puts back those that it still holds. */
export function discard(session: Session, { id, group = id }: SubTask): void {
  const { journal, state, crew } = session;
  if (!state.subTasks.has(id)) return;
  crew.interrupt(id, 'The plan that started it was withdrawn.');
  journal.emit({ kind: 'subTaskRemoved', subTask: id });
  for (const other of [...state.subTasks.values()]) {
    const builtOnIt =
      other.status !== 'waiting' && (other.dependencies.includes(id) || other.dependencies.includes(group));
    if (builtOnIt && state.plans.get(other.plan)?.state !== 'accepted') discard(session, other);
  }
}

/** Drops what was started for plans that turned out void, and was not taken over by a repaired one. */
export function discardVoid(session: Session, parent: string | undefined): void {
  const { subTasks, plans } = session.state;
  for (const subTask of [...subTasks.values()])
    if (subTask.parent === parent && plans.get(subTask.plan)?.state === 'void') discard(session, subTask);
}

const assignmentOf = (spec: SubTaskSpec, context = '') =>
  JSON.stringify([
    context,
    spec.specialist,
    spec.description,
    spec.dependencies,
    spec.files,
    spec.writes,
    spec.model,
    spec.effort,
    spec.input,
    spec.resultSchema,
    spec.verifies,
    spec.route,
    spec.forEachIn,
  ]);

/** Puts a sub-task in a plan. One that started early carries on if its assignment is still the same. */
export function place(session: Session, plan: string, spec: SubTaskSpec): void {
  const { journal, state } = session;
  const old = state.subTasks.get(spec.id);
  const oldPlan = state.plans.get(old?.plan ?? '');
  if (old && oldPlan?.state === 'accepted') {
    journal.emit({ kind: 'subTaskAdded', plan, spec, subTask: spec.id });
    journal.emit({
      kind: 'subTaskReopened',
      subTask: spec.id,
      reason: old.cause ?? old.report?.summary ?? '',
      by: 'coordinator',
      keepHistory: false,
    });
    return;
  }
  const same = old && assignmentOf(old, oldPlan?.context) === assignmentOf(spec, state.plans.get(plan)?.context);
  if (
    same &&
    old.plan === plan &&
    old.onFailure === spec.onFailure &&
    old.background === spec.background &&
    old.replaces === spec.replaces
  )
    return;
  if (old && !same) discard(session, old);
  journal.emit({ kind: 'subTaskAdded', plan, spec, subTask: spec.id });
}

async function problemsOf(session: Session, planner: Planner, plan: string, input: PlanInput): Promise<string[]> {
  const { state, definitions, journal } = session;
  const { limits } = definitions;
  const existing = plannedSubTasks(state).filter((subTask) => subTask.plan !== plan);
  const problems = planProblems(input, { existing, parent: planner.origin.subTask, limits });
  if (input.team !== undefined && input.team > limits.team)
    journal.emit({
      kind: 'noticed',
      severity: 'error',
      text: `You asked for ${input.team} agents, and the ceiling is ${limits.team}. Ask for fewer, or raise limits.team.`,
    });
  for (const entry of input.sub_tasks.slice(0, limits.subTasks)) {
    for (const specialist of new Set([
      entry.specialist,
      ...(entry.route?.cases.flatMap((branch) => branch.specialist ?? []) ?? []),
    ])) {
      const problem = await staffingProblem(session, planner, { specialist, model: entry.model, effort: entry.effort });
      if (problem) problems.push(`"${entry.id}": ${problem}`);
    }
  }
  return problems;
}

/** Points whatever waited for a failed sub-task at those that make up for it, unless they wait for it in turn. */
function redirect({ journal, state }: Session, specs: SubTaskSpec[], parent: string | undefined): void {
  const replaced = new Set(specs.flatMap(({ replaces }) => replaces ?? []));
  if (!replaced.size) return;
  const siblings = [...state.subTasks.values()].filter((subTask) => subTask.parent === parent);
  const affected = siblings.filter(({ id, group = id }) => replaced.has(id) || replaced.has(group));
  const names = new Set(affected.flatMap(({ id, group = id }) => [id, group]));
  const substitutes = new Map([...names].map((id) => [id, inPlaceOf(state, id).map((subTask) => subTask.id)]));
  for (const subTask of siblings) {
    if (subTask.replaces !== undefined || (hasEnded(subTask) && subTask.skippedBy !== 'dependency')) continue;
    if (!subTask.dependencies.some((id) => names.has(id))) continue;
    const dependencies = [...new Set(subTask.dependencies.flatMap((id) => substitutes.get(id) ?? id))];
    if (!findCycle([...siblings, { ...subTask, dependencies }]))
      journal.emit({ kind: 'subTaskEdited', subTask: subTask.id, edit: { dependencies } });
  }
}

export function acceptPlan(session: Session, plan: string, team?: number): void {
  const members = [...session.state.subTasks.values()].filter((subTask) => subTask.plan === plan);
  const parent = members[0]?.parent;
  redirect(session, members, parent);
  if (members.some(({ replaces, reopened }) => replaces !== undefined || reopened))
    reviveSkipped(session.journal, parent);
  session.journal.emit({ kind: 'planAccepted', plan, team });
}

/** Validates the whole plan, then accepts it or holds it for the user. It throws the problems of a bad one. */
export async function commitPlan(session: Session, planner: Planner, plan: string, given: unknown): Promise<void> {
  const { journal, state } = session;
  const parent = planner.origin.subTask;
  const { data: input, error } = planSchema.safeParse(given);
  const critical = criticalFailure(state);
  const problems = critical
    ? [`The critical sub-task ${critical.id} failed, so no further plan may run. Give your answer.`]
    : input
      ? await problemsOf(session, planner, plan, input)
      : [z.prettifyError(error)];
  if (!input || problems.length) {
    const cause = problems.slice(0, 20).join('\n');
    journal.emit({ kind: 'planVoided', plan, cause, ...planner.origin });
    throw new Error(`The plan was refused:\n${cause}`);
  }

  if (state.plans.get(plan)?.context !== (input.context ?? ''))
    journal.emit({ kind: 'planContextSet', plan, context: input.context ?? '', ...planner.origin });
  const specs = input.sub_tasks.flatMap((entry) => expand(entry, parent));
  const ids = new Set(specs.map(({ id }) => id));
  for (const subTask of [...state.subTasks.values()])
    if (subTask.plan === plan && !ids.has(subTask.id)) discard(session, subTask);
  for (const spec of specs) place(session, plan, spec);
  discardVoid(session, parent);
  for (const spec of specs) if (!state.subTasks.has(spec.id)) place(session, plan, spec);
  await withdrawDropped(session.staging);
  // An attempt that was stopped meanwhile must not set its plan going.
  if (state.attempts.get(planner.origin.attempt ?? '')?.endedAt) return;
  if (state.settings.planFirst && parent === undefined)
    journal.emit({ kind: 'planHeld', plan, team: input.team, ...planner.origin });
  else acceptPlan(session, plan, input.team);
}
