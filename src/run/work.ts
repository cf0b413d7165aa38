/** A sub-task's attempt from start to end: who takes it, what merges, and what its end means for the sub-task. */
import { Paused, Stopped } from '../agent/interruption';
import { ModelError } from '../agent/model';
import type { RunOutcome } from '../protocol/events';
import { headline, messageOf } from '../protocol/format';
import type { Report } from '../protocol/plan';
import { attemptsOf, hasFailed, hasSucceeded, latestAttempt } from '../protocol/select';
import type { Attempt, RunState, SubTask } from '../protocol/state';
import type { Agent } from '../roster/definitions';
import { EDITING_TOOLS } from '../roster/tool-names';
import { patternsFor } from '../tools/rules';
import { beginAttempt, escalate, layerFor, originOf } from './attempt';
import { AllowanceSpent } from './budget';
import { startChore } from './chores';
import { evaluateAfterwards, failedGates } from './evaluators';
import { gatherEvidence } from './evidence';
import { childrenOf, messagesFor } from './family';
import { remember } from './memory';
import { conflictGaps } from './merging';
import { runPanel } from './panel';
import { discardVoid } from './planning';
import type { Session } from './session';
import { runSpecialist, type Job } from './specialist';
import { modelFor } from './staffing';
import { stopSubTask } from './steering';
import { withdrawDropped } from './withdrawal';

interface Outcome {
  status: RunOutcome;
  cause?: string;
  report?: Report;
  /** Another attempt would fail in the same way. */
  hopeless?: boolean;
}

/** It starts at once, so that the journal never shows a slot as free that is taken. */
export function beginWork(session: Session, subTask: SubTask): Attempt {
  const { state, fleet, journal, definitions } = session;
  const planner = state.attempts.get(state.plans.get(subTask.plan)?.attempt ?? '')?.agent;
  const found = fleet.find(
    subTask.specialist,
    subTask.candidate
      ? undefined
      : [definitions.coordinator, ...definitions.agents].find(({ name }) => name === planner),
  );
  const agent = 'agent' in found ? found.agent : undefined;
  const predecessor = state.subTasks.get(subTask.continues ?? '');
  const previous = subTask.reopened?.keepHistory
    ? latestAttempt(state, subTask)
    : predecessor && hasSucceeded(predecessor)
      ? latestAttempt(state, predecessor)
      : undefined;
  const attempt = beginAttempt(session, {
    role: 'worker',
    subTask: subTask.id,
    agent: agent?.name ?? subTask.specialist,
    continues: previous?.turns || previous?.remote || previous?.continues ? previous.id : undefined,
    model: agent?.remote ? undefined : agent && modelFor(session, agent, subTask),
    effort: subTask.effort ?? agent?.effort,
  });
  if ('why' in found && found.why)
    journal.emit({ kind: 'noticed', severity: 'info', text: found.why, ...originOf(attempt) });
  return attempt;
}

async function carryOut(session: Session, job: Job): Promise<Outcome> {
  const { subTask, attempt, agent, layer, signal } = job;
  const origin = originOf(attempt);
  if (!attempt.prompt) await session.hooks.subagentStart({ origin, view: layer, signal });
  const report = await (agent.remote
    ? (await import('./remote')).runRemote(session, job)
    : agent.panel
      ? runPanel(session, job, agent.panel)
      : runSpecialist(session, job));
  if (report.status === 'blocked') return { status: 'blocked', report };
  const [gate] = failedGates(session, subTask, agent.name);
  if (gate)
    return { status: 'failed', cause: `It did not pass the evaluator ${gate.evaluator}: ${gate.feedback}`, report };
  signal.throwIfAborted();
  if (!subTask.candidate) await session.staging.merge(origin, { final: true });
  const conflicts = conflictGaps(session, attempt);
  if (!conflicts.length) return { status: report.status, report };
  return { status: 'partial', report: { ...report, status: 'partial', gaps: [...(report.gaps ?? []), ...conflicts] } };
}

function outcomeOfError(session: Session, thrown: unknown, signal: AbortSignal): Outcome {
  const error: unknown = signal.aborted ? signal.reason : escalate(session, thrown);
  if (error instanceof Paused) throw error;
  const hopeless = error instanceof AllowanceSpent || (error instanceof ModelError && error.kind === 'unavailable');
  return { status: error instanceof Stopped ? 'stopped' : 'failed', cause: messageOf(error), hopeless };
}

const isWriter = ({ tools, fleet, panel, remote }: Agent, { writes, verifies, resolves }: SubTask) =>
  !fleet &&
  !panel &&
  !remote &&
  !resolves &&
  verifies === undefined &&
  writes?.length !== 0 &&
  EDITING_TOOLS.some((tool) => patternsFor(tools, tool).length);

