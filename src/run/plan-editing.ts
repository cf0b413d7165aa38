/** The user's changes to a plan. They are held to the same rules as the coordinator's. */
import { entryOf, qualify } from '../plan/expand';
import { overlap } from '../plan/ownership';
import { entrySchema, type PlanEntry, type PlanInput } from '../plan/schema';
import { graphProblems } from '../plan/validate';
import type { SubTaskEdit, SubTaskSpec } from '../protocol/plan';
import { hasEnded, plannedSubTasks } from '../protocol/select';
import type { Plan, RunState, SubTask } from '../protocol/state';
import { acceptPlan, discard } from './planning';
import type { Session } from './session';
import { checkStaffing } from './staffing';
import { keepFailures } from './steering';
import { describeEdits } from './user-edits';

function planOf(state: RunState, id: string, ...states: Plan['state'][]): Plan {
  const plan = state.plans.get(id);
  if (plan?.state === 'streaming') throw new Error('The plan is still being written. Try again in a moment.');
  if (!plan || !states.includes(plan.state)) throw new Error('That plan no longer waits for you.');
  return plan;
}

function waiting(state: RunState, id: string): SubTask {
  const subTask = state.subTasks.get(id);
  if (subTask?.status !== 'waiting')
    throw new Error(`${id} is not waiting, so it cannot be changed. Send it a message, or stop it and retry.`);
  planOf(state, subTask.plan, 'held', 'accepted');
  return subTask;
}

async function check(session: Session, { plan, ...spec }: SubTaskSpec & { plan: string }): Promise<void> {
  if (!spec.description.trim()) throw new Error('A sub-task needs a brief.');
  await checkStaffing(session, spec);
  const [problem] = graphProblems(
    [spec],
    plannedSubTasks(session.state).filter(({ id }) => id !== spec.id),
  );
  if (problem) throw new Error(problem);
  // A held plan may yet be rejected, and what waits for it would wait for ever.
  const { plans } = session.state;
  const held = plannedSubTasks(session.state).filter(
    (other) => other.plan !== plan && plans.get(other.plan)?.state !== 'accepted',
  );
  const early = held.find(({ id, group = id }) => spec.dependencies.includes(id) || spec.dependencies.includes(group));
  if (early)
    throw new Error(`${early.id} belongs to a plan that is not approved yet, so nothing else can wait for it.`);
}

export async function editSubTask(session: Session, id: string, given: SubTaskEdit): Promise<void> {
  // JSON has no undefined, so the fields that go back to their defaults are named.
  const edit = JSON.parse(JSON.stringify(given)) as SubTaskEdit;
  const cleared = (['model', 'effort', 'writes'] as const).filter((key) => key in given && !(key in edit));
  await check(session, {
    ...waiting(session.state, id),
    ...edit,
    ...Object.fromEntries(cleared.map((key) => [key, undefined])),
  });
  waiting(session.state, id);
  session.journal.emit({ kind: 'subTaskEdited', subTask: id, edit, cleared, byUser: true });
}

export async function addSubTask(
  session: Session,
  plan: string,
  given: SubTaskEdit & Pick<SubTaskSpec, 'id' | 'specialist' | 'description'>,
): Promise<void> {
  const { state, journal, definitions } = session;
  const parent = state.attempts.get(planOf(state, plan, 'held', 'accepted').attempt ?? '')?.subTask;
  const { error } = entrySchema.shape.id.safeParse(given.id);
  if (error) throw new Error(`${error.issues[0]?.message}.`);
  const { dependencies = [], onFailure = 'required' } = given;
  const spec: SubTaskSpec = { ...given, id: qualify(given.id, parent), parent, dependencies, onFailure, files: [] };
  if ([...state.subTasks.values()].some(({ id, group }) => id === spec.id || group === spec.id))
    throw new Error(`The id "${given.id}" is taken.`);
  if (state.subTasks.size >= definitions.limits.subTasks)
    throw new Error(`A run may have ${definitions.limits.subTasks} sub-tasks (limits.subTasks).`);
  await check(session, { ...spec, plan });
  journal.emit({ kind: 'subTaskAdded', plan, spec, subTask: spec.id, byUser: true });
}

/** What waited for it now waits for what it waited for. */
export function removeSubTask({ state, journal }: Session, id: string): void {
  const removed = waiting(state, id);
  if (removed.attempts.length) throw new Error(`${id} has run before. Skip it instead.`);
  const others = plannedSubTasks(state).filter((subTask) => subTask !== removed);
  const gone = others.some(({ group }) => group === removed.group) ? [id] : [id, removed.group];
  for (const subTask of others.filter(({ dependencies }) => dependencies.some((wanted) => gone.includes(wanted)))) {
    const dependencies = [
      ...new Set(subTask.dependencies.flatMap((wanted) => (gone.includes(wanted) ? removed.dependencies : wanted))),
    ];
    journal.emit({ kind: 'subTaskEdited', subTask: subTask.id, edit: { dependencies }, byUser: true });
  }
  journal.emit({ kind: 'subTaskRemoved', subTask: id, removedFrom: removed.plan });
}

export const approvePlan = (session: Session, id: string): void =>
  acceptPlan(session, id, planOf(session.state, id, 'held').team);

export function rejectPlan(session: Session, id: string, reason: string): void {
  const { state, journal } = session;
  planOf(state, id, 'held');
  const edits = describeEdits(state, id);
  keepFailures(journal, id, 'You rejected the plan to try it again.');
  for (const subTask of [...state.subTasks.values()].filter(({ plan }) => plan === id)) discard(session, subTask);
  journal.emit({
    kind: 'planVoided',
    plan: id,
    cause: `The user rejected it. ${reason.trim() || 'They gave no reason, so ask what they want.'}`,
    edits,
  });
}

/** The coordinator cannot read a message while it waits for a verdict on its plan, so the message is the verdict. */
export function sendBackHeldPlans(session: Session): void {
  for (const { id, state, attempt } of session.state.plans.values())
    if (state === 'held' && attempt) rejectPlan(session, id, 'Their message follows.');
}

/** Pairs that would run side by side but for their `writes`. */
export function overlaps(state: RunState): [string, string][] {
  const open = plannedSubTasks(state).filter((subTask) => !hasEnded(subTask) && subTask.writes);
  const follows = (a: SubTask, b: SubTask) => a.dependencies.includes(b.id) || a.dependencies.includes(b.group ?? b.id);
  return open.flatMap((a, index) =>
    open
      .slice(index + 1)
      .filter((b) => overlap(a, b) && !follows(a, b) && !follows(b, a))
      .map((b): [string, string] => [a.id, b.id]),
  );
}

/** The plan as it stands, with the user's edits, and with each `for_each` folded back into one entry. */
export function planInputOf(state: RunState, id: string): PlanInput {
  const { context } = planOf(state, id, 'held', 'accepted');
  const members = [...state.subTasks.values()].filter(({ plan }) => plan === id);
  const ids = new Set(members.map((subTask) => subTask.group ?? subTask.id));
  const entries = new Map<string, PlanEntry>();
  for (const subTask of members) {
    const { group, item } = subTask;
    const entry = entryOf({ ...subTask, dependencies: subTask.dependencies.filter((wanted) => ids.has(wanted)) });
    if (group === undefined || item === undefined) entries.set(subTask.id, entry);
    else {
      const folded = entries.get(group) ?? { ...entry, ...subTask.template, id: group };
      entries.set(group, folded.for_each_in ? folded : { ...folded, for_each: [...(folded.for_each ?? []), item] });
    }
  }
  return { context, sub_tasks: [...entries.values()] };
}
