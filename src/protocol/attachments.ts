import { plural } from './format';
import type { Attachment } from './input';

/** The largest image whose base64 the providers accept. */
export const MAX_ATTACHMENT_BYTES = 3_750_000;

export function attachmentLabel(attachment: Attachment): string {
  if (attachment.kind === 'file') return attachment.path;
  if (attachment.kind === 'selection') return `${attachment.path}:${attachment.from}-${attachment.to}`;
  return attachment.kind === 'problems' ? plural(attachment.problems.length, 'problem') : attachment.name;
}

/** `@path` in a message names a file to attach. A path with spaces is written `@"a b.ts"`. */
export const mentionOf = (path: string): string => (/\s|^"|'s$|[.,;:!?)]$/.test(path) ? `@"${path}"` : `@${path}`);

/** The paths that a text may mention, each with any `:from-to`, and without the sentence's own punctuation. */
export function mentionsIn(text: string): string[] {
  const found = [...text.matchAll(/(?<![^\s(])@(?:"([^"\n]+)"(:\d+(?:-\d+)?)?|(\S{1,1000}))/g)];
  const paths = found.map(([, quoted, range = '', bare = '']) =>
    quoted ? quoted + range : bare.replace(/(?:'s)?[.,;:!?)]*$/, ''),
  );
  return [...new Set(paths)].filter(Boolean);
}

/** The mention that is being typed at the caret. */
export function mentionAt(text: string, caret: number): { start: number; query: string } | undefined {
  const query = /(?<![^\s(])@([^\s"@]*)$/.exec(text.slice(Math.max(0, caret - 300), caret))?.[1];
  return query === undefined ? undefined : { start: caret - query.length - 1, query };
}
