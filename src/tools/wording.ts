/** How tools keep their results short. */

const PAGE_CHARACTERS = 50_000;

export const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;

/** As many whole lines as fit in `length` characters, or part of the first. */
export function wholeLines(text: string, length: number): string {
  if (text.length <= length) return text;
  return text.slice(0, text.lastIndexOf('\n', length - 1) + 1 || length).toWellFormed();
}

/** The first few of `names`, and a count of the rest. */
export function someOf(names: readonly string[], shown = 10): string {
  return names.slice(0, shown).join(', ') + (names.length > shown ? ` and ${names.length - shown} more` : '');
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