async function runAttempt(session: Session, attempt: Attempt, { current, ...shift }: Shift): Promise<Outcome> {
  const { journal, state, fleet, shell, crew } = session;
  const origin = originOf(attempt);
  const subTask = state.subTasks.get(attempt.subTask ?? '') as SubTask;
  const layer = layerFor(session, attempt, subTask.candidate);
  const agent = fleet.agents.find(({ name }) => name === attempt.agent);
  let outcome: Outcome;
  try {
    const refusal = agent ? undefined : fleet.find(attempt.agent);
    if (!agent)
      throw new ModelError(
        'unavailable',
        refusal && 'message' in refusal ? refusal.message : `${attempt.agent} is unavailable.`,
      );
    outcome = await carryOut(session, { subTask, attempt, agent, layer, ...shift });
  } catch (error) {
    outcome = outcomeOfError(session, error, shift.signal);
  }

  const { status, cause, report } = outcome;
  const success = hasSucceeded(outcome);
  // When the whole run stops, its team ends with the run's own cause, by which a resume knows them.
  if ((agent?.fleet || agent?.panel) && current() && !session.control.stopped.aborted) {
    discardVoid(session, subTask.id);
    for (const child of childrenOf(state, subTask.id))
      stopSubTask(journal, crew, child, `${subTask.id}, which planned it, has ended.`);
  }
  if (agent?.fleet) await withdrawDropped(session.staging);
  const chosen = latestAttempt(state, state.subTasks.get(report?.chosen ?? '') ?? subTask);
  const files = agent?.panel ? (chosen?.evidence?.files ?? []) : layer.changes();
  const evidence = gatherEvidence(state, attempt.id, files, {
    success: status === 'complete',
    writer: !!agent && isWriter(agent, subTask),
  });
  if (!success || !subTask.candidate) await shell.settle(attempt.id, success ? 'merged' : 'leftOut');
  journal.emit({ kind: 'attemptEnded', status, cause, report, evidence, ...origin });
  if (status !== 'stopped')
    startChore(
      session,
      'A hook',
      session.hooks.subagentEnd({ origin, view: layer, signal: session.control.stopped }, { status, report }),
    );
  return outcome;
}

const failuresOf = (state: RunState, subTask: SubTask): number => attemptsOf(state, subTask).filter(hasFailed).length;

/** What the dispatcher gives an attempt. */
export interface Shift extends Pick<Job, 'signal' | 'planValid' | 'mayFinish'> {
  /** The sub-task, unless it was withdrawn from under the attempt. */
  current(): SubTask | undefined;
}

/** It rejects only when the run pauses. An attempt that ended just before a crash is not run again, only concluded. */
export async function work(session: Session, attempt: Attempt, shift: Shift): Promise<void> {
  const { journal, state, definitions } = session;
  const outcome: Outcome =
    attempt.status === 'running' ? await runAttempt(session, attempt, shift) : { ...attempt, status: attempt.status };
  const { status, cause, report, hopeless } = outcome;
  // A failure may bring a retry or end the run, so it waits until its plan is sure to count.
  if (hasFailed(outcome))
    await shift.planValid().catch((error: unknown) => outcomeOfError(session, error, shift.signal));
  const subTask = shift.current();
  if (!subTask) return;

  const origin = originOf(attempt);
  const failed = hasFailed(outcome) && !shift.signal.aborted;
  const mayRetry = subTask.onFailure === 'required' && !hopeless && !report?.needs;
  if (failed && mayRetry && failuresOf(state, subTask) <= definitions.limits.retries) {
    const reason = `${cause ?? `It reported that it was blocked: ${report?.summary}`}\nIts edits were dropped, so start from the files as they are.`;
    journal.emit({ kind: 'subTaskReopened', reason, by: 'engine', keepHistory: false, ...origin });
  } else if (hasSucceeded(outcome) && messagesFor(state, subTask.id).length) {
    journal.emit({ kind: 'subTaskReopened', reason: '', by: 'engine', keepHistory: true, ...origin });
  } else {
    const blocker =
      status === 'blocked'
        ? headline(report?.needs ? `It needs: ${report.needs}` : (report?.summary ?? ''), 200)
        : undefined;
    journal.emit({ kind: 'subTaskEnded', status, cause: cause ?? blocker, report, ...origin });
    followUp(session, subTask);
  }
}

/** Starts the chores that follow a sub-task's end, but for those that are done. */
export function followUp(session: Session, subTask: SubTask): void {
  const attempt = latestAttempt(session.state, subTask);
  evaluateAfterwards(session, subTask);
  if (attempt && hasSucceeded(subTask) && !subTask.candidate) remember(session, attempt, 'end');
}
