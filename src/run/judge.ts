/** A model that judges an attempt by a rubric. It sees the brief, the claim and the facts, but not the author's reasoning. */
import * as z from 'zod';
import { callsIn, chainOf, transcriptOf } from '../agent/history';
import { textOf } from '../protocol/conversation';
import { clip } from '../protocol/format';
import type { Report } from '../protocol/plan';
import type { Attempt, RunState, SubTask } from '../protocol/state';
import type { AddedEvaluator, Judgement } from './additions';
import { contextOf, diffOf } from './briefing';
import { consult, tagged } from './consult';
import { authorOf } from './family';
import { JUDGE } from './prompts';
import type { Session } from './session';
import { modelFor } from './staffing';

export interface Case {
  subTask: SubTask;
  attempt: Attempt;
  report: Report;
  /** When the verdict was asked for, if that was not by the report itself. */
  askedAt?: number;
}

const TOOL_LOG_CHARS = 40_000;

const reasons = z.object({
  feedback: z.string().describe('Your reasons, and what to change'),
  intent_met: z.boolean().describe('The work does what the brief and the rubric ask'),
  grounded: z.boolean().describe('The tool results and the diff bear out every claim'),
});

type Answer = z.infer<typeof reasons> & { scores?: Record<string, number> };

function answerSchema(criteria: string[]): z.ZodType<Answer> {
  const scores = z.object(Object.fromEntries(criteria.map((name) => [name, z.number().min(0).max(1)])));
  return criteria.length ? reasons.extend({ scores: scores.describe('From 0 to 1') }) : reasons;
}

/** The engine, not the judge, decides what passes. */
function weigh({ feedback, intent_met, grounded, scores }: Answer, thresholds: Record<string, number>): Judgement {
  const faults = [
    !intent_met && 'The intent is not met.',
    !grounded && 'The report is not grounded in tool results.',
    ...Object.entries(thresholds).map(
      ([name, least]) => (scores?.[name] ?? 0) < least && `${name} scored ${scores?.[name]}, under ${least}.`,
    ),
  ].filter(Boolean);
  return { passed: !faults.length, feedback: [...faults, feedback].join(' '), scores };
}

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

export function judge(
  session: Session,
  { name, rubric, thresholds = {}, model }: Extract<AddedEvaluator, { rubric: string }>,
  { subTask, attempt, report, askedAt }: Case,
  signal: AbortSignal,
  record: (judgement: Judgement) => void,
): Promise<void> {
  const { state } = session;
  const lastReply = transcriptOf(state, attempt.id).entries.findLast(({ kind }) => kind === 'reply');
  const author = authorOf(state, attempt, report);
  const brief = `${contextOf(state, subTask)}\n${subTask.description}`.trim();
  const facts = { rubric, brief, report: JSON.stringify(report), tool_results: toolLog(state, author.id) };
  return consult(
    session,
    {
      role: 'judge',
      agent: name,
      subTask: subTask.id,
      model: modelFor(session, { model }),
      system: JUDGE,
      roster: ['Read', 'Glob', 'Grep'],
      viewOf: author.id,
      since: askedAt ?? lastReply?.at ?? Date.now(),
      question: async ({ mayShow }) =>
        `${tagged(facts)}\n\n${await diffOf(session, state.subTasks.get(author.subTask ?? '') ?? subTask, mayShow)}`,
      answer: {
        name: 'Verdict',
        description: 'Gives your verdict, and ends your work.',
        input: answerSchema(Object.keys(thresholds)),
      },
      use: (answer) => record(weigh(answer, thresholds)),
    },
    signal,
  );
}
