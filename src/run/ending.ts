/** The engine's own account of a turn, which stands beside the answer whatever that says. */
import { transcriptOf } from '../agent/history';
import { outcomeOf, worst } from '../plan/policy';
import type { RunOutcome } from '../protocol/events';
import { headline } from '../protocol/format';
import { leadAttempts, plannedSubTasks } from '../protocol/select';
import type { Ending, RunState } from '../protocol/state';
import { childrenOf, isThisTurn } from './family';
import { criticalFailure } from './planning';
import { describeResults } from './describe-results';

type Finding = { status: RunOutcome; gaps: string[] };

/** The lead answered, though the last plan that it made never ran. */
function refusedPlan(state: RunState): Finding[] {
  const leads = leadAttempts(state).map(({ id }) => id);
  // A saved plan has no lead.
  const plan = [...state.plans.values()].findLast(({ attempt }) => (attempt ? leads.includes(attempt) : !leads.length));
  const call = transcriptOf(state, plan?.attempt ?? '').calls.get(plan?.call ?? '');
  const stands = !leads.length || (call?.result && isThisTurn(state, call.endedAt));
  if (plan?.state !== 'void' || !stands) return [];
  return [{ status: 'blocked', gaps: [`The last plan did not run: ${headline(plan.cause ?? '', 300)}`] }];
}

/** The lead failed or was stopped, and the run was interrupted before it could end with that. */
function unanswered(state: RunState): Pick<Ending, 'status' | 'cause'> | undefined {
  const { status, cause, endedAt } = leadAttempts(state).at(-1) ?? {};
  return (status === 'failed' || status === 'stopped') && isThisTurn(state, endedAt) ? { status, cause } : undefined;
}

function unreadMessages(state: RunState): Finding[] {
  const addressed = new Set(state.inbox.flatMap(({ from, subTask }) => (from === 'user' && subTask) || []));
  const missed = [...addressed].filter((id) => isThisTurn(state, state.subTasks.get(id)?.endedAt));
  return [
    { status: 'complete', gaps: missed.map((id) => `${id} ended before it read your message. A retry gets it.`) },
  ];
}

function checkFindings(state: RunState): Finding[] {
  return [...state.checks.values()].flatMap(({ name, status, excerpt, view }): Finding[] => {
    // A save by the user does not clear a failure.
    if (view !== state.review.fingerprint) return [];
    if (status === 'failed') return [{ status: 'partial', gaps: [`The check ${name} fails with these changes.`] }];
    return status === 'notRun' ? [{ status: 'complete', gaps: [`The check ${name} did not run: ${excerpt}`] }] : [];
  });
}

export function endingOf(state: RunState): Omit<Ending, 'at'> {
  // What the user stopped in an earlier turn, they have moved on from.
  const counted = childrenOf(state, undefined).filter(
    (subTask) => subTask.status !== 'stopped' || isThisTurn(state, subTask.endedAt),
  );
  const lead = leadAttempts(state).at(-1);
  const report = lead && isThisTurn(state, lead.endedAt) ? lead.report : undefined;
  const critical = criticalFailure(state);
  const doubts = plannedSubTasks(state).flatMap(({ id, attempts, endedAt, verdicts }) => {
    if (!isThisTurn(state, endedAt)) return [];
    const failed = verdicts
      .filter(({ passed }) => !passed)
      .map(({ evaluator }) => `It did not pass the evaluator ${evaluator}.`);
    return [...(state.attempts.get(attempts.at(-1) ?? '')?.evidence?.doubts ?? []), ...failed].map(
      (doubt) => `${id}: ${doubt}`,
    );
  });
  const findings: Finding[] = [
    outcomeOf(counted),
    {
      status: critical ? 'failed' : (report?.status ?? 'complete'),
      gaps: [...(report?.gaps ?? []), ...doubts, ...((report && lead?.evidence?.doubts) || [])],
    },
    ...refusedPlan(state),
    ...unreadMessages(state),
    ...checkFindings(state),
  ];
  return {
    status: worst(...findings.map(({ status }) => status)),
    answer: lead ? (report?.summary ?? '') : describeResults(state, counted),
    gaps: findings.flatMap(({ gaps }) => gaps),
    cause: critical && `The critical sub-task ${critical.id} failed.`,
    ...unanswered(state),
  };
}
