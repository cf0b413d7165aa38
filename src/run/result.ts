import type { ChangeSummary } from '../protocol/evidence';
import { pendingChanges } from '../protocol/review';
import { latestAttempt, plannedSubTasks } from '../protocol/select';
import type { RunState, RunStatus, SubTaskStatus } from '../protocol/state';
import type { Usage } from '../protocol/usage';

/** What `baton run --json` prints. */
export interface RunResult {
  run_id: string;
  status: RunStatus;
  final_answer: string;
  /** The engine's own list, whatever the answer says. */
  gaps: string[];
  /** Why it paused, stopped or failed. */
  cause?: string;
  sub_task_count: number;
  sub_tasks: {
    id: string;
    description: string;
    assigned_to: string;
    status: SubTaskStatus | 'paused';
    attempts: number;
  }[];
  changes: ChangeSummary[];
  usage: Usage;
}

export function resultOf(state: RunState): RunResult {
  const { status, pause } = state;
  const ending = status === 'paused' || status === 'running' ? undefined : state.endings.at(-1);
  const subTasks = plannedSubTasks(state).map((subTask) => ({
    id: subTask.id,
    description: subTask.description,
    assigned_to: latestAttempt(state, subTask)?.agent ?? subTask.specialist,
    status:
      status === 'paused' && (subTask.status === 'running' || subTask.status === 'waiting') ? status : subTask.status,
    attempts: subTask.attempts.length,
  }));
  return {
    run_id: state.id,
    status,
    final_answer: ending?.answer ?? '',
    gaps: ending?.gaps ?? [],
    cause: pause?.cause ?? ending?.cause,
    sub_task_count: subTasks.length,
    sub_tasks: subTasks,
    changes: pendingChanges(state.review),
    usage: state.usage,
  };
}
