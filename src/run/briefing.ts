/** The first thing that a specialist is told. It never holds the coordinator's conversation or a sibling's. */
import { transcriptOf } from '../agent/history';
import { text, type InputBlock } from '../protocol/conversation';
import { clip } from '../protocol/format';
import { indexById, leadAttempts, plannedSubTasks } from '../protocol/select';
import type { Attempt, RunState, SubTask } from '../protocol/state';
import type { Agent } from '../roster/definitions';
import type { ToolContext } from '../tools/tool';
import { attachFiles } from './attachments';
import { ancestorsOf } from './family';
import { describeResults } from './describe-results';
import type { Session } from './session';

const DIFF_CHARS = 60_000;
const MISSING_WORK = 'Some of that work is missing. Do what you can without it, and name the gap in your report.';

const saidByUser = (state: RunState, attempts: string[]): string =>
  attempts
    .flatMap((id) => transcriptOf(state, id).entries)
    .flatMap((entry) => (entry.kind === 'input' && entry.user ? entry.user.text : []))
    .join('\n\n');

/** Everything that the user said to the lead, word for word. */
const requestOf = (state: RunState): string =>
  saidByUser(
    state,
    leadAttempts(state).map(({ id }) => id),
  ) || state.task;

/** The contexts of its plan and of the plans above it, so that the user's constraints reach every depth. */
export function contextOf(state: RunState, subTask: SubTask): string {
  const contexts = [subTask, ...ancestorsOf(state, subTask)].map(({ plan }) => state.plans.get(plan)?.context?.trim());
  return contexts.filter(Boolean).toReversed().join('\n');
}

export function dependenciesOf(state: RunState, { dependencies }: SubTask): SubTask[] {
  const index = dependencies.length ? indexById(plannedSubTasks(state)) : undefined;
  return dependencies.flatMap((id) => index?.get(id) ?? []);
}

export async function diffOf(
  { staging }: Session,
  subTask: SubTask,
  mayShow: (path: string) => boolean,
  length = DIFF_CHARS,
): Promise<string> {
  const { attempts, subTasks } = staging.journal.state;
  const author = (!subTask.resolves && subTasks.get(subTask.report?.chosen ?? '')) || subTask;
  const kept = author.attempts.filter(
    (id, index) =>
      index === author.attempts.length - 1 || ['complete', 'partial'].includes(attempts.get(id)?.status ?? ''),
  );
  const patches = await Promise.all(kept.map((attempt) => staging.patchOf(attempt, mayShow)));
  return `<diff of=${JSON.stringify(subTask.id)}>\n${clip(patches.join(''), length) || 'It changed nothing.'}\n</diff>`;
}

/** The assignment in words, without attached files. */
export async function assignmentOf(
  session: Session,
  subTask: SubTask,
  agent: Agent,
  previous: Attempt | undefined,
  mayShow: (path: string) => boolean,
): Promise<string> {
  const { state, staging } = session;
  const { description, writes = agent.writes, input, reopened, verifies, continues } = subTask;
  const rejected = subTask.attempts.length > 1 && staging.rejected(subTask.id, previous?.startedAt);
  if (previous && previous.subTask === subTask.id)
    return [
      reopened?.reason || 'Carry on with your assignment.',
      rejected,
      'Files may have changed since you last read them.',
    ]
      .filter(Boolean)
      .join('\n\n');

  const dependencies = dependenciesOf(state, subTask).filter(
    ({ id, skippedBy }) => id !== continues && skippedBy !== 'route',
  );
  // The edits of a panel's members are in nobody else's view, and a verifier needs to know which edits are the claim.
  const shown = dependencies.filter(({ candidate }) => candidate || verifies !== undefined);
  const diffs = await Promise.all(shown.map((other) => diffOf(session, other, mayShow, DIFF_CHARS / shown.length)));
  const said = saidByUser(state, subTask.attempts);
  const sections = [
    description,
    writes && !agent.panel && `You may change only: ${writes.join(', ') || 'nothing'}`,
    input !== undefined && `<input>\n${JSON.stringify(input)}\n</input>`,
    agent.seesRequest && `<user_request>\n${requestOf(state)}\n</user_request>`,
    dependencies.length > 0 && `<earlier_work>\n${describeResults(state, dependencies)}\n</earlier_work>`,
    dependencies.some(({ status }) => status !== 'complete') && MISSING_WORK,
    ...diffs,
    verifies !== undefined &&
      'Check each claim against its diff and the code. Report each fault as a finding at its line.',
    reopened?.reason && `An earlier attempt did not settle this: ${reopened.reason}`,
    said && `The user told an earlier attempt: ${said}`,
    rejected,
  ];
  return sections.filter(Boolean).join('\n\n');
}

export async function briefing(
  session: Session,
  subTask: SubTask,
  agent: Agent,
  previous: Attempt | undefined,
  context: ToolContext,
): Promise<InputBlock[]> {
  const assignment = await assignmentOf(session, subTask, agent, previous, context.mayShow);
  return [text(assignment), ...(previous ? [] : await attachFiles(subTask.files, context))];
}
