/** Models read and write text with LF. These functions carry their edits over to a file's own line ends. */
import { editsBetween, narrowEdit, type TextEdit, type TextFile } from '../staging/text';
import type { TextChange } from './files';

export const withLf = (text: string): string => text.replaceAll('\r\n', '\n');

/**
 * Applies edits whose offsets are in `withLf(file.text)`. Line ends that an edit keeps stay as they are, and new ones
 * follow the line that they break. A CRLF that the edit spells out is written as given.
 */
export async function changeText(path: string, file: TextFile, edits: TextEdit[]): Promise<TextChange> {
  const before = file.text;
  const plain = withLf(before);
  const hasCrlf = plain.length < before.length;
  // Where all bytes follow from the text, putting the same text back changes nothing, and no diff is needed.
  const regular = file.encoding === 'utf8' && !before.includes('\uFFFD') && !(hasCrlf && /(?<!\r)\n/.test(before));
  const smallest: TextEdit[] = [];
  for (const edit of edits) {
    const parts =
      regular || edit.text.includes('\r\n')
        ? [narrowEdit(plain, edit)]
        : (await editsBetween(plain.slice(edit.start, edit.end), edit.text)).map((part) => shift(part, edit.start));
    smallest.push(...parts);
  }

  const offsetOf = offsetsWithCr(before);
  const placed = smallest.map((edit) => {
    const start = offsetOf(edit.start);
    const crlf = hasCrlf && edit.text.includes('\n') && endsWithCrlf(before, start);
    return { start, end: offsetOf(edit.end), text: crlf ? edit.text.replace(/\r?\n/g, '\r\n') : edit.text };
  });
  const pieces = placed.map(({ start, text }, index) => before.slice(placed[index - 1]?.end ?? 0, start) + text);
  return { path, before, after: pieces.join('') + before.slice(placed.at(-1)?.end ?? 0), bytes: file.edit(placed) };
}

const shift = ({ start, end, text }: TextEdit, by: number): TextEdit => ({ start: start + by, end: end + by, text });

/** Maps rising offsets in `withLf(text)` to offsets in `text`. */
function offsetsWithCr(text: string): (offset: number) => number {
  let [dropped, next] = [0, text.indexOf('\r\n')];
  return (offset) => {
    while (next >= 0 && next - dropped < offset) [dropped, next] = [dropped + 1, text.indexOf('\r\n', next + 2)];
    return offset + dropped;
  };
}

/** Whether the line at `offset` does or, for a last line with no end, the one before it. */
function endsWithCrlf(text: string, offset: number): boolean {
  const end = text.indexOf('\n', offset);
  return text[(end < 0 ? text.lastIndexOf('\n') : end) - 1] === '\r';
}

/** An edit for each place where `text` holds `search`, none overlapping. */
export function literalEdits(text: string, search: string, replacement: string): TextEdit[] {
  const edits: TextEdit[] = [];
  for (let start = text.indexOf(search); start >= 0; start = text.indexOf(search, start + search.length)) {
    edits.push({ start, end: start + search.length, text: replacement });
  }
  return edits;
}
