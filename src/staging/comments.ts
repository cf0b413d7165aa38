import type { ReviewComment } from '../protocol/review';
import type { ReviewHunk } from './review-model';

/** The sub-task that made the hunk nearest to these lines. */
export function ownerOf(
  hunks: ReviewHunk[],
  { line, endLine }: Pick<ReviewComment, 'line' | 'endLine'>,
): string | undefined {
  const distance = (hunk: ReviewHunk): number =>
    Math.max(0, hunk.line + 1 - endLine, line - hunk.line - Math.max(1, hunk.lineCount));
  const authors = hunks.toSorted((a, b) => distance(a) - distance(b)).flatMap((hunk) => hunk.authors);
  return authors.find(({ attempt }) => attempt !== undefined)?.subTask;
}

/** One message for each owner. */
export function feedbackFrom(comments: ReviewComment[]): Map<string | undefined, string> {
  const feedback = new Map<string | undefined, string>();
  for (const { owner, path, line, endLine, quote, text } of comments) {
    const opening =
      feedback.get(owner) ?? 'The user reviewed the changes. Address each comment, and change nothing else.';
    const place = `${path}:${line}${endLine > line ? `-${endLine}` : ''}`;
    feedback.set(owner, `${opening}\n\n${place}\n${quote.replaceAll(/^/gm, '> ')}\n${text}`);
  }
  return feedback;
}
