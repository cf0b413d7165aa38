/** The words and statuses that several parts of the panel show for a sub-task. */
import { headline } from '../../src/protocol/format';
import type { Route, RouteCase } from '../../src/protocol/plan';
import { activityOf, hasEnded, latestAttempt } from '../../src/protocol/select';
import type { RunState, SubTask } from '../../src/protocol/state';

const MARKDOWN_MARKS = /^#+ |`|\*\*(\w[^*]*)\*\*/g;

export const leadName = (run: RunState): string =>
  [...run.attempts.values()].findLast(({ role }) => role === 'lead')?.agent ?? run.settings.agent ?? 'coordinator';

/** What it is doing or, once it has ended well, what it reported. */
export function activityLine(run: RunState, subTask: SubTask, index: Map<string, SubTask[]>): string {
  const summary = hasEnded(subTask) && !subTask.cause && subTask.report?.summary;
  return summary
    ? headline(summary, 160).replace(MARKDOWN_MARKS, '$1')
    : headline(activityOf(run, subTask, index), 160);
}

/** Why its report needs a second look. */
export function concernsOf(run: RunState, subTask: SubTask): string[] {
  if (!hasEnded(subTask)) return [];
  const failed = subTask.verdicts.filter(({ passed }) => !passed).map(({ evaluator }) => `Failed ${evaluator}.`);
  const dissent = subTask.report?.dissent?.length ? ['The panel did not agree.'] : [];
  return [...(latestAttempt(run, subTask)?.evidence?.doubts ?? []), ...failed, ...dissent];
}

function conditionOf({ status, field, equals, contains }: RouteCase): string {
  const parts = [status, field && `${field} = ${JSON.stringify(equals)}`, contains && `says “${contains}”`];
  return parts.filter(Boolean).join(' and ') || 'always';
}

export interface Branch {
  text: string;
  /** Absent until the route is decided. */
  taken?: boolean;
}

/** A route's cases, and last its fallback. */
export function branchesOf({ specialist, routed }: SubTask, route: Route): Branch[] {
  const cases = route.cases.map((branch, index) => ({
    text: `${conditionOf(branch)} → ${branch.skip ? 'skip' : (branch.specialist ?? 'another brief')}`,
    taken: routed && routed.choice === index,
  }));
  // Once a case is taken, the sub-task's specialist is that case's.
  const fallback = routed && routed.choice !== null ? 'as planned' : specialist;
  return [...cases, { text: `otherwise → ${fallback}`, taken: routed && routed.choice === null }];
}
