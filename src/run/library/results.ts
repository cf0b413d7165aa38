import { gapsOf } from '../../plan/policy';
import { isWithin } from '../../protocol/paths';
import { latestAttempt, leadAttempts, plannedSubTasks } from '../../protocol/select';
import { totalUsage } from '../../protocol/usage';
import type { Run } from '../api';
import { resultOf } from '../result';
import type { Result } from './types';

export function runResult(run: Run): Result {
  const { state } = run;
  const { status, final_answer: text, gaps, cause, changes, usage } = resultOf(state);
  const verdicts = plannedSubTasks(state).flatMap((subTask) => subTask.verdicts);
  const metadata = { run: state.id, status, cause, gaps, changes, usage, verdicts };
  const agent = leadAttempts(state).at(-1)?.agent ?? '';
  return { agent, text, success: status === 'complete', duration: state.updatedAt - state.startedAt, metadata, run };
}

export function stepResult(run: Run, id: string): Result {
  const { state } = run;
  const subTask = state.subTasks.get(id);
  if (!subTask) throw new Error(`The step ${id} was removed from its run.`);
  const { status, cause = state.pause?.cause, report, verdicts, endedAt = state.updatedAt } = subTask;
  const attempts = [...state.attempts.values()].filter(({ subTask: owner = '' }) => isWithin(id, owner));
  const last = latestAttempt(state, subTask);
  return {
    agent: last?.agent ?? subTask.specialist,
    text: report?.summary ?? '',
    success: status === 'complete',
    duration: endedAt - (attempts[0]?.startedAt ?? endedAt),
    metadata: {
      run: state.id,
      subTask: id,
      status,
      cause,
      gaps: [...gapsOf(subTask), ...(last?.evidence?.doubts ?? [])],
      changes: last?.evidence?.files ?? [],
      usage: totalUsage(attempts),
      result: report?.result,
      verdicts,
    },
    run,
  };
}
