import { distance } from 'fastest-levenshtein';
import * as z from 'zod';
import { someOf } from '../protocol/format';
import { numbered } from './excerpt';
import { readText, stageText, writableAndKnown } from './files';
import { changeText, literalEdits, withLf } from './line-ends';
import { defineTool } from './tool';

const MAX_NEAR_LINES = 30;
const COMPARED_CHARACTERS = 120;

export const editTool = defineTool({
  name: 'Edit',
  description: 'Replace exact text in a file. old_string must be unique, unless replace_all.',
  input: z.object({
    file_path: z.string(),
    old_string: z.string(),
    new_string: z.string(),
    replace_all: z.boolean().optional(),
  }),
  effect: 'stage',
  title: ({ file_path }) => `Edit ${file_path}`,
  async run({ file_path, old_string, new_string, replace_all }, context) {
    const path = await writableAndKnown(context, file_path);
    if (!old_string) throw new Error('old_string is empty. Quote the text to replace, or use Write for a whole file.');
    if (old_string === new_string) throw new Error('old_string and new_string are the same, so nothing changed.');
    const file = await readText(context.layer, path);
    const [plain, search] = [withLf(file.text), withLf(old_string)];
    const edits = literalEdits(plain, search, new_string);

    const [first, second] = edits;
    if (!first) throw new Error(`old_string is not in ${path}. ${nearest(plain, search)}`);
    const overlapping = second ? -1 : plain.indexOf(search, first.start + 1);
    if (!replace_all && (second || overlapping >= 0)) {
      const starts = second ? edits.map(({ start }) => start) : [first.start, overlapping];
      const lines = starts.map((start, index) => (index < 10 ? `${plain.slice(0, start).split('\n').length}` : ''));
      throw new Error(`old_string is at lines ${someOf(lines)}. Quote more context, or set replace_all.`);
    }
    const change = await changeText(path, file, edits);
    return stageText(context, [change], second ? `Replaced ${edits.length}.` : 'Edited.');
  },
});

/** The real lines that `search` was most likely meant to be. */
function nearest(content: string, search: string): string {
  if (!content) return 'The file is empty; use Write.';
  const unnumbered = search.replace(/^ *\d+[→\t]/gm, '');
  if (unnumbered && content.includes(unnumbered)) return 'Leave the line numbers out of it.';

  const squeeze = (line: string) => line.replace(/\s/g, '');
  const lines = content.split('\n').map(squeeze);
  const wanted = unnumbered.trim().split('\n').slice(0, MAX_NEAR_LINES).map(squeeze);
  const start = bestStart(lines, wanted);
  if (start === undefined) return 'Nothing is like it; Read the file again.';
  const spacing = lines.join('').includes(squeeze(unnumbered)) ? ' differ only in whitespace (tabs, spaces)' : '';
  return `The nearest lines${spacing}:\n${numbered(content, { offset: start + 1, limit: wanted.length }).replace(/\n\[lines .*$/, '')}`;
}

/** Where most of `wanted` lines up exactly or, failing that, where its longest line is least changed. */
function bestStart(lines: string[], wanted: string[]): number | undefined {
  const longest = wanted.reduce((best, line) => (line.length > best.length ? line : best), '');
  const anchor = longest.slice(0, COMPARED_CHARACTERS);
  const exact = (start: number) =>
    wanted.reduce(
      (score, line, index) => score + (line.length > 2 && lines[start + index]?.includes(line) ? line.length : 0),
      0,
    );
  const similar = (start: number) => {
    const line = lines[start + wanted.indexOf(longest)]?.slice(0, COMPARED_CHARACTERS) ?? '';
    return Math.max(line.length, anchor.length) / 2 - distance(line, anchor);
  };
  for (const score of [exact, similar]) {
    const scores = lines.map((_, start) => score(start));
    const best = scores.reduce((most, next) => Math.max(most, next), 0);
    if (best > 0) return scores.indexOf(best);
  }
  return undefined;
}
