import { randomUUID } from 'node:crypto';
import { someOf } from '../protocol/format';
import type { FileWrite } from '../protocol/review';
import { changesOf, pathsOf, type Change, type StagedFile, type Version } from '../protocol/review-files';
import { readBuffer, readDisk, statOnDisk } from './disk';
import { filesOf } from './hunks';
import { settle } from './integrate';
import { mergeChange, mergeVersions } from './merge';
import { selectedParts, within, type Selection } from './selection';
import type { Staging } from './staging';
import { transact } from './transaction';

export interface Written {
  paths: string[];
  /** Those that went to a document with unsaved changes, which is still unsaved. */
  unsaved: string[];
}

export class ConflictError extends Error {
  constructor(
    readonly paths: string[],
    cause: string,
  ) {
    super(`Nothing was changed. Conflict in ${someOf(paths, 20)}: ${cause}`);
  }
}

/** What the workspace holds now at the paths of these changes. */
export async function readCurrent({ workspace, blobs }: Staging, changes: Change[]) {
  const versions = new Map<string, Version>();
  const unsaved = new Set<string>();
  for (const path of changes.flatMap(pathsOf)) {
    const buffer = await readBuffer(workspace, path);
    if (buffer) unsaved.add(path);
    versions.set(path, blobs.put(buffer ?? readDisk(workspace, path)));
  }
  return { at: (path: string): Version => versions.get(path) ?? null, unsaved };
}

async function planWrites(staging: Staging, changes: Change[]): Promise<{ writes: FileWrite[]; conflicts: string[] }> {
  const current = await readCurrent(staging, changes);
  const writes: FileWrite[] = [];
  const conflicts: string[] = [];
  for (const change of changes) {
    const { versions, clean } = mergeChange(staging.blobs, change, current.at);
    if (!clean) conflicts.push(change.path);
    for (const [path, after] of versions) {
      const before = current.at(path);
      if (before === after) continue;
      const from = path === change.path && before === null ? change.from : undefined;
      const stats = statOnDisk(staging.workspace, from ?? path);
      const permissions = stats?.isFile() ? stats.mode & 0o7777 : undefined;
      writes.push({ path, before, after, from, permissions, buffer: current.unsaved.has(path) || undefined });
    }
  }
  return { writes, conflicts };
}

const writtenBy = (changes: Change[], writes: FileWrite[]): Written => ({
  paths: changes.map(({ path }) => path),
  unsaved: writes.filter(({ buffer }) => buffer).map(({ path }) => path),
});

export async function apply(staging: Staging, selection: Selection): Promise<Written> {
  const { blobs, journal } = staging;
  const { review } = journal.state;
  const { revision = review.revision, onlyAccepted } = selection;
  if (revision < review.writtenAt)
    throw new Error('Changes were applied or undone since you looked. Look at what is left, and apply again.');
  const parts = selectedParts(blobs, review, selection);
  const changes = [...parts.values()].filter((part) => part !== undefined);

  const touched = new Set(changes.flatMap(pathsOf));
  const inScope = within(selection.paths);
  const open = review.conflicts.filter((conflict) =>
    pathsOf(conflict).some((path) => (onlyAccepted ? touched.has(path) : inScope(path))),
  );
  if (open.length) {
    const cause =
      'two sub-tasks made changes that do not fit together. Resolve that in the Changes view, or apply other paths.';
    throw new ConflictError([...new Set(open.map(({ path }) => path))], cause);
  }
  if (!changes.length) return { paths: [], unsaved: [] };
  const { writes, conflicts } = await planWrites(staging, changes);
  if (conflicts.length) {
    const cause =
      'the workspace has changed in the same place. Resolve that in the Changes view, or apply other paths.';
    throw new ConflictError(conflicts, cause);
  }

  const files = changes.flatMap(filesOf);
  const rest = new Map<string, StagedFile>();
  for (const [change, part] of parts)
    for (const path of part || !onlyAccepted ? pathsOf(change) : []) {
      const staged = review.files.get(path);
      if (staged) rest.set(path, staged);
    }
  for (const [path, { base, head }] of files) {
    const staged = review.files.get(path) ?? { base, head: base };
    rest.set(path, { ...staged, base: mergeVersions(blobs, { before: base, after: head }, staged.base).version });
  }
  const application = { id: randomUUID().slice(0, 8), writes, files };
  await transact(staging, application.id, writes, { kind: 'applied', application, files: settle(review, rest) });
  return writtenBy(changes, writes);
}

/** The reverse merge of the last Apply. What it takes back is proposed again. */
export async function undo(staging: Staging, keepConflicting: boolean): Promise<Written> {
  const { blobs, journal } = staging;
  const { review } = journal.state;
  const application = review.applications.at(-1);
  if (!application) throw new Error('Nothing of this run is applied, so there is nothing to undo.');
  const movedTo = new Map(application.writes.map(({ from, path }) => [from, path]));
  const reversed = new Map(
    application.writes.map((write) => [write.path, { ...write, from: movedTo.get(write.path) }]),
  );
  const changes = changesOf(reversed, (write) => [write.after, write.before]);
  const { writes, conflicts } = await planWrites(staging, changes);
  if (conflicts.length && !keepConflicting)
    throw new ConflictError(
      conflicts,
      'what was applied there has been edited since. Take those edits back, and undo again.',
    );
  for (const write of writes) write.permissions ??= reversed.get(write.path)?.permissions;

  const back = new Map<string, StagedFile>();
  for (const [path, applied] of application.files) {
    const staged = review.files.get(path);
    const base = staged && mergeVersions(blobs, { before: applied.head, after: applied.base }, staged.base).version;
    back.set(path, base === undefined ? applied : { ...applied, ...staged, base, from: staged?.from ?? applied.from });
  }
  await transact(staging, application.id, writes, { kind: 'undone', files: settle(review, back) });
  return writtenBy(changes, writes);
}
