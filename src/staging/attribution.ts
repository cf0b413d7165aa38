import type { ReviewState, Step } from '../protocol/review';
import type { Blobs } from './blobs';
import type { FileDiff, Hunk } from './hunks';
import { diffLines, linesOf } from './lines';

/** The steps that led to a change, oldest first. */
export function stepsBehind(review: ReviewState, { path, from, before }: FileDiff): Step[] {
  const beforeMove = from === undefined ? [] : (review.steps.get(from) ?? []).filter(({ after }) => after !== null);
  const steps = [...beforeMove, ...(review.steps.get(path) ?? [])];
  const first = steps.findIndex((step) => step.before === before);
  return from === undefined && first > 0 ? steps.slice(first) : steps;
}

type Touches = Map<string, { step: Step; line: number }[]>;

/**
 * For each hunk, the steps that made it, one for each sub-task, main author first. Parallel work has no single line of
 * descent, so each line is credited to the step that added or removed the same text nearest to its place.
 */
export function attribute(blobs: Blobs, diff: FileDiff, steps: Step[]): (hunk: Hunk) => Step[] {
  if (steps.length < 2) return () => steps;
  const [added, removed]: [Touches, Touches] = [new Map(), new Map()];
  for (const step of steps) {
    const [old = [], next = []] = [step.before, step.after].map((side) =>
      side === null ? [] : linesOf(blobs.get(side)),
    );
    for (const { start, end, newStart, newEnd } of diffLines(old, next)) {
      note(removed, step, old.slice(start, end), start);
      note(added, step, next.slice(newStart, newEnd), newStart);
    }
  }
  return (hunk) => {
    if (hunk.kind === 'rename')
      return [steps.findLast(({ before, after }) => before === after) ?? steps.slice(-1)].flat();
    const credits = [
      ...credit(added, diff.next.slice(hunk.newStart, hunk.newEnd), hunk.newStart),
      ...credit(removed, diff.old.slice(hunk.start, hunk.end), hunk.start),
    ];
    const weights = new Map<Step, number>();
    for (const step of credits) weights.set(step, (weights.get(step) ?? 0) + 1);
    const authors = new Map<string | undefined, Step>();
    for (const [step] of [...weights].toSorted((a, b) => b[1] - a[1]))
      if (!authors.has(step.subTask ?? step.agent)) authors.set(step.subTask ?? step.agent, step);
    return authors.size ? [...authors.values()] : steps.slice(-1);
  };
}

/** Past this many, more places of one common line tell nothing new. */
const MAX_PLACES = 64;

function note(touches: Touches, step: Step, lines: string[], first: number): void {
  lines.forEach((text, offset) => {
    const places = touches.get(text) ?? [];
    touches.set(text, places);
    if (places.length < MAX_PLACES || places.at(-1)?.step !== step) places.push({ step, line: first + offset });
  });
}

function credit(touches: Touches, lines: string[], first: number): Step[] {
  const isTelling = (text: string): boolean => /[\w\x80-\xff]/.test(text);
  const anyTelling = lines.some(isTelling);
  return lines.flatMap((text, offset) => {
    const places = anyTelling && !isTelling(text) ? undefined : touches.get(text);
    const distance = ({ line }: { line: number }): number => Math.abs(line - first - offset);
    return places?.reduce((best, place) => (distance(place) <= distance(best) ? place : best)).step ?? [];
  });
}
