/** The three-way merge behind everything: between agents, against the user's edits at Apply, and back again at Undo. */
import { isUtf8 } from 'node:buffer';
import type { Change, Version } from '../protocol/review-files';
import type { Blobs } from './blobs';
import { diffLines, joinLines, linesOf, withEdits, type LineEdit } from './lines';

export type Side = 'current' | 'incoming';
/** Lines that merged, or the two versions of lines that did not. */
export type Region = string[] | Record<Side, string[]>;

export function mergeLines(ancestor: string[], current: string[], incoming: string[]): Region[] {
  const sides = { current, incoming };
  const edits = (['current', 'incoming'] as const)
    .flatMap((side) => diffLines(ancestor, sides[side]).map((edit) => ({ ...edit, side })))
    .toSorted((a, b) => a.start - b.start || a.end - b.end);
  const groups: { start: number; end: number; edits: typeof edits }[] = [];
  for (const edit of edits) {
    const group = groups.at(-1);
    if (group && collides(group, edit)) {
      group.edits.push(edit);
      group.end = Math.max(group.end, edit.end);
    } else groups.push({ start: edit.start, end: edit.end, edits: [edit] });
  }

  const regions: Region[] = [];
  let at = 0;
  for (const group of groups) {
    const own = (side: Side): LineEdit[] => group.edits.filter((edit) => edit.side === side);
    const text = (side: Side): string[] => withEdits(ancestor, sides[side], own(side), group.start, group.end);
    const both = { current: text('current'), incoming: text('incoming') };
    regions.push(ancestor.slice(at, group.start));
    if (!own('current').length) regions.push(both.incoming);
    else
      regions.push(!own('incoming').length || both.current.join('') === both.incoming.join('') ? both.current : both);
    at = group.end;
  }
  return [...regions, ancestor.slice(at)];
}

const isInPlace = (edit: LineEdit): boolean => edit.end - edit.start === edit.newEnd - edit.newStart;

/** Edits that only touch collide too, as their order is a guess, unless each rewrites its own lines one for one. */
const collides = (group: { end: number; edits: LineEdit[] }, edit: LineEdit): boolean =>
  edit.start < group.end || (edit.start === group.end && !(isInPlace(edit) && group.edits.every(isInPlace)));

/** One side may have saved the file in another encoding, while the other added text in the old one. */
function mixesEncodings(old: string[], ours: string[], theirs: string[]): boolean {
  if (isUtf8(joinLines(ours)) === isUtf8(joinLines(theirs))) return false;
  const known = new Set(old);
  return [ours, theirs].every((lines) => lines.some((line) => /[\x80-\xff]/.test(line) && !known.has(line)));
}

/** Nothing if a side is deleted, a link or binary. */
export function mergeRegions(
  blobs: Blobs,
  ancestor: Version,
  current: Version,
  incoming: Version,
): Region[] | undefined {
  const [old, ours, theirs] = [ancestor, current, incoming].map((version) =>
    version === null ? undefined : linesOf(blobs.get(version)),
  );
  if (!ours || !theirs || (!old && ancestor !== null)) return undefined;
  if (old && mixesEncodings(old, ours, theirs)) return [{ current: ours, incoming: theirs }];
  return old ? mergeLines(old, ours, theirs) : [{ current: ours, incoming: theirs }];
}

export interface Merged {
  version: Version;
  /** If not, `version` has the favoured side wherever the two collide. */
  clean: boolean;
}

export function mergeVersions(
  blobs: Blobs,
  { before, after }: Pick<Change, 'before' | 'after'>,
  current: Version,
  favour: Side = 'current',
): Merged {
  if (current === before || current === after) return { version: after, clean: true };
  if (after === before) return { version: current, clean: true };
  const whole = { version: favour === 'current' ? current : after, clean: false };
  if (before === null || current === null || after === null) return whole;

  const [old, ours, theirs] = [blobs.get(before), blobs.get(current), blobs.get(after)];
  if ([old, ours, theirs].some(({ mode }) => mode === 'link')) return whole;
  const mode = ours.mode === old.mode ? theirs.mode : ours.mode;
  const same = (a: typeof old, b: typeof old): boolean => Buffer.compare(a.bytes, b.bytes) === 0;
  if (same(old, ours) || same(ours, theirs)) return { version: blobs.put({ ...theirs, mode }), clean: true };
  if (same(old, theirs)) return { version: blobs.put({ ...ours, mode }), clean: true };

  const regions = mergeRegions(blobs, before, current, after);
  if (!regions) return whole;
  const bytes = joinLines(regions.flatMap((region) => (Array.isArray(region) ? region : region[favour])));
  return { version: blobs.put({ bytes, mode }), clean: regions.every((region) => Array.isArray(region)) };
}

/** What a change makes of the files that `current` holds. A rename carries along edits made at its old path. */
export function mergeChange(
  blobs: Blobs,
  change: Change,
  current: (path: string) => Version,
  favour: Side = 'current',
): { versions: Map<string, Version>; clean: boolean } {
  const { path, from } = change;
  const [source, target] = [from === undefined ? null : current(from), current(path)];
  const versions = new Map<string, Version>();
  // The file to rename is gone, or its new name is taken.
  if (from !== undefined && (source === null) === (target === null)) {
    if (favour === 'incoming') versions.set(from, null).set(path, change.after);
    else versions.set(from, source).set(path, target);
    return { versions, clean: false };
  }
  const { version, clean } = mergeVersions(blobs, change, source ?? target, favour);
  if (from !== undefined) versions.set(from, null);
  return { versions: versions.set(path, version), clean };
}
