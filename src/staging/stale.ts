import { latestAttempt, plannedSubTasks } from '../protocol/select';
import type { RunState, SubTask } from '../protocol/state';
import type { ReviewFile } from './review-model';

/** The finished sub-tasks that built on work which the user then rejected, each with the sub-tasks whose work that was. */
export function staleSubTasks(state: RunState, files: Iterable<ReviewFile>): Map<string, string[]> {
  const { rejections, layers } = state.review;
  const stale = new Map<string, string[]>();
  if (!rejections.size) return stale;
  const sources = new Map<string, { at: number; paths: Set<string> }>();
  for (const { subTasks, path, at } of rejections.values())
    for (const id of subTasks) {
      const source = sources.get(id) ?? { at, paths: new Set<string>() };
      sources.set(id, { at: Math.max(at, source.at), paths: source.paths.add(path) });
    }
  const kept = [...files].flatMap(({ hunks }) => hunks.filter(({ decision }) => decision !== 'rejected'));
  const standing = new Set(kept.flatMap(({ authors }) => authors.map(({ subTask }) => subTask)));
  const subTasks = plannedSubTasks(state);
  const dependents = dependentsOf(subTasks);

  for (const [id, { at, paths }] of sources) {
    const endedAt = state.subTasks.get(id)?.endedAt ?? Infinity;
    const editedOnTop = subTasks.filter((other) => {
      const attempt = latestAttempt(state, other);
      const layer = attempt && attempt.startedAt >= endedAt ? layers.get(attempt.id) : undefined;
      return [...(layer?.files ?? [])].some(([path, file]) => paths.has(path) && file.start !== file.base);
    });
    const reached = new Set([...dependents(id), ...editedOnTop]);
    for (const subTask of reached) {
      for (const next of dependents(subTask.id)) reached.add(next);
      const ranOnIt = (latestAttempt(state, subTask)?.startedAt ?? Infinity) <= at;
      const isAllRejected = sources.has(subTask.id) && !standing.has(subTask.id);
      if (
        subTask.id !== id &&
        ranOnIt &&
        !isAllRejected &&
        (subTask.status === 'complete' || subTask.status === 'partial')
      )
        stale.set(subTask.id, [...(stale.get(subTask.id) ?? []), id]);
    }
  }
  return stale;
}

/** Depending on a group or a parent is depending on each of its members. */
function dependentsOf(subTasks: SubTask[]): (id: string) => SubTask[] {
  const byId = new Map(subTasks.map((subTask) => [subTask.id, subTask]));
  const direct = new Map<string | undefined, SubTask[]>();
  for (const subTask of subTasks)
    for (const id of subTask.dependencies) direct.set(id, [...(direct.get(id) ?? []), subTask]);
  const of = (id: string): SubTask[] => {
    const { group, parent } = byId.get(id) ?? {};
    return [...(direct.get(id) ?? []), ...(direct.get(group) ?? []), ...(parent === undefined ? [] : of(parent))];
  };
  return of;
}
