export const escapeRegex = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Lets each `\n` of a pattern match CRLF too. */
export const anyLineEnd = (pattern: string): string =>
  pattern.replace(/\[(?:\\[^]|[^\]\\])*\]|\\[^]|\n/g, (token) =>
    token === '\\n' || token === '\n' ? '(?:\\r?\\n)' : token,
  );
