/** A panel is a plan that the engine writes: members who answer alone, an optional debate, and a resolver. */
import type { Report, SubTaskSpec } from '../protocol/plan';
import { hasEnded, hasSucceeded } from '../protocol/select';
import type { RunState, SubTask } from '../protocol/state';
import type { Agent } from '../roster/definitions';
import { originOf } from './attempt';
import { passGates } from './evaluators';
import { childrenOf, messagesFor } from './family';
import { conflictGaps } from './merging';
import { acceptPlan, openPlan } from './planning';
import { describeResults } from './describe-results';
import type { Session } from './session';
import type { Job } from './specialist';

const DEBATE =
  'The other members of your panel have answered the same question. Weigh their answers. Keep yours or change it, edits included, and report again with your reasons.';
const RESOLVE =
  'A panel answered the question below independently. Report the best answer as your summary. Name in chosen the one member whose edits should merge, ' +
  'and list in dissent every point on which the members still disagree.';

function seatsOf(
  subTask: SubTask,
  { members, resolver, debate }: NonNullable<Agent['panel']>,
  question: string,
): SubTaskSpec[] {
  const { id: parent, files, input, model, effort, resultSchema, verifies } = subTask;
  const round = subTask.attempts.length > 1 ? `-try${subTask.attempts.length}` : '';
  const common = { parent, files, input, model, effort, candidate: true, onFailure: 'optional' as const };
  const answers = members.map((specialist, seat) => ({
    ...common,
    id: `${parent}/${specialist}-${seat + 1}${round}`,
    specialist,
    description: question,
    dependencies: subTask.dependencies,
    verifies,
  }));
  const ids = answers.map(({ id }) => id);
  const replies = debate
    ? answers.map(({ id, specialist }) => ({
        ...common,
        id: `${id}-debate`,
        specialist,
        description: `${DEBATE}\n\nThe question was: ${question}`,
        dependencies: ids,
        continues: id,
      }))
    : [];
  const finalists = (debate ? replies : answers).map(({ id }) => id);
  const verdict = {
    ...common,
    id: `${parent}/resolver${round}`,
    specialist: resolver,
    description: `${RESOLVE}\n\n${question}`,
    dependencies: finalists,
    resultSchema,
    resolves: true,
  };
  return [...answers, ...replies, verdict];
}

/** The plan of this attempt, or of the one that a stop cut short: its members' answers are paid for. */
function sittingOf(state: RunState, { subTask, attempt }: Job): string | undefined {
  const latest = [...state.plans.values()].findLast((plan) => subTask.attempts.includes(plan.attempt ?? ''));
  const wasStopped = state.attempts.get(subTask.attempts.at(-2) ?? '')?.status === 'stopped';
  const resumes = wasStopped && subTask.reopened?.keepHistory && !messagesFor(state, subTask.id).length;
  return latest?.attempt === attempt.id || (resumes && latest?.state === 'accepted') ? latest.id : undefined;
}

export async function runPanel(session: Session, job: Job, panel: NonNullable<Agent['panel']>): Promise<Report> {
  const { journal, state, control, crew, staging } = session;
  const { subTask, attempt, agent, signal } = job;
  const origin = originOf(attempt);
  const plan = sittingOf(state, job) ?? openPlan(session, origin);
  if (state.plans.get(plan)?.state === 'streaming') {
    const messages = messagesFor(state, subTask.id);
    for (const { id, input } of messages)
      journal.emit({ kind: 'prompted', blocks: [{ type: 'text', text: input.text }], delivers: id, ...origin });
    const question = [
      subTask.description,
      agent.prompt,
      subTask.reopened?.reason,
      ...messages.map(({ input }) => input.text),
    ]
      .filter(Boolean)
      .join('\n\n');
    for (const spec of seatsOf(subTask, panel, question))
      journal.emit({ kind: 'subTaskAdded', plan, spec, subTask: spec.id });
    acceptPlan(session, plan);
  }

  journal.emit({ kind: 'acting', action: 'Waiting for its members', ...origin });
  const seats = () => childrenOf(state, subTask.id).filter((seat) => seat.plan === plan);
  await crew.standBy(
    attempt.id,
    control.until(() => seats().every(hasEnded), signal),
  );
  journal.emit({ kind: 'resultsDelivered', subTasks: seats().map(({ id }) => id) });

  const resolver = seats().find(({ resolves }) => resolves);
  const members = seats().filter(({ resolves }) => !resolves);
  if (!resolver?.report || !hasSucceeded(resolver) || !members.some(hasSucceeded))
    throw new Error(
      `The panel reached no answer.\n${describeResults(
        state,
        seats().filter((seat) => !hasSucceeded(seat)),
      )}`,
    );
  const chosen = state.subTasks.get(resolver.report.chosen ?? '');
  if (chosen && !hasSucceeded(chosen))
    throw new Error(`The resolver chose ${chosen.id}, which did not finish its work.`);
  if (!(await passGates(session, { subTask, attempt, report: resolver.report }, signal, { sendBack: false })))
    return resolver.report;
  const winner = state.attempts.get(chosen?.attempts.at(-1) ?? '');
  if (winner) await staging.merge(originOf(winner), { final: true });
  if (winner) await session.shell.settle(winner.id, 'merged');
  const absent = members
    .filter((member) => !hasSucceeded(member))
    .map(({ id, cause }) => `${id} gave no answer. ${cause ?? ''}`.trim());
  const conflicts = winner ? conflictGaps(session, winner) : [];
  const gaps = [...(resolver.report.gaps ?? []), ...absent, ...conflicts];
  return {
    ...resolver.report,
    ...(conflicts.length > 0 && { status: 'partial' }),
    gaps: gaps.length ? gaps : undefined,
  };
}
