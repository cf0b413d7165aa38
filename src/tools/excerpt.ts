/** A file as a model sees it, whether it was read or attached. */
import { type InputBlock, text } from '../protocol/conversation';
import { plural } from '../protocol/format';
import { decodeImage } from '../staging/image';
import type { View } from '../staging/view';
import { decodeFile, readBytes } from './files';

const DEFAULT_LINES = 2000;
const MAX_CHARACTERS = 80_000;
const MAX_LINE_CHARACTERS = 10_000;

/** Lines count from 1. A negative `offset` counts from the end. */
export interface Range {
  offset?: number;
  limit?: number;
}

export async function excerpt(view: View, path: string, range: Range): Promise<InputBlock> {
  const bytes = await readBytes(view, path);
  const file = await decodeFile(view, path, bytes);
  const block = file ? text(numbered(file.text, range)) : await decodeImage(path, bytes);
  if (block) return block;
  throw new Error(
    `${path} is binary (${plural(bytes.length, 'byte')}). Only text and PNG, JPEG, GIF or WebP images can be read; use its source, or a command that converts it.`,
  );
}

/** A number on every line would add about a quarter to the tokens, so only the first and every tenth have one. */
export function numbered(content: string, { offset, limit }: Range, goOn = 'Read on with offset'): string {
  const lines = content.split(/\r?\n/);
  if (lines.at(-1) === '') lines.pop();
  if (!lines.length) return '[empty file]';
  const first = Math.max(1, offset && offset < 0 ? lines.length + 1 + offset : (offset ?? 1));
  if (first > lines.length) throw new Error(`Line ${first} is past the end: it has ${plural(lines.length, 'line')}.`);

  const wanted = lines.slice(first - 1, first - 1 + (limit || DEFAULT_LINES));
  const shown: string[] = [];
  let room = MAX_CHARACTERS;
  for (const line of wanted) {
    const number = first + shown.length;
    const row = (number === first || number % 10 === 0 ? `${number}→` : '') + shortened(line);
    room -= row.length + 1;
    if (room < 0) break;
    shown.push(row);
  }
  const last = first + shown.length - 1;
  if (last < lines.length) shown.push(`[lines ${first}-${last} of ${lines.length}; ${goOn} ${last + 1}]`);
  return shown.join('\n');
}

export const hasLineNumbers = (content: string): boolean => /^(1|\d+0)→/m.test(content);

function shortened(line: string): string {
  if (line.length <= MAX_LINE_CHARACTERS) return line;
  const rest = line.length - MAX_LINE_CHARACTERS;
  return `${line.slice(0, MAX_LINE_CHARACTERS).toWellFormed()}[${rest} more characters; Grep with -o finds them]`;
}
