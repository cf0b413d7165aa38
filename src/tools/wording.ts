/** How tools keep their results short. */
import { someOf } from '../protocol/format';

const PAGE_CHARACTERS = 50_000;

export const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;

/** As many whole lines as fit in `length` characters, or part of the first. */
export function wholeLines(text: string, length: number): string {
  if (text.length <= length) return text;
  return text.slice(0, text.lastIndexOf('\n', length - 1) + 1 || length).toWellFormed();
}

/** A page of a long text, which ends by saying how to get the next. */
export function pageOfText(text: string, offset = 0): string {
  if (offset && offset >= text.length) throw new Error(`There are only ${text.length} characters.`);
  const shown = wholeLines(text.slice(offset), PAGE_CHARACTERS);
  const end = offset + shown.length;
  return end < text.length ? `${shown}\n[${text.length - end} more characters; go on with offset ${end}]` : shown;
}

export const withheldNote = (paths: readonly string[]): string =>
  paths.length ? `\n[left out, may hold secrets: ${someOf(paths, 3)}]` : '';
