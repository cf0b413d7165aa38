import type { ReviewState } from '../protocol/review';
import type { Version } from '../protocol/review-files';
import type { Blobs } from './blobs';
import type { Integration } from './integrate';
import { joinLines, linesOf } from './lines';
import { mergeRegions } from './merge';
import { decodeText } from './text';

const MAX_SIDE_CHARS = 6000;
const MAX_DETAILED_CHARS = 40_000;

/** Some raw lines of a file as text, of at most `limit` characters. */
export async function excerptOf(file: Uint8Array, lines: string[], limit: number): Promise<string> {
  const mark = ['\xff\xfe', '\xfe\xff'].find((bytes) => Buffer.from(bytes, 'latin1').equals(file.subarray(0, 2))) ?? '';
  const text = (await decodeText(joinLines(lines[0]?.startsWith(mark) ? lines : [mark, ...lines])))?.text ?? '';
  const cut = text.length > limit ? `${text.slice(0, limit).toWellFormed()}\n[cut]` : text;
  return cut.replaceAll(/\r\n?/g, '\n').replace(/\n$/, '');
}

/** Tells an agent how its changes collide with the proposal's, and how to repair that. */
export async function describeClashes(
  blobs: Blobs,
  review: ReviewState,
  clashes: Integration['clashes'],
): Promise<string> {
  let text =
    'Your changes conflict with work that was merged while you ran. Your files now hold that work plus all of yours ' +
    'that fitted; in the places below they hold only theirs. Read each file, edit it so that it serves both ' +
    'purposes, then Report again. A file that you leave untouched goes to the user as a conflict.';
  for (const clash of clashes) {
    const other = review.steps.get(clash.path)?.at(-1)?.subTask;
    text += `\n\n${clash.path}${other === undefined ? '' : ` (also changed by ${other})`}:`;
    if (text.length < MAX_DETAILED_CHARS) text += await describeClash(blobs, clash);
  }
  return text;
}

async function describeClash(blobs: Blobs, clash: Integration['clashes'][number]): Promise<string> {
  const { path, before, current, after, from, obstacle } = clash;
  const side = async (tag: string, version: Version, part?: string[]): Promise<string> => {
    const content = blobs.get(version);
    const lines = content && (part ?? linesOf(content));
    const body = lines ? await excerptOf(content.bytes, lines, MAX_SIDE_CHARS) : content ? '[not text]' : '[deleted]';
    return `\n<${tag}>\n${body}\n</${tag}>`;
  };
  if (obstacle !== undefined)
    return `\n${path} cannot exist beside their ${obstacle}. Put yours at another path.${await side('yours', after)}`;
  let [text, line] = ['', 1];
  for (const region of mergeRegions(blobs, before, current, after) ?? []) {
    if (!Array.isArray(region) && text.length < MAX_DETAILED_CHARS)
      text += `\nAt line ${line}:${await side('theirs', current, region.current)}${await side('yours', after, region.incoming)}`;
    line += (Array.isArray(region) ? region : region.current).length;
  }
  if (text) return text;
  const note =
    from === undefined ? '' : `\nYou moved it from ${from}, but they moved or deleted that, or took this path.`;
  return note + (await side('theirs', current)) + (await side('yours', after));
}
