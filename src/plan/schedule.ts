/** Decides what happens next to waiting sub-tasks. It is pure: the engine carries the steps out, and asks again. */
import { hasEnded, indexById } from '../protocol/select';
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

/** For each sub-task, the length of the longest chain that waits on it. */
function chainLengths(subTasks: readonly SubTask[]): (subTask: SubTask) => number {
  const dependents = new Map<string, SubTask[]>();
  for (const subTask of subTasks) {
    for (const id of subTask.dependencies)
      dependents
        .set(id, dependents.get(id) ?? [])
        .get(id)
        ?.push(subTask);
  }
  const lengths = new Map<string, number>();
  function behind(id: string): number {
    if (!lengths.has(id))
      lengths.set(id, 0).set(id, Math.max(0, ...(dependents.get(id) ?? []).map((next) => 1 + lengthOf(next))));
    return lengths.get(id) ?? 0;
  }
  const lengthOf = ({ id, group = id }: SubTask): number => Math.max(behind(id), behind(group));
  return lengthOf;
}

export function nextSteps({ subTasks, freeSlots, released }: Board): Step[] {
  const index = indexById(subTasks);
  const standing = new Map<string, { done: boolean; culprit?: SubTask }>();
  function standingOf(id: string) {
    const members = index.get(id);
    const known = standing.get(id) ?? { done: !!members?.every(hasEnded), culprit: members?.find(holdsBack) };
    standing.set(id, known);
    return known;
  }

  const steps: Step[] = [];
  const ready: SubTask[] = [];
  for (const subTask of subTasks) {
    if (subTask.status !== 'waiting' || !released(subTask)) continue;
    const dependencies = subTask.dependencies.map(standingOf);
    const culprit = dependencies.find((dependency) => dependency.culprit)?.culprit;
    if (culprit) steps.push({ kind: 'skip', subTask, culprit });
    else if (!dependencies.every(({ done }) => done)) continue;
    else if (subTask.forEachIn || (subTask.route && !subTask.routed)) steps.push({ kind: 'resolve', subTask });
    else ready.push(subTask);
  }

  if (freeSlots > 0 && ready.length > freeSlots) {
    const lengthOf = chainLengths(subTasks);
    ready.sort((a, b) => lengthOf(b) - lengthOf(a));
  }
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
