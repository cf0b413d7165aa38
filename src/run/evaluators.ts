import { Interruption, unlessAborted } from '../agent/interruption';
import type { Verdict } from '../protocol/evidence';
import { clip, messageOf } from '../protocol/format';
import { hasSucceeded, latestAttempt } from '../protocol/select';
import type { SubTask } from '../protocol/state';
import type { Evaluator as DefinedEvaluator } from '../roster/definitions';
import type { AddedEvaluator, Judgement } from './additions';
import { countRefusals, originOf } from './attempt';
import { startChore } from './chores';
import { authorOf } from './family';
import { judge, type Case } from './judge';
import type { Session } from './session';
import { runWorkspaceCommand } from './workspace-command';

const COMMAND_TIMEOUT_MS = 600_000;
const SENT_BACK = 'Your work was sent back.';
const SEND_BACKS = 2;

type Evaluator = DefinedEvaluator | AddedEvaluator;

export function evaluatorsOf({ definitions, addedEvaluators }: Session, agent: string): Evaluator[] {
  const own = definitions.agents.find(({ name }) => name === agent)?.evaluators ?? [];
  return [
    ...definitions.evaluators.filter(({ name, allAgents }) => allAgents || own.includes(name)),
    ...addedEvaluators.filter(({ agents }) => agents?.includes(agent) ?? true),
  ];
}

/** Journals a verdict, and says whether it is a real one: an evaluator that cannot run has not passed. */
async function evaluate(session: Session, evaluator: Evaluator, work: Case, signal: AbortSignal): Promise<boolean> {
  const origin = originOf(work.attempt);
  const author = authorOf(session.state, work.attempt, work.report);
  const view = session.staging.layer(originOf(author));
  const facts = {
    agent: work.attempt.agent,
    description: work.subTask.description,
    report: work.report,
    files: view.changes(),
  };
  const record = (judgement: Judgement) =>
    session.journal.emit({
      kind: 'evaluated',
      verdict: { evaluator: evaluator.name, view: view.fingerprint(), ...judgement },
      ...origin,
    });

  async function runCommand({ command, source }: Extract<Evaluator, { command: string }>): Promise<void> {
    const entry = { name: `the evaluator "${evaluator.name}"`, command, source };
    const on = {
      view,
      inherit: { attempt: author.id },
      timeoutMs: COMMAND_TIMEOUT_MS,
      signal,
      input: `${JSON.stringify({ run: session.state.id, ...origin, ...facts })}\n`,
    };
    const { exitCode, output, stopped } = await runWorkspaceCommand(session.commands, entry, on);
    record({
      passed: exitCode === 0,
      feedback: stopped ? `It was ended because ${stopped}.` : clip(output.trim(), 4000) || `Exit code ${exitCode}.`,
    });
  }

  try {
    if ('command' in evaluator) await runCommand(evaluator);
    else if ('rubric' in evaluator) await judge(session, evaluator, work, signal, record);
    else {
      const patch = await session.staging.patchOf(author.id);
      record(await unlessAborted(Promise.resolve(evaluator.evaluate({ ...facts, patch, signal })), signal));
    }
    return true;
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof Interruption) throw error;
    record({ passed: false, feedback: `It could not run: ${messageOf(error)}` });
    return false;
  }
}

const gatesOf = (session: Session, agent: string) => evaluatorsOf(session, agent).filter(({ when }) => when === 'gate');

export function failedGates(session: Session, subTask: SubTask, agent: string): Verdict[] {
  const gates = gatesOf(session, agent);
  return subTask.verdicts.filter(({ evaluator, passed }) => !passed && gates.some(({ name }) => name === evaluator));
}

/** Says whether the work may merge, or throws the feedback while the agent may still try again. */
export async function passGates(
  session: Session,
  work: Case,
  signal: AbortSignal,
  { sendBack = true } = {},
): Promise<boolean> {
  const { subTask, attempt } = work;
  const ran = await Promise.all(gatesOf(session, attempt.agent).map((gate) => evaluate(session, gate, work, signal)));
  const feedback = failedGates(session, subTask, attempt.agent).map(
    (verdict) => `${verdict.evaluator}: ${verdict.feedback}`,
  );
  if (
    sendBack &&
    feedback.length &&
    !ran.includes(false) &&
    countRefusals(session.state, attempt.id, SENT_BACK) < SEND_BACKS
  )
    throw new Error(`${SENT_BACK} Mend it and report again.\n${feedback.join('\n')}`);
  return !feedback.length;
}

function caseOf({ state }: Session, subTask: SubTask): Case | undefined {
  const attempt = latestAttempt(state, subTask);
  return attempt?.report && { subTask, attempt, report: attempt.report };
}

/** Starts the evaluators that follow a sub-task and have not given their verdict yet. */
export function evaluateAfterwards(session: Session, subTask: SubTask): void {
  const work = hasSucceeded(subTask) ? caseOf(session, subTask) : undefined;
  if (!work) return;
  for (const evaluator of evaluatorsOf(session, work.attempt.agent)) {
    if (
      (evaluator.when ?? 'after') === 'after' &&
      !subTask.verdicts.some((verdict) => verdict.evaluator === evaluator.name)
    )
      startChore(
        session,
        `The evaluator ${evaluator.name}`,
        evaluate(session, evaluator, work, session.control.stopped),
      );
  }
}

export async function evaluateOnRequest(
  session: Session,
  subTask: SubTask,
  wanted?: string | AddedEvaluator,
): Promise<void> {
  const work = caseOf(session, subTask);
  if (!work) throw new Error(`${subTask.id} has no report to evaluate yet.`);
  const { agent } = work.attempt;
  const named = [...session.definitions.evaluators, ...session.addedEvaluators].filter(({ name }) => name === wanted);
  const chosen = wanted === undefined ? evaluatorsOf(session, agent) : typeof wanted === 'string' ? named : [wanted];
  const missing = typeof wanted === 'string' ? `"${wanted}"` : `for ${agent}`;
  if (!chosen.length)
    throw new Error(
      `This run has no evaluator ${missing}. Declare one under evaluators in .baton/agents.yaml, and start a new run.`,
    );
  const asked = { ...work, askedAt: Date.now() };
  await Promise.all(chosen.map((evaluator) => evaluate(session, evaluator, asked, session.control.stopped)));
}
