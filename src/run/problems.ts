import { plural } from '../protocol/format';
import type { Problem } from '../roster/definitions';
import { workspacePath, type Workspace } from '../staging/workspace';

const SHOWN = 5;

export const describeProblem = (workspace: Workspace, { file, line, message }: Problem): string =>
  `${workspacePath(workspace, file) ?? file}:${line}: ${message}`;

/** A run names the agents that it must do without. A large roster has hundreds of lesser warnings, which it only counts. */
export function noticesFor(workspace: Workspace, loading: Problem[], fleet: Problem[]): string[] {
  const shown = [...fleet, ...loading.filter(({ severity }) => severity === 'error')].slice(0, SHOWN);
  const rest = loading.length + fleet.length - shown.length;
  const count = `The agent definitions have ${plural(rest, shown.length ? 'more warning' : 'warning')}. The Agents view and "baton agents" list them.`;
  return [...shown.map((problem) => describeProblem(workspace, problem)), ...(rest ? [count] : [])];
}
