/** Puts one question to a model in an attempt of its own, which ends by calling one tool with the answer. */
import type * as z from 'zod';
import { Paused, Stopped } from '../agent/interruption';
import { text } from '../protocol/conversation';
import { messageOf } from '../protocol/format';
import type { Attempt } from '../protocol/state';
import type { Agent } from '../roster/definitions';
import type { Layer } from '../staging/view';
import { defineTool, type ToolContext } from '../tools/tool';
import { beginAttempt, originOf } from './attempt';
import { openConversation } from './conversation';
import { gatherEvidence } from './evidence';
import type { Session } from './session';

const MAX_TURNS = 8;

export interface Consultation<Answer> extends Pick<Attempt, 'agent' | 'subTask'> {
  role: 'judge' | 'scribe';
  model?: string;
  system: string;
  /** What it may use to look around, and the attempt whose view it sees. */
  roster?: string[];
  viewOf?: string;
  /** An answer to this question that was begun since then is taken up, not paid for again. */
  since?: number;
  question(context: ToolContext): Promise<string>;
  answer: { name: string; description: string; input: z.ZodType<Answer> };
  /** Runs before the attempt ends, so a crash in between repeats this and not the model's call. */
  use(answer: Answer, attempt: Attempt, layer: Layer): void | Promise<void>;
}

export const tagged = (parts: Record<string, string>): string =>
  Object.entries(parts)
    .map(([tag, body]) => `<${tag}>\n${body}\n</${tag}>`)
    .join('\n\n');

export async function consult<Answer>(
  session: Session,
  asking: Consultation<Answer>,
  signal: AbortSignal,
): Promise<void> {
  const { state, journal, staging, definitions } = session;
  const { role, subTask, model, system, answer, roster = [], since } = asking;
  const agent: Agent = {
    ...definitions.coordinator,
    name: asking.agent,
    tools: roster,
    skills: [],
    maxTurns: MAX_TURNS,
    budget: undefined,
  };
  const isUsable = ({ status, startedAt }: Attempt) =>
    since === undefined ? status === 'running' : startedAt >= since && (status === 'running' || status === 'complete');
  const isMine = (other: Attempt) =>
    other.role === role && other.subTask === subTask && other.agent === agent.name && isUsable(other);
  const attempt =
    [...state.attempts.values()].find(isMine) ?? beginAttempt(session, { agent: agent.name, role, subTask, model });
  const origin = originOf(attempt);
  const layer = staging.layer(origin, { from: asking.viewOf });
  const end = (status: 'complete' | 'failed' | 'stopped', cause?: string) => {
    if (attempt.status !== 'running') return;
    const evidence = gatherEvidence(state, attempt.id, asking.viewOf ? [] : layer.changes(), {
      success: false,
      writer: false,
    });
    journal.emit({ kind: 'attemptEnded', status, cause, evidence, ...origin });
  };

  try {
    const tool = defineTool({ ...answer, effect: 'finish', title: () => answer.name, run: async () => 'Recorded.' });
    const conversation = await openConversation(session, { attempt, agent, layer, signal, system, roleTools: [tool] });
    if (conversation.isNew)
      conversation.tell('Question', [text(await asking.question(conversation.gate.contextFor('Read', '')))]);
    const last = await conversation.runToFinish(answer.name);
    if (last.kind === 'text') throw new Error(`The model ended without calling ${answer.name}.`);
    await asking.use(answer.input.parse(last.call.input), attempt, layer);
    end('complete');
  } catch (error) {
    if (!(error instanceof Paused)) end(error instanceof Stopped ? 'stopped' : 'failed', messageOf(error));
    throw error;
  }
}
