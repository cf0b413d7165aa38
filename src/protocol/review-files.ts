import type { ChangeSummary } from './evidence';

/** `mode:hash`, where the hash names a blob in the run's folder. Null is no file. */
export type Version = string | null;
export type Decision = 'accepted' | 'rejected';
/** By hunk key, which names a hunk's content. */
export type Decisions = Record<string, Decision>;

/** A path in the proposal. A rename is two of them: the new path names the old one in `from`. */
export interface StagedFile {
  /** What the workspace held when the file was first read. */
  base: Version;
  /** What is proposed, without the rejected hunks. */
  head: Version;
  /** What is proposed with the rejected hunks, where there are any. */
  offered?: Version;
  from?: string;
  decisions?: Decisions;
}

/** The paths that one revision of the proposal sets or drops. */
export type Revision = [path: string, file: StagedFile | null][];

/** For a rename, `before` is the content at the old path. */
export interface Change {
  path: string;
  from?: string;
  before: Version;
  after: Version;
}

export const pathsOf = ({ path, from }: Pick<Change, 'path' | 'from'>): string[] =>
  from === undefined ? [path] : [from, path];

export const offeredOf = (file: StagedFile): Version => (file.offered === undefined ? file.head : file.offered);

/** The files whose two sides differ, in the order of their paths, with the halves of each rename joined. */
export function changesOf<File extends { from?: string }>(
  files: ReadonlyMap<string, File>,
  sides: (file: File) => [before: Version, after: Version],
): Change[] {
  const changes = new Map<string, Change>();
  for (const [path, file] of files) {
    const [before, after] = sides(file);
    if (before !== after) changes.set(path, { path, before, after });
  }
  for (const change of changes.values()) {
    const source = changes.get(files.get(change.path)?.from ?? '');
    if (change.before !== null || source?.after !== null) continue;
    Object.assign(change, { from: source.path, before: source.before });
    changes.delete(source.path);
  }
  return [...changes.values()].toSorted((a, b) => (a.path < b.path ? -1 : 1));
}

export function summaryOf({ path, from, before, after }: Change): ChangeSummary {
  if (from !== undefined) return { path, kind: 'renamed', from };
  return { path, kind: before === null ? 'added' : after === null ? 'deleted' : 'modified' };
}

type Sides = Pick<StagedFile, 'base' | 'head'> | null | undefined;

/** A fingerprint is the sum of its files' hashes, so replacing one file costs the same in a proposal of any size. */
export function withFile(fingerprint: string, path: string, old: Sides, next: Sides): string {
  const sum = BigInt.asUintN(64, BigInt(`0x0${fingerprint}`) - hashOf(path, old) + hashOf(path, next));
  return sum ? sum.toString(16) : '';
}

/** FNV-1a: webviews run the reducer too, and have no synchronous hash. */
function hashOf(path: string, file: Sides): bigint {
  if (!file || file.base === file.head) return 0n;
  let hash = 0xcbf29ce484222325n;
  for (const byte of new TextEncoder().encode(`${file.head}\0${path}\0${file.head?.slice(-16)}`))
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash;
}
