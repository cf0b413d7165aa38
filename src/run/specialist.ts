/** One attempt at a sub-task by a local agent: a specialist, or a sub-coordinator with a fleet of its own. */
import { chainOf } from '../agent/history';
import { outcomeOf, worst } from '../plan/policy';
import type { Report } from '../protocol/plan';
import { hasEnded } from '../protocol/select';
import type { Attempt, SubTask } from '../protocol/state';
import type { Agent } from '../roster/definitions';
import type { Layer } from '../staging/view';
import { originOf } from './attempt';
import { briefing, contextOf, dependenciesOf } from './briefing';
import { openConversation } from './conversation';
import { delegation } from './delegation';
import { passGates } from './evaluators';
import { ancestorsOf, childrenOf, messagesFor, plannersOf } from './family';
import { recall } from './memory';
import { mergeOrSendBack } from './merging';
import { systemPrompt } from './prompts';
import type { Session } from './session';
import { reportSchema, reportTool } from './tools/report';

/** One attempt at a sub-task, as whoever carries it out sees it. */
export interface Job {
  subTask: SubTask;
  attempt: Attempt;
  agent: Agent;
  layer: Layer;
  signal: AbortSignal;
  /** Resolves once its plan is accepted. Until then, it may do nothing that cannot be taken back. */
  planValid(): Promise<void>;
  /** Resolves once its work may merge. */
  mayFinish(): Promise<void>;
}

/** The globs that bind it beside its agent's own: its sub-task's, and those of every planner above it. */
export function scopesOf({ state, definitions }: Session, subTask: SubTask): string[][] {
  const above = ancestorsOf(state, subTask);
  const agents = plannersOf(state, subTask).map(({ agent }) => definitions.agents.find(({ name }) => name === agent));
  return [subTask, ...above, ...agents].flatMap((owner) => (owner?.writes ? [owner.writes] : []));
}

/** A sub-coordinator cannot report better than its team did. */
function cappedByTeam({ state }: Session, { subTask, attempt }: Job, report: Report): Report {
  const own = new Set(chainOf(state, attempt.id).map(({ id }) => id));
  const team = outcomeOf(
    childrenOf(state, subTask.id).filter(({ plan }) => own.has(state.plans.get(plan)?.attempt ?? '')),
  );
  const status = worst(report.status, team.status);
  const gaps = [...(report.gaps ?? []), ...team.gaps];
  return {
    ...report,
    status: status === 'complete' || status === 'partial' ? status : 'blocked',
    gaps: gaps.length ? gaps : undefined,
  };
}

export async function runSpecialist(session: Session, job: Job): Promise<Report> {
  const { state, definitions, host } = session;
  const { subTask, attempt, agent, signal, mayFinish } = job;
  const planning = agent.fleet && delegation(session, { origin: originOf(attempt), agent }, subTask.description);

  async function accept(report: Report): Promise<void> {
    await mayFinish();
    if (messagesFor(state, subTask.id).length)
      throw new Error('A message for you has just arrived. Act on it, then report again.');
    const busy = planning ? childrenOf(state, subTask.id).filter((child) => !hasEnded(child)) : [];
    if (busy.length)
      throw new Error(
        `Still at work: ${busy.map(({ id }) => id).join(', ')}. Wait for them or stop them with Control, then report.`,
      );
    if (report.status === 'blocked' || !(await passGates(session, { subTask, attempt, report }, signal))) return;
    signal.throwIfAborted();
    if (!subTask.candidate) await mergeOrSendBack(session, attempt);
  }

  const members = subTask.resolves ? dependenciesOf(state, subTask).map(({ id }) => id) : undefined;
  const form = {
    findings: subTask.verifies !== undefined || agent.seesRequest,
    resultSchema: subTask.resultSchema,
    members,
  };
  const context = contextOf(state, subTask);
  const role = systemPrompt(planning ? 'subCoordinator' : 'worker', agent, definitions, host.workspace, planning?.team);
  const conversation = await openConversation(session, {
    ...job,
    readOnly: subTask.resolves,
    ...planning,
    system: context ? `${role}\n\n<context>\n${context}\n</context>` : role,
    roleTools: [...(planning?.tools ?? []), reportTool(form, accept)],
    writes: scopesOf(session, subTask),
  });
  if (!conversation.wasTold('Assignment')) {
    const previous = state.attempts.get(attempt.continues ?? '');
    const recalled = previous || !conversation.isNew ? [] : await recall(session, job);
    const brief = await briefing(session, subTask, agent, previous, conversation.gate.contextFor('Read', ''));
    if (recalled.length) conversation.tell('Memory', recalled);
    conversation.tell('Assignment', brief);
  }

  const end = await conversation.runToFinish('Report');
  if (end.kind === 'finished') {
    const report = reportSchema.parse(end.call.input);
    return planning ? cappedByTeam(session, job, report) : report;
  }
  await mayFinish();
  const report: Report = {
    status: 'partial',
    summary: end.text.trim() || 'It said nothing.',
    gaps: ['It ended without a Report.'],
  };
  await passGates(session, { subTask, attempt, report }, signal, { sendBack: false });
  return planning ? cappedByTeam(session, job, report) : report;
}
