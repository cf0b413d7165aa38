/** One turn of whoever the user talks to: the coordinator, or an agent in a direct chat. */
import { Paused, Stopped } from '../agent/interruption';
import { text } from '../protocol/conversation';
import { messageOf } from '../protocol/format';
import type { Report } from '../protocol/plan';
import { leadAttempts } from '../protocol/select';
import type { Attempt } from '../protocol/state';
import type { Agent } from '../roster/definitions';
import { offeredTools } from '../tools/gate';
import { beginAttempt, escalate, layerFor, originOf } from './attempt';
import { openConversation, type Conversation } from './conversation';
import { delegation } from './delegation';
import { gatherEvidence } from './evidence';
import { isThisTurn, messagesFor } from './family';
import { recall, remember } from './memory';
import { conflictGaps, mergeOrSendBack } from './merging';
import { overview } from './overview';
import { discardVoid } from './planning';
import { systemPrompt } from './prompts';
import type { Session } from './session';
import { handoffSchema, handoffTool, successor } from './tools/handoff';
import { reportSchema, reportTool } from './tools/report';
import { untoldEdits } from './user-edits';
import { withdrawDropped } from './withdrawal';

/** The agent that leads. It throws if the user named one that cannot. */
export function leadAgent(
  { fleet, definitions }: Pick<Session, 'fleet' | 'definitions'>,
  name: string | undefined,
): Agent {
  if (name === undefined || name === definitions.coordinator.name) return definitions.coordinator;
  const found = fleet.find(name);
  if (!('agent' in found)) throw new Error(found.message);
  if (found.agent.panel || found.agent.remote)
    throw new Error(`${name} takes only assignments. Ask the coordinator to give it the work.`);
  return found.agent;
}

export const leadModel = ({ definitions }: Pick<Session, 'definitions'>, agent: Agent, chosen: string | undefined) =>
  chosen ?? agent.model ?? definitions.coordinator.model;

async function openLead(session: Session, attempt: Attempt, agent: Agent): Promise<Conversation> {
  const { state, definitions, host, staging, control } = session;
  const isCoordinator = agent === definitions.coordinator;
  const planning =
    isCoordinator || agent.fleet ? delegation(session, { origin: originOf(attempt), agent }, state.task) : undefined;
  const layer = layerFor(session, attempt);
  const merge = () => mergeOrSendBack(session, attempt);
  async function accept({ status }: Report): Promise<void> {
    if (status !== 'blocked') await merge();
  }
  const policy = { roster: ['Handoff'], deny: [...definitions.deny, ...agent.disallowedTools] };
  const chatTools = () => [
    reportTool({ chat: true }, accept),
    ...offeredTools([handoffTool(session, agent, merge)], policy),
  ];
  const conversation = await openConversation(session, {
    attempt,
    agent,
    layer,
    signal: control.stopped,
    ...planning,
    system: systemPrompt(planning ? 'coordinator' : 'chat', agent, definitions, host.workspace, planning?.team),
    roleTools: planning?.tools ?? chatTools(),
  });
  if (conversation.isNew) {
    const previous = state.attempts.get(attempt.continues ?? '');
    const recalled =
      previous?.agent === agent.name ? [] : await recall(session, { attempt, agent, layer, signal: control.stopped });
    if (recalled.length) conversation.tell('Memory', recalled);
    const notes = [
      !previous && (await overview(host.workspace)),
      previous?.agent !== agent.name && agent.initialPrompt,
      previous && staging.rejected(undefined, previous.startedAt),
      ...(previous ? untoldEdits(state, previous.id) : []),
    ].filter(Boolean);
    if (notes.length) conversation.tell('Workspace', [text(notes.join('\n\n'))]);
  }
  return conversation;
}

async function converse(session: Session, attempt: Attempt): Promise<Report> {
  const { journal, state, staging } = session;
  const agent = leadAgent(session, attempt.agent);
  const end = await (await openLead(session, attempt, agent)).run();
  if (end.kind === 'text') {
    await staging.merge(originOf(attempt), { final: true });
    return { status: 'complete', summary: end.text };
  }
  if (end.call.name === 'Report') return reportSchema.parse(end.call.input);

  const { agent: name, reason } = handoffSchema.parse(end.call.input);
  const next = successor(session, agent, name).name;
  const id = `handoff-${attempt.id}`;
  const input = {
    text: `${agent.name} has handed this chat to you, ${next}: ${reason}\nAnswer the user, with your own tools only.`,
  };
  journal.emit({ kind: 'settingsChanged', settings: { ...state.settings, agent: next } });
  if (!messagesFor(state, undefined).some((message) => message.id === id))
    journal.emit({ kind: 'messageQueued', id, input, from: 'engine' });
  return { status: 'complete', summary: `Handed over to ${next}: ${reason}` };
}

/** Has the lead's latest answer remembered, unless it is already. */
export function rememberTurn(session: Session): void {
  const { state } = session;
  const last = leadAttempts(state).at(-1);
  if (last?.report && isThisTurn(state, last.endedAt))
    remember(session, last, state.settings.agent === last.agent ? 'message' : 'end');
}

/** It throws if the turn does not end in an answer, having halted the run. */
export async function leadTurn(session: Session): Promise<void> {
  const { journal, state, control, staging, shell } = session;
  const last = leadAttempts(state).at(-1);
  const agent = leadAgent(session, state.settings.agent);
  const start = {
    role: 'lead' as const,
    agent: agent.name,
    continues: last?.id,
    model: leadModel(session, agent, state.settings.model),
    effort: state.settings.effort ?? agent.effort,
  };
  const attempt = last?.status === 'running' ? last : beginAttempt(session, start);
  const origin = originOf(attempt);
  const evidence = (success: boolean, writer = false) =>
    gatherEvidence(state, attempt.id, staging.layer(origin).changes(), { success, writer });
  try {
    const given = await converse(session, attempt);
    const conflicts = conflictGaps(session, attempt);
    const report: Report = conflicts.length
      ? { ...given, status: 'partial', gaps: [...(given.gaps ?? []), ...conflicts] }
      : given;
    discardVoid(session, undefined);
    await withdrawDropped(staging);
    await shell.settle(attempt.id, report.status === 'blocked' ? 'leftOut' : 'merged');
    journal.emit({
      kind: 'attemptEnded',
      status: report.status,
      report,
      evidence: evidence(report.status === 'complete'),
      ...origin,
    });
    rememberTurn(session);
  } catch (thrown) {
    const error: unknown = control.stopped.aborted ? control.stopped.reason : escalate(session, thrown);
    if (error instanceof Paused) throw error;
    const halted = control.stop('failed', messageOf(error));
    const status = error instanceof Stopped && control.halt?.kind === 'stopped' ? 'stopped' : 'failed';
    journal.emit({ kind: 'attemptEnded', status, cause: messageOf(error), evidence: evidence(false), ...origin });
    throw halted;
  }
}
