/** A model that judges an attempt by a rubric. It sees the brief, the claim and the facts, but not the author's reasoning. */
import * as z from 'zod';
import { callsIn, chainOf, transcriptOf } from '../agent/history';
import { Interruption } from '../agent/interruption';
import { text, textOf } from '../protocol/conversation';
import type { Verdict } from '../protocol/evidence';
import { clip, messageOf } from '../protocol/format';
import type { Report } from '../protocol/plan';
import type { Attempt, RunState, SubTask } from '../protocol/state';
import type { Agent, Evaluator } from '../roster/definitions';
import { defineTool } from '../tools/tool';
import { beginAttempt, openConversation, originOf } from './attempt';
import { contextOf, diffOf } from './briefing';
import { noEvidence } from './evidence';
import { modelFor } from './planning';
import { JUDGE } from './prompts';
import type { Session } from './session';

export interface Case {
  subTask: SubTask;
  attempt: Attempt;
  report: Report;
}

const MAX_TURNS = 8;
const TOOL_LOG_CHARS = 40_000;

const verdictSchema = (criteria: string[]) =>
  z.object({
    feedback: z.string().describe('Your reasons, and what to change'),
    intent_met: z.boolean().describe('The work does what the brief and the rubric ask'),
    grounded: z.boolean().describe('The tool results and the diff bear out every claim'),
    ...(criteria.length > 0 && {
      scores: z
        .object(Object.fromEntries(criteria.map((name) => [name, z.number().min(0).max(1)])))
        .describe('From 0 to 1'),
    }),
  });

function toolLog(state: RunState, attempt: string): string {
  const lines = chainOf(state, attempt).flatMap(({ id }) => {
    const { entries, calls } = transcriptOf(state, id);
    return entries
      .flatMap((entry) => (entry.kind === 'reply' ? callsIn(entry.blocks) : []))
      .flatMap((call) => {
        const { title, result } = calls.get(call.id) ?? {};
        return result && call.name !== 'Report' ? `> ${title || call.name}\n${clip(textOf(result.content), 2000)}` : [];
      });
  });
  return clip(lines.join('\n'), TOOL_LOG_CHARS) || 'It called no tool.';
}

export async function judge(
  session: Session,
  evaluator: Extract<Evaluator, { rubric: string }>,
  { subTask, attempt: judged, report }: Case,
  signal: AbortSignal,
): Promise<Omit<Verdict, 'evaluator' | 'view'>> {
  const { state, journal, staging, definitions } = session;
  const { name, rubric, thresholds } = evaluator;
  const agent: Agent = {
    ...definitions.coordinator,
    name,
    tools: ['Read', 'Glob', 'Grep'],
    skills: [],
    maxTurns: MAX_TURNS,
    budget: undefined,
    model: evaluator.model,
  };
  const interrupted = [...state.attempts.values()].find(
    (open) => open.role === 'judge' && open.status === 'running' && open.subTask === subTask.id && open.agent === name,
  );
  const attempt =
    interrupted ??
    beginAttempt(session, { agent: name, role: 'judge', subTask: subTask.id, model: modelFor(session, agent) });
  const origin = originOf(attempt);
  const input = verdictSchema(Object.keys(thresholds));
  const verdictTool = defineTool({
    name: 'Verdict',
    description: 'Gives your verdict, and ends your work.',
    input,
    effect: 'finish',
    title: () => 'Verdict',
    run: async () => 'Recorded.',
  });

  try {
    const layer = staging.layer(origin, { from: judged.id });
    const conversation = await openConversation(session, {
      attempt,
      agent,
      layer,
      signal,
      system: JUDGE,
      roleTools: [verdictTool],
    });
    if (conversation.isNew) {
      const parts = {
        rubric,
        brief: `${contextOf(state, subTask)}\n${subTask.description}`.trim(),
        report: JSON.stringify(report),
        tool_results: toolLog(state, judged.id),
      };
      const diff = await diffOf(session, subTask, conversation.gate.contextFor('Read', '').mayShow);
      conversation.tell('Case', [
        text([...Object.entries(parts).map(([tag, body]) => `<${tag}>\n${body}\n</${tag}>`), diff].join('\n\n')),
      ]);
    }
    const end = await conversation.runToFinish('Verdict');
    if (end.kind === 'text') throw new Error('The judge gave no verdict.');
    const { feedback, intent_met, grounded, scores } = input.parse(end.call.input) as z.infer<typeof input> & {
      scores?: Record<string, number>;
    };
    const faults = [
      !intent_met && 'The intent is not met.',
      !grounded && 'The report is not grounded in tool results.',
      ...Object.entries(thresholds).map(
        ([criterion, least]) =>
          (scores?.[criterion] ?? 0) < least && `${criterion} scored ${scores?.[criterion]}, under ${least}.`,
      ),
    ].filter(Boolean);
    journal.emit({ kind: 'attemptEnded', status: 'complete', evidence: noEvidence(), ...origin });
    return { passed: !faults.length, feedback: [...faults, feedback].join(' '), scores };
  } catch (error) {
    if (!(error instanceof Interruption))
      journal.emit({
        kind: 'attemptEnded',
        status: 'failed',
        cause: messageOf(error),
        evidence: noEvidence(),
        ...origin,
      });
    throw error;
  }
}
