/** How work is shown to stand, which takes in what its run is waiting for. */
import { isAsking, teamCounts } from './select';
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

export function teamLine(state: RunState): string {
  const counts = Object.entries(teamCounts(state)).filter(([, count]) => count !== undefined);
  return counts.map(([name, count]) => `${count} ${name}`).join(' · ');
}
