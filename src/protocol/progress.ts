/** How work is shown to stand, which takes in what its run is waiting for. */
import { countOf, isAsking, plannedSubTasks, teamCounts } from './select';
import type { RunState, RunStatus, SubTask, SubTaskStatus } from './state';

export type Progress = RunStatus | SubTaskStatus | 'needsYou';

/** Several sub-tasks show the first of these that any of them has. */
const MOST_TELLING: Progress[] = [
  'needsYou',
  'running',
  'paused',
  'waiting',
  'failed',
  'blocked',
  'stopped',
  'partial',
  'complete',
];

/** The progress of work with this status, for a sub-task or, without one, for the lead. */
export function liveStatus(state: RunState, status: Progress, subTask: string | undefined): Progress {
  if (status !== 'running') return status;
  if (state.status === 'paused') return 'paused';
  return isAsking(state, subTask) ? 'needsYou' : status;
}

export function progressOf(state: RunState, subTasks: SubTask[]): Progress {
  const statuses = new Set(subTasks.map(({ id, status }) => liveStatus(state, status, id)));
  return MOST_TELLING.find((status) => statuses.has(status)) ?? 'skipped';
}

const OTHER_OUTCOMES: SubTaskStatus[] = ['failed', 'blocked', 'stopped', 'partial', 'skipped'];

/** Such as `2 failed`, for each of these statuses that occurs. */
const tally = (subTasks: SubTask[], statuses: SubTaskStatus[]): string[] =>
  statuses.flatMap((status) => {
    const count = countOf(subTasks, status);
    return count ? [`${count} ${status}`] : [];
  });

export function teamLine(state: RunState): string {
  const counts = Object.entries(teamCounts(state)).filter(([, count]) => count !== undefined);
  const others = tally(plannedSubTasks(state), OTHER_OUTCOMES);
  return [...counts.map(([name, count]) => `${count} ${name}`), ...others].join(' · ');
}

/** What went wrong comes first, as a node of the graph cuts the line short. */
export function groupProgress(items: SubTask[]): string {
  const completed = `${countOf(items, 'complete')} of ${items.length} completed`;
  return [...tally(items, OTHER_OUTCOMES), completed, ...tally(items, ['running'])].join(', ');
}
