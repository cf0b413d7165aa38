import path from 'node:path';
import { distance } from 'fastest-levenshtein';
import { someOf } from '../protocol/format';

const CHOICES_SHOWN = 20;

/** A name without its letter case and separators, so that `max_turns` and `maxTurns` are alike. */
export const plain = (name: string): string => name.toLowerCase().replaceAll(/[\s_-]/g, '');

/** A Markdown agent is also known by its file's name. */
export const fileStem = (file: string): string => path.basename(file).replace(/(\.agent)?\.md$/i, '');

/** The choice that `word` is probably a slip for. */
export function nearest(word: string, choices: Iterable<string>): string | undefined {
  const typed = plain(word);
  let best: string | undefined;
  let bound = typed.length < 4 ? 2 : 3;
  for (const choice of choices) {
    const spelt = plain(choice);
    const edits = Math.abs(spelt.length - typed.length) < bound ? distance(typed, spelt) : bound;
    if (edits < bound) [best, bound] = [choice, edits];
  }
  return best;
}

export const listed = (names: readonly string[]): string => someOf(names, CHOICES_SHOWN);

/** The sentence that follows "Unknown x.", and the likely correction. */
export function advise(word: string, choices: readonly string[]): { advice: string; fix?: string } {
  const fix = nearest(word, choices);
  if (fix) return { advice: `Did you mean "${fix}"?`, fix };
  return { advice: choices.length > 0 ? `Choose from: ${listed(choices)}.` : 'None is defined.' };
}

/** Whether `name` fits `pattern`, in which `*` is any text. */
export function fits(pattern: string, name: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return name === first;
  if (!name.startsWith(first)) return false;
  let at = first.length;
  for (const part of rest) {
    at = name.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return name.length - at >= last.length && name.endsWith(last);
}
