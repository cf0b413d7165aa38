export const escapeRegex = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Lets each `\n` of a pattern match CRLF too. */
export const anyLineEnd = (pattern: string): string =>
  pattern.replace(/\[(?:\\[^]|[^\]\\])*\]|\\[^]|\n/g, (token) =>
    token === '\\n' || token === '\n' ? '(?:\\r?\\n)' : token,
  );

const WORD = String.raw`[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}]`;
const BOUNDARY = `(?:(?<=${WORD})(?!${WORD})|(?<!${WORD})(?=${WORD}))`;
/** Plain ASCII text, `|` and `\b`: most of what models search for, and no room for two engines to disagree. */
const PORTABLE = /^(?:[\w :;,=<>'"@#%&!~/|-]|\\[b.()[\]{}*+?^$|\\])+$/;

/** A test of one line that agrees with ripgrep's, if the pattern is simple enough to be sure of that. */
export function lineTest(pattern: string, ignoreCase = false): ((line: string) => boolean) | undefined {
  if (!PORTABLE.test(pattern)) return undefined;
  const plain = new RegExp(pattern, ignoreCase ? 'i' : '');
  // JavaScript's \b knows only ASCII. The full form is slow to compile, so it waits for a line that needs it.
  let full: RegExp | undefined;
  const spelledOut = () => pattern.replace(/\\./g, (escape) => (escape === '\\b' ? BOUNDARY : escape));
  return (line) =>
    (/\P{ASCII}/u.test(line) ? (full ??= new RegExp(spelledOut(), `${plain.flags}u`)) : plain).test(line);
}
