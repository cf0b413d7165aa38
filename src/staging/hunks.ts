import { createHash } from 'node:crypto';
import {
  changesOf,
  offeredOf,
  type Change,
  type Decisions,
  type StagedFile,
  type Version,
} from '../protocol/review-files';
import { modeOf, type Blobs } from './blobs';
import { diffLines, joinLines, linesOf, withEdits, type LineEdit } from './lines';

/** A part of a change that can be accepted or rejected by itself. `whole` is a change that has no parts. */
export interface Hunk extends LineEdit {
  kind: 'lines' | 'whole' | 'rename' | 'mode';
  /** Names its content, so a decision outlives changes elsewhere in the file, and none to the hunk itself. */
  key: string;
}

export interface FileDiff extends Change {
  hunks: Hunk[];
  /** Raw lines. A side that is missing or not text has none. */
  old: string[];
  next: string[];
}

const keyOf = (...parts: unknown[]): string =>
  createHash('sha1').update(JSON.stringify(parts)).digest('hex').slice(0, 16);

/** What there is to review, rejected hunks included. */
export const offeredChanges = (files: ReadonlyMap<string, StagedFile>): Change[] =>
  changesOf(files, (file) => [file.base, offeredOf(file)]);

export function diffOf(blobs: Blobs, change: Change): FileDiff {
  const [before, after] = [blobs.get(change.before), blobs.get(change.after)];
  const [old, next] = [before && linesOf(before), after && linesOf(after)];
  const diff: FileDiff = { ...change, hunks: [], old: old ?? [], next: next ?? [] };
  const top = { start: 0, end: 0, newStart: 0, newEnd: 0 };
  if (change.from !== undefined) diff.hunks.push({ ...top, kind: 'rename', key: keyOf('rename', change.from) });
  if (!old || !next) {
    const all = { ...top, end: diff.old.length, newEnd: diff.next.length };
    if (change.before !== change.after)
      diff.hunks.push({ ...all, kind: 'whole', key: keyOf(change.before, change.after) });
    return diff;
  }
  if (before?.mode !== after?.mode) diff.hunks.push({ ...top, kind: 'mode', key: keyOf('mode', after?.mode) });
  const repeats = new Map<string, number>();
  for (const edit of diffLines(old, next)) {
    const key = keyOf(old[edit.start - 1], old.slice(edit.start, edit.end), next.slice(edit.newStart, edit.newEnd));
    const repeat = repeats.get(key);
    repeats.set(key, (repeat ?? 0) + 1);
    // Nothing but its place tells a hunk from its twin.
    diff.hunks.push({ ...edit, kind: 'lines', key: repeat ? `${key}@${edit.start}` : key });
  }
  return diff;
}

/** The change with only some of its hunks. */
function compose(blobs: Blobs, diff: FileDiff, keeps: (hunk: Hunk) => boolean): Change {
  const { path, from, before, after } = diff;
  const kept = diff.hunks.filter(keeps);
  const has = (kind: Hunk['kind']): boolean => kept.some((hunk) => hunk.kind === kind);
  const place = from === undefined || has('rename') ? { path, from } : { path: from };
  if (kept.length === diff.hunks.length || has('whole')) return { ...place, before, after };
  if (before === null || after === null || !(has('lines') || has('mode'))) return { ...place, before, after: before };
  const edits = kept.filter((hunk) => hunk.kind === 'lines');
  const bytes = joinLines(withEdits(diff.old, diff.next, edits));
  return { ...place, before, after: blobs.put({ bytes, mode: modeOf(has('mode') ? after : before) }) };
}

/** The one or two paths of a change, as files over the workspace. */
export function filesOf({ path, from, before, after }: Change): [string, StagedFile][] {
  if (from === undefined) return [[path, { base: before, head: after }]];
  return [
    [from, { base: before, head: null }],
    [path, { base: null, head: after, from }],
  ];
}

/** The proposal's files for an offered change, under these decisions. */
export function decidedFiles(blobs: Blobs, diff: FileDiff, decisions: Decisions): [string, StagedFile][] {
  const kept = new Map(filesOf(compose(blobs, diff, ({ key }) => decisions[key] !== 'rejected')));
  return filesOf(diff).map(([path, file]) => {
    const head: Version = kept.get(path)?.head ?? (kept.has(path) ? null : file.base);
    const offered = head === file.head ? undefined : file.head;
    return [path, { ...file, head, offered, decisions: path === diff.path ? decisions : undefined }];
  });
}

function partOf(blobs: Blobs, change: Change, keeps: (hunk: Hunk) => boolean): Change | undefined {
  const part = compose(blobs, diffOf(blobs, change), keeps);
  return part.from === undefined && part.before === part.after ? undefined : part;
}

/** What the user accepted of an offered change, if anything. */
export const acceptedPart = (blobs: Blobs, change: Change, decisions: Decisions = {}): Change | undefined =>
  Object.values(decisions).includes('accepted')
    ? partOf(blobs, change, ({ key }) => decisions[key] === 'accepted')
    : undefined;

/** What the user did not reject of an offered change, if anything. */
export const keptPart = (blobs: Blobs, change: Change, decisions: Decisions = {}): Change | undefined =>
  Object.values(decisions).includes('rejected')
    ? partOf(blobs, change, ({ key }) => decisions[key] !== 'rejected')
    : change;
