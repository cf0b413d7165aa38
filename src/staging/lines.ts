/**
 * Diffs work on lines of raw bytes, each with its own line end, held as latin1 strings. Nothing is decoded, so
 * whatever is joined from them again is exact in any encoding.
 */
import { diffArrays } from 'diff';
import type { FileContent } from './view';

/** A larger file is merged and reviewed whole, like a binary one. */
const MAX_DIFF_BYTES = 32 * 2 ** 20;
/** Myers' algorithm is quadratic in the edits. A stretch with more than this becomes one edit. */
const MAX_EDITS = 2000;
const SMALL_DIFF_LINES = 400;

/** Lines `start` to `end` (exclusive, from 0) of the old side became `newStart` to `newEnd` of the new one. */
export interface LineEdit {
  start: number;
  end: number;
  newStart: number;
  newEnd: number;
}

const rawText = (bytes: Uint8Array): string =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString('latin1');

export const joinLines = (lines: string[]): Uint8Array => Buffer.from(lines.join(''), 'latin1');

export const splitLines = (text: string): string[] => text.match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g) ?? [];

/** The lines as an editor counts them, or nothing for a link or a binary file. */
export function linesOf({ bytes, mode }: FileContent): string[] | undefined {
  if (mode === 'link' || bytes.length > MAX_DIFF_BYTES) return undefined;
  const raw = rawText(bytes);
  if (raw.startsWith('\xff\xfe')) return wideLines(raw, '\r\0', '\n\0');
  if (raw.startsWith('\xfe\xff')) return wideLines(raw, '\0\r', '\0\n');
  return raw.includes('\0') ? undefined : splitLines(raw);
}

function wideLines(raw: string, cr: string, lf: string): string[] {
  const lines: string[] = [];
  let start = 0;
  for (let at = 0; at < raw.length; at += 2) {
    if (raw.startsWith(lf, at) || (raw.startsWith(cr, at) && !raw.startsWith(lf, at + 2)))
      lines.push(raw.slice(start, (start = at + 2)));
  }
  return start < raw.length ? [...lines, raw.slice(start)] : lines;
}

/** The same input always gives the same edits, as review decisions are keyed by them. */
export function diffLines(old: string[], next: string[]): LineEdit[] {
  const edits: LineEdit[] = [];
  const whole = trim(old, next, { start: 0, end: old.length, newStart: 0, newEnd: next.length });
  const isSmall = whole.end - whole.start + whole.newEnd - whole.newStart <= SMALL_DIFF_LINES;
  let { start, newStart } = whole;
  for (const [end, newEnd] of [...(isSmall ? [] : anchors(old, next, whole)), [whole.end, whole.newEnd] as const]) {
    if (start < end || newStart < newEnd)
      diffStretch(old, next, trim(old, next, { start, end, newStart, newEnd }), edits);
    [start, newStart] = [end + 1, newEnd + 1];
  }
  return edits;
}

function trim(old: string[], next: string[], { start, end, newStart, newEnd }: LineEdit): LineEdit {
  for (; start < end && newStart < newEnd && old[start] === next[newStart]; start++) newStart++;
  for (; start < end && newStart < newEnd && old[end - 1] === next[newEnd - 1]; end--) newEnd--;
  return { start, end, newStart, newEnd };
}

function diffStretch(old: string[], next: string[], stretch: LineEdit, edits: LineEdit[]): void {
  let { start, newStart } = stretch;
  const parts = diffArrays(old.slice(start, stretch.end), next.slice(newStart, stretch.newEnd), {
    maxEditLength: MAX_EDITS,
  });
  if (!parts) edits.push(stretch);
  for (const { added, removed, count } of parts ?? []) {
    const [end, newEnd] = [added ? start : start + count, removed ? newStart : newStart + count];
    if (added || removed) {
      const last = edits.at(-1);
      if (last?.end === start && last.newEnd === newStart) Object.assign(last, { end, newEnd });
      else edits.push({ start, end, newStart, newEnd });
    }
    [start, newStart] = [end, newEnd];
  }
}

interface Anchor {
  pair: [number, number];
  previous?: Anchor;
}

/** Patience diff: the longest rising run of lines that each side has once. It cuts a large diff into small ones. */
function anchors(old: string[], next: string[], { start, end, newStart, newEnd }: LineEdit): [number, number][] {
  const inNext = uniqueLines(next, newStart, newEnd);
  const piles: Anchor[] = [];
  for (const [line, at] of uniqueLines(old, start, end)) {
    const newAt = inNext.get(line) ?? -1;
    if (at < 0 || newAt < 0) continue;
    let [low, high] = [0, piles.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((piles[middle]?.pair[1] ?? 0) < newAt) low = middle + 1;
      else high = middle;
    }
    piles[low] = { pair: [at, newAt], previous: piles[low - 1] };
  }
  const run: [number, number][] = [];
  for (let anchor = piles.at(-1); anchor; anchor = anchor.previous) run.push(anchor.pair);
  return run.toReversed();
}

/** Each line's index, or -1 if it repeats. */
function uniqueLines(lines: string[], start: number, end: number): Map<string, number> {
  const places = new Map<string, number>();
  lines.slice(start, end).forEach((line, offset) => places.set(line, places.has(line) ? -1 : start + offset));
  return places;
}

/** Lines `start` to `end` of the old side, with some of the edits that lie among them. */
export function withEdits(old: string[], next: string[], edits: LineEdit[], start = 0, end = old.length): string[] {
  const parts: string[][] = [];
  for (const edit of edits) {
    parts.push(old.slice(start, edit.start), next.slice(edit.newStart, edit.newEnd));
    start = edit.end;
  }
  return [...parts, old.slice(start, end)].flat();
}
