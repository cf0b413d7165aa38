import type { Rejection } from '../protocol/review';
import type { Decision, Decisions, Revision } from '../protocol/review-files';
import type { Blobs } from './blobs';
import { excerptOf } from './conflict-text';
import { decidedFiles, diffOf, type FileDiff, type Hunk } from './hunks';
import type { ReviewFile } from './review-model';
import type { Staging } from './staging';

const MAX_EXCERPT_CHARS = 600;

/** Hunks by the file's path and their keys. */
export type HunkChoice = [path: string, keys: string[]][];

/** Sets or, with no decision, clears the decision on some hunks. A hunk that has changed since it was chosen is left. */
export async function decide(
  { blobs, journal }: Staging,
  files: ReadonlyMap<string, ReviewFile>,
  choice: HunkChoice,
  decision: Decision | undefined,
): Promise<void> {
  const revision: Revision = [];
  const rejections: [string, Rejection | null][] = [];
  for (const [path, keys] of choice) {
    const file = files.get(path);
    const chosen = new Set(keys);
    if (!file?.hunks.some((hunk) => chosen.has(hunk.key) && hunk.decision !== decision)) continue;
    const diff = diffOf(blobs, file.change);
    const decisions: Decisions = {};
    for (const hunk of file.hunks) {
      const next = chosen.has(hunk.key) ? decision : hunk.decision;
      if (next) decisions[hunk.key] = next;
      if (next === hunk.decision) continue;
      const id = `${hunk.key} ${path}`;
      if (next !== 'rejected' && journal.state.review.rejections.has(id)) rejections.push([id, null]);
      if (next !== 'rejected') continue;
      const subTasks = hunk.authors.flatMap(({ subTask }) => subTask ?? []);
      rejections.push([id, { path, subTasks, excerpt: await describeHunk(blobs, diff, hunk), at: Date.now() }]);
    }
    revision.push(...decidedFiles(blobs, diff, decisions));
  }
  if (revision.length) journal.emit({ kind: 'reviewed', files: revision, rejections });
}

async function describeHunk(blobs: Blobs, diff: FileDiff, hunk: Hunk): Promise<string> {
  const { before, after } = diff;
  if (hunk.kind === 'rename') return `moving it from ${diff.from}`;
  if (hunk.kind === 'mode') return 'changing whether it is executable';
  if (before === null) return 'adding the file';
  if (after === null) return 'deleting the file';
  if (hunk.kind === 'whole') return 'replacing its content';
  const side = async (mark: string, version: string, lines: string[]): Promise<string> =>
    lines.length
      ? `\n${await excerptOf(blobs.get(version).bytes, lines, MAX_EXCERPT_CHARS)}`.replaceAll('\n', `\n${mark}`)
      : '';
  const removed = await side('-', before, diff.old.slice(hunk.start, hunk.end));
  return `@@ line ${hunk.start + 1}${removed}${await side('+', after, diff.next.slice(hunk.newStart, hunk.newEnd))}`;
}
