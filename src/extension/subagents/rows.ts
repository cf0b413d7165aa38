/** The rows of the Subagents tree, worked out from a run's state alone. */
import { formatDuration, formatSpend, headline, plural } from '../../protocol/format';
import { groupProgress, liveStatus, progressOf, teamLine, type Progress } from '../../protocol/progress';
import {
  activityOf,
  indexById,
  latestAttempt,
  leadAttempts,
  needsUser,
  plannedSubTasks,
  summarize,
} from '../../protocol/select';
import type { Attempt, RunState, RunSummary, SubTask } from '../../protocol/state';
import type { Target } from '../../protocol/task-view';
import { tokensOf, totalUsage } from '../../protocol/usage';
import type { RowShape } from '../reconcile';

export interface Row extends Target {
  run: string;
  id: string;
  kind: 'run' | 'lead' | 'subTask' | 'group' | 'attempt';
  label: string;
  status: Progress;
  description: string;
  detail: string;
  startedAt?: number;
  /** Empty for a run that is not open, as they need its journal. */
  children: Row[];
}

export const ROW_SHAPE: RowShape<Row> = { idOf: ({ id }) => id, lookOf: ({ children, ...own }) => own };

const joined = (...parts: (string | false | 0 | undefined)[]): string => parts.filter(Boolean).join(' · ');

export function summaryRow(run: RunSummary): Row {
  return {
    run: run.id,
    id: run.id,
    kind: 'run',
    label: headline(run.task, 60) || 'Untitled run',
    status: run.status,
    description: joined(
      run.demo && 'scripted demo',
      run.agent && `chat with ${run.agent}`,
      run.status,
      run.pending && `${run.pending} to review`,
      formatSpend(run.usage),
    ),
    detail: `${run.task}\n\n${plural(run.subTasks, 'sub-task')}`,
    startedAt: run.startedAt,
    children: [],
  };
}

export function runRow(state: RunState): Row {
  const row = summaryRow(summarize(state));
  if (state.status !== 'running') return row;
  const waits = needsUser(state) > 0;
  const description = joined(waits && 'Needs you', state.subTasks.size ? teamLine(state) : 'running');
  return { ...row, status: waits ? 'needsYou' : 'running', description };
}

/** The lead, then the sub-tasks: children under their parent, and each `for_each` folded into one row. */
export function rowsOfRun(state: RunState, now: number): Row[] {
  const run = state.id;
  const subTasks = plannedSubTasks(state);
  const index = indexById(subTasks);
  const byParent = groupBy(subTasks, (subTask) => subTask.parent);
  const asides = groupBy(
    [...state.attempts.values()].filter(({ role }) => role === 'judge' || role === 'scribe'),
    (attempt) => attempt.subTask,
  );
  const attemptsOf = (subTask: SubTask) => subTask.attempts.flatMap((id) => state.attempts.get(id) ?? []);

  function figures(attempts: Attempt[]): string {
    if (!attempts.length) return '';
    const clock = state.status === 'running' ? now : state.updatedAt;
    const time = attempts.reduce((sum, { startedAt, endedAt = clock }) => sum + endedAt - startedAt, 0);
    // Each change of a row rebuilds its buttons, so a clock that runs shows whole seconds.
    const ticking = state.status === 'running' && attempts.some(({ endedAt }) => endedAt === undefined);
    return joined(formatDuration(Math.max(0, time), !ticking), spend(attempts));
  }

  const attemptRow = (attempt: Attempt, label: string): Row => ({
    run,
    subTask: attempt.subTask,
    attempt: attempt.id,
    id: `${run} attempt ${attempt.id}`,
    kind: 'attempt',
    label,
    status: liveStatus(state, attempt.status, attempt.subTask),
    description: joined(
      figures([attempt]),
      attempt.status === 'running' && (state.status === 'paused' ? 'Paused' : headline(attempt.action, 50)),
      attempt.cause && headline(attempt.cause, 50),
    ),
    detail: joined(attempt.agent, modelOf(attempt), plural(attempt.turns, 'turn'), attempt.cause),
    children: [],
  });

  const asideRows = (subTask?: string): Row[] =>
    (asides.get(subTask) ?? []).map((attempt) =>
      attemptRow(attempt, attempt.role === 'judge' ? `Evaluation by ${attempt.agent}` : 'Memory update'),
    );

  function subTaskRow(subTask: SubTask): Row {
    const attempts = attemptsOf(subTask);
    const latest = latestAttempt(state, subTask);
    const agent = latest?.agent ?? subTask.specialist;
    const activity = activityOf(state, subTask, index);
    return {
      run,
      subTask: subTask.id,
      id: `${run} subTask ${subTask.id}`,
      kind: 'subTask',
      label: subTask.item ?? ownName(subTask.id, subTask),
      status: progressOf(state, [subTask]),
      description: joined(figures(attempts), activity !== 'complete' && headline(activity, 50), agent),
      detail: `${subTask.description}\n\n${joined(agent, latest && modelOf(latest), activity, figures(attempts))}`,
      children: [
        ...rowsUnder(subTask.id),
        ...(attempts.length > 1 ? attempts.map((attempt, n) => attemptRow(attempt, `Attempt ${n + 1}`)) : []),
        ...asideRows(subTask.id),
      ],
    };
  }

  function groupRow(group: string, first: SubTask, items: SubTask[]): Row {
    return {
      run,
      subTask: first.id,
      group,
      id: `${run} group ${group}`,
      kind: 'group',
      label: `${ownName(group, first)} ×${items.length}`,
      status: progressOf(state, items),
      description: joined(groupProgress(items), spend(items.flatMap(attemptsOf)), first.specialist),
      detail: first.description,
      children: items.map(subTaskRow),
    };
  }

  function rowsUnder(parent: string | undefined): Row[] {
    const siblings = groupBy(byParent.get(parent) ?? [], ({ id, group }) => group ?? id);
    return [...siblings].map(([id, items]) =>
      items[0].group === undefined ? subTaskRow(items[0]) : groupRow(id, items[0], items),
    );
  }

  const lead = leadAttempts(state).at(-1);
  const leadRows: Row[] = lead
    ? [{ ...attemptRow(lead, lead.agent), id: `${run} lead`, kind: 'lead', children: asideRows() }]
    : [];
  return [...leadRows, ...rowsUnder(undefined)];
}

const ownName = (id: string, { parent }: SubTask): string =>
  parent !== undefined && id.startsWith(`${parent}/`) ? id.slice(parent.length + 1) : id;

function spend(attempts: Attempt[]): string {
  const usage = totalUsage(attempts);
  return tokensOf(usage) ? formatSpend(usage) : '';
}

function modelOf({ model: { requested, resolved, effort } }: Attempt): string {
  return joined(requested && requested !== resolved ? `${requested} → ${resolved}` : resolved, effort);
}

function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, [Item, ...Item[]]> {
  const groups = new Map<Key, [Item, ...Item[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}
