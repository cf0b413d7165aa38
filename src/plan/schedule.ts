/** Decides what happens next to waiting sub-tasks. It is pure: the engine carries the steps out, and asks again. */
import { hasEnded } from '../protocol/select';
import type { SubTask } from '../protocol/state';
import { overlap } from './ownership';
import { holdsBack } from './policy';

export type Step = { subTask: SubTask } & (
  | { kind: 'start' }
  | { kind: 'queue'; cause: string }
  | { kind: 'skip'; culprit: SubTask }
  /** Its route or its list of items can now be worked out. */
  | { kind: 'resolve' }
);

export interface Board {
  subTasks: readonly SubTask[];
  freeSlots: number;
  /** False while its plan is held for approval. */
  released(subTask: SubTask): boolean;
}

/** The sub-tasks in order of the longest chain that waits on each. */
function longestFirst(ready: SubTask[], waiting: readonly SubTask[]): SubTask[] {
  const dependents = new Map<string, SubTask[]>();
  for (const subTask of waiting) {
    for (const id of subTask.dependencies) if (!dependents.get(id)?.push(subTask)) dependents.set(id, [subTask]);
  }
  if (!dependents.size) return ready;
  const lengths = new Map<string, number>();
  function behind(id: string): number {
    const next = dependents.get(id);
    if (!next) return 0;
    // It is set first, so that a cycle in a plan that still streams in ends.
    if (!lengths.has(id)) lengths.set(id, 0).set(id, 1 + Math.max(...next.map(lengthOf)));
    return lengths.get(id) ?? 0;
  }
  const lengthOf = ({ id, group = id }: SubTask): number => Math.max(behind(id), behind(group));
  return ready
    .map((subTask) => ({ subTask, length: lengthOf(subTask) }))
    .toSorted((a, b) => b.length - a.length)
    .map(({ subTask }) => subTask);
}

/** How far each id that something waits for has got. An id that is missing has not streamed in yet. */
function standings(subTasks: readonly SubTask[], waiting: readonly SubTask[]) {
  const wanted = new Set<string>();
  for (const { dependencies } of waiting) for (const id of dependencies) wanted.add(id);
  const found = new Map<string, { done: boolean; culprit?: SubTask }>();
  function count(id: string | undefined, member: SubTask): void {
    if (id === undefined || !wanted.has(id)) return;
    const { done = true, culprit } = found.get(id) ?? {};
    found.set(id, { done: done && hasEnded(member), culprit: culprit ?? (holdsBack(member) ? member : undefined) });
  }
  for (const subTask of wanted.size ? subTasks : []) {
    count(subTask.id, subTask);
    count(subTask.group, subTask);
  }
  return found;
}

export function nextSteps({ subTasks, freeSlots, released }: Board): Step[] {
  const waiting = subTasks.filter(({ status }) => status === 'waiting');
  const standing = standings(subTasks, waiting);
  const culpritOf = (id = '') => standing.get(id)?.culprit;
  const isDone = (id: string) => standing.get(id)?.done;

  const steps: Step[] = [];
  let ready: SubTask[] = [];
  for (const subTask of waiting) {
    if (!released(subTask)) continue;
    const culprit = culpritOf(subTask.dependencies.find((id) => culpritOf(id)));
    if (culprit) steps.push({ kind: 'skip', subTask, culprit });
    else if (!subTask.dependencies.every(isDone)) continue;
    else if (subTask.forEachIn || (subTask.route && !subTask.routed)) steps.push({ kind: 'resolve', subTask });
    else ready.push(subTask);
  }

  if (freeSlots > 0 && ready.length > freeSlots) ready = longestFirst(ready, waiting);
  const owners = subTasks.filter(({ status }) => status === 'running');
  let free = freeSlots;
  for (const subTask of ready) {
    const owner = free > 0 || !subTask.queued ? owners.find((other) => overlap(subTask, other)) : undefined;
    if (!owner && free > 0) {
      free--;
      owners.push(subTask);
      steps.push({ kind: 'start', subTask });
    } else if (free > 0 || !subTask.queued) {
      const cause = owner
        ? `Waits for ${owner.id}, which owns the same files`
        : 'Waits for a free slot (limits.concurrency)';
      if (cause !== subTask.queued) steps.push({ kind: 'queue', subTask, cause });
    }
  }
  return steps;
}
