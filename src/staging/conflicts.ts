/** Conflicts as the user meets them: between two sub-tasks, or between the proposal and the workspace. */
import type { Origin } from '../protocol/events';
import { changesOf, pathsOf, type Change, type StagedFile, type Version } from '../protocol/review-files';
import { readCurrent } from './apply';
import { modeOf } from './blobs';
import { settle } from './integrate';
import { mergeChange, type Side } from './merge';
import { obstaclesIn } from './name-clashes';
import type { Staging } from './staging';

export interface OpenConflict {
  id: string;
  path: string;
  /** The sub-task whose change did not fit the proposal. Without one, the proposal does not fit the workspace. */
  by?: Origin;
  change: Change;
  /** The file with all that merges, and with one side or the other wherever they collide. */
  sides: Record<Side, Version>;
}

type Found = OpenConflict & { baseAt(path: string): Version; results: Record<Side, Map<string, Version>> };

const standingChanges = ({ journal }: Staging): Change[] =>
  changesOf(journal.state.review.files, (file) => [file.base, file.head]);

export async function findConflicts(staging: Staging): Promise<Found[]> {
  const { review } = staging.journal.state;
  const [changes, recorded] = [standingChanges(staging), review.conflicts];
  const { at } = await readCurrent(staging, [...changes, ...recorded]);
  const staged = (side: 'base' | 'head') => (path: string) =>
    (review.files.get(path) ?? { base: at(path), head: at(path) })[side];

  function open(id: string, change: Change, current: typeof at, baseAt: typeof at, by?: Origin): Found {
    const outcome = (side: Side) => mergeChange(staging.blobs, change, current, side);
    const [ours, theirs] = [outcome('current'), outcome('incoming')];
    // One that merges by now still needs a choice, between making the change and leaving it out.
    const kept = ours.clean ? new Map(pathsOf(change).map((path) => [path, current(path)])) : ours.versions;
    const sides = { current: kept.get(change.path) ?? null, incoming: theirs.versions.get(change.path) ?? null };
    return { id, path: change.path, by, change, sides, baseAt, results: { current: kept, incoming: theirs.versions } };
  }

  return [
    ...recorded.map(({ id, subTask, attempt, agent, ...change }) =>
      open(id, change, staged('head'), staged('base'), { subTask, attempt, agent }),
    ),
    ...changes
      .filter((change) => !mergeChange(staging.blobs, change, at).clean)
      .map((change) => open(`workspace:${change.path}`, change, at, at)),
  ];
}

/** Settles a conflict in the proposal, with one side or with the user's own content. `seen` is what the user chose from. */
export async function resolveConflict(staging: Staging, seen: OpenConflict, choice: Side | Uint8Array): Promise<void> {
  const { journal, blobs } = staging;
  const { review } = journal.state;
  const conflict = (await findConflicts(staging)).find(({ id }) => id === seen.id);
  if (!conflict || conflict.sides.current !== seen.sides.current || conflict.sides.incoming !== seen.sides.incoming)
    throw new Error(`${seen.path} has changed since this conflict was opened. Open it again from the Changes view.`);
  const { path, change, sides, results, by } = conflict;
  const versions = new Map(results[typeof choice === 'string' ? choice : 'incoming']);
  if (typeof choice !== 'string')
    versions.set(path, blobs.put({ bytes: choice, mode: modeOf(sides.incoming ?? sides.current ?? '') }));
  const next = new Map<string, StagedFile>();
  for (const [at, head] of versions) {
    const file = review.files.get(at);
    next.set(at, {
      ...file,
      base: conflict.baseAt(at),
      head,
      from: file?.from ?? (at === path ? change.from : undefined),
    });
  }
  // Of a file and a folder with one name, the one that is kept takes the other's place.
  for (const other of versions.get(path) ? obstaclesIn(staging.workspace, review)(path) : [])
    if (!next.has(other)) next.set(other, { base: conflict.baseAt(other), head: null });
  const step = { before: sides.incoming, after: versions.get(path) ?? null };
  const edit = typeof choice === 'string' ? undefined : ([path, step] satisfies [string, unknown]);
  journal.emit({ kind: 'reviewed', files: settle(review, next), edit, resolves: by && conflict.id });
}

/** Moves the proposal onto the workspace as it is now, wherever the two merge. */
export async function rebase(staging: Staging): Promise<void> {
  const { review } = staging.journal.state;
  const changes = standingChanges(staging);
  const { at } = await readCurrent(staging, changes);
  const next = new Map<string, StagedFile>();
  for (const change of changes) {
    if (at(change.from ?? change.path) === change.before) continue;
    const { versions, clean } = mergeChange(staging.blobs, change, at);
    for (const [path, head] of clean ? versions : [])
      next.set(path, { ...review.files.get(path), base: at(path), head });
  }
  if (next.size) staging.journal.emit({ kind: 'reviewed', files: settle(review, next) });
}
