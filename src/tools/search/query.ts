/** What to search for, and how ripgrep is asked and answers. */
import { anyLineEnd } from './patterns';

export const MAX_COLUMNS = 400;

export interface Query {
  pattern: string;
  mode: 'files_with_matches' | 'content' | 'count';
  ignoreCase?: boolean;
  multiline?: boolean;
  onlyMatching?: boolean;
  before?: number;
  after?: number;
}

/** A file as ripgrep names it, and what follows the name: `12:match`, `13-context` or a count, a character a byte. */
export type FileRows = [path: string, rows: string[]];

export const LINES = ['--line-number', '--no-heading'];

export function argumentsOf({
  pattern,
  mode,
  ignoreCase,
  multiline,
  onlyMatching,
  before = 0,
  after = 0,
}: Query): string[] {
  const args = ['--engine=auto', `--regexp=${multiline ? anyLineEnd(pattern) : pattern}`];
  if (ignoreCase) args.push('--ignore-case');
  if (multiline) args.push('--multiline', '--multiline-dotall');
  if (mode !== 'content') return [...args, '--count', ...(mode === 'count' ? [] : ['--max-count=1'])];
  if (onlyMatching) args.push('--only-matching');
  args.push(`--before-context=${before}`, `--after-context=${after}`);
  return [...args, ...LINES, `--max-columns=${MAX_COLUMNS}`, '--max-columns-preview'];
}

/** Ripgrep prints each file's rows together, and remarks, such as on a binary file, without a NUL. */
export function rowsByFile(stdout: Buffer): FileRows[] {
  const files: FileRows[] = [];
  let current: FileRows | undefined;
  for (const line of stdout.toString('latin1').split('\n')) {
    const end = line.indexOf('\0');
    if (end < 0) continue;
    const name = line.slice(0, end);
    if (name !== current?.[0]) files.push((current = [name, []]));
    current[1].push(line.slice(end + 1, line.endsWith('\r') ? -1 : undefined));
  }
  for (const file of files) file[0] = fromBytes(file[0]);
  return files;
}

export const fromBytes = (text: string): string =>
  /[\x80-\xff]/.test(text) ? Buffer.from(text, 'latin1').toString() : text;
