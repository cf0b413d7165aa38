/** What a planner is told when it has waited for its sub-tasks. */
import type { Origin } from '../protocol/events';
import { pendingChanges } from '../protocol/review';
import { activityOf, hasEnded, hasFailed, indexById } from '../protocol/select';
import type { RunState, SubTask } from '../protocol/state';
import { finishChores } from './chores';
import { childrenOf, messagesFor, undelivered } from './family';
import { criticalFailure } from './planning';
import { describeResults } from './describe-results';
import type { Session } from './session';

/** A planner is woken before its sub-tasks have ended by a message, or by a specialist that needs something of it. */
export const isWanted = (state: RunState, planner: string | undefined): boolean =>
  messagesFor(state, planner).length > 0 ||
  undelivered(state, planner, (subTask) => !!subTask.report?.needs && hasFailed(subTask)).length > 0;

/** Runs the checks if there are staged changes that they have not seen, and gives their results in words. */
export async function runChecks({ state, checks }: Session, signal: AbortSignal): Promise<string> {
  const seen =
    state.checks.size > 0 &&
    [...state.checks.values()].every(
      ({ view, status, excerpt }) =>
        view === state.review.fingerprint && status !== 'running' && excerpt !== 'It was stopped.',
    );
  if (seen || !pendingChanges(state.review).length || criticalFailure(state)) return '';
  return (await checks.run('proposal', signal)).text;
}

function advice(state: RunState, ended: SubTask[]): string | undefined {
  if (criticalFailure(state))
    return 'A critical sub-task failed, so the run has failed and no further plan may run. Give your answer.';
  const failed = ended.filter(hasFailed);
  const lines = [
    failed.some(({ report }) => !report?.needs) &&
      'A failure stands unless you retry it with Control, or plan it again with the same id or with `replaces`. Its dependents then go on.',
    failed.some(({ report }) => report?.needs) &&
      "Control's retry can grant paths or reassign. Approvals and other tools are the user's to give: name them in your answer.",
  ];
  return lines.filter(Boolean).join('\n');
}

/** The text, and a call to make once the planner is sure to get it. `again` are results to repeat even if delivered. */
export async function debrief(session: Session, planner: string | undefined, again: SubTask[], signal: AbortSignal) {
  const { state, journal } = session;
  const isIdle = () => childrenOf(state, planner).every(hasEnded);
  if (isIdle()) await finishChores(session, signal);
  const checked = planner === undefined && isIdle() ? await runChecks(session, signal) : '';

  const ended = [...new Set([...again.filter(hasEnded), ...undelivered(state, planner)])];
  const children = childrenOf(state, planner);
  const index = indexById(children);
  const open = children
    .filter((subTask) => !hasEnded(subTask))
    .map((subTask) => `${subTask.id} (${activityOf(state, subTask, index)})`);
  const results = describeResults(state, ended);
  const sections = [
    results,
    results.includes(' characters cut]') && 'Control with action "read" gives a report whole.',
    checked,
    advice(state, ended),
    open.length > 0 &&
      `Still at work: ${open.slice(0, 30).join(', ')}${open.length > 30 ? ', …' : ''}. Wait with Control${planner === undefined ? ', or end your turn: you will be told when they end' : ''}.`,
  ];
  return {
    text: sections.filter(Boolean).join('\n\n') || 'Nothing is at work, and you have every result.',
    markDelivered: () =>
      ended.length && journal.emit({ kind: 'resultsDelivered', subTasks: ended.map(({ id }) => id) }),
  };
}

/** Waits for `awaited` without holding a slot, then gives the planner its results and a view of the merged work. */
export async function awaitResults(
  session: Session,
  origin: Origin,
  members: () => SubTask[],
  { signal, waitsFor = () => true }: { signal: AbortSignal; waitsFor?: (subTask: SubTask) => boolean },
): Promise<string> {
  const { state, control, crew, staging } = session;
  const settled = () =>
    members().every((subTask) => hasEnded(subTask) || !waitsFor(subTask)) || isWanted(state, origin.subTask);
  session.journal.emit({ kind: 'acting', action: 'Waiting for sub-tasks', ...origin });
  await crew.standBy(origin.attempt ?? '', control.until(settled, signal));
  const { text, markDelivered } = await debrief(session, origin.subTask, members(), signal);
  signal.throwIfAborted();
  staging.catchUp(origin);
  markDelivered();
  return text;
}
