import type { ReviewState, Step } from '../protocol/review';
import type { Version } from '../protocol/review-files';
import { modeOf, type Blobs } from './blobs';
import type { FileDiff, Hunk } from './hunks';
import { diffLines, linesOf, type LineEdit } from './lines';

/** The steps that led to a change, oldest first. */
export function stepsBehind(review: ReviewState, { path, from, before }: FileDiff): Step[] {
  const beforeMove = from === undefined ? [] : (review.steps.get(from) ?? []).filter(({ after }) => after !== null);
  const steps = [...beforeMove, ...(review.steps.get(path) ?? [])];
  const first = steps.findIndex((step) => step.before === before);
  return from === undefined && first > 0 ? steps.slice(first) : steps;
}

/** By line: the step that added it, or the one that removed it. */
type Blame = (Step | undefined)[];

/** Among equal lines, two diffs may disagree on which is the new one. Its author is then found this close by. */
const MAX_DRIFT = 50;

/** For each hunk, the steps that made it, one for each sub-task, main author first. */
export function attribute(blobs: Blobs, diff: FileDiff, steps: Step[]): (hunk: Hunk) => Step[] {
  if (steps.length < 2) return () => steps;
  const { added, removed } = blame(blobs, diff, steps);
  const last = (made: (step: Step) => boolean = () => true): Step[] => [steps.findLast(made) ?? steps.slice(-1)].flat();

  function creditsFor({ start, end, newStart, newEnd }: Hunk, drift: number): Step[] {
    const within = (lines: Blame, from: number, to: number): Blame =>
      from === to ? [] : lines.slice(Math.max(0, from - drift), to + drift);
    return [...within(added, newStart, newEnd), ...within(removed, start, end)].filter((step) => step !== undefined);
  }

  return (hunk) => {
    if (hunk.kind === 'rename') return last(({ before, after }) => before === after);
    if (hunk.kind === 'mode') return last(({ before, after }) => modeOf(before ?? '') !== modeOf(after ?? ''));
    let credits: Step[] = [];
    for (let drift = 0; !credits.length && drift <= MAX_DRIFT; drift++) credits = creditsFor(hunk, drift);
    const weights = new Map<Step, number>();
    for (const step of credits) weights.set(step, (weights.get(step) ?? 0) + 1);
    const authors = new Map<string | undefined, Step>();
    for (const [step] of [...weights].toSorted((a, b) => b[1] - a[1]))
      if (!authors.has(step.subTask ?? step.agent)) authors.set(step.subTask ?? step.agent, step);
    return authors.size ? [...authors.values()] : last();
  };
}

/** Parallel work has no single line of descent. So each chain of steps is followed alone, and then laid over the diff. */
function blame(blobs: Blobs, diff: FileDiff, steps: Step[]): { added: Blame; removed: Blame } {
  const linesAt = (version: Version): string[] => (version === null ? [] : (linesOf(blobs.get(version)) ?? []));
  const [added, removed]: [Blame, Blame] = [[], []];
  for (const chain of chainsOf(steps)) {
    const first = linesAt(chain[0]?.before ?? null);
    const removers: Blame = first.map(() => undefined);
    let lines = first;
    /** For each line, its place in `first`, or the step that added it. */
    let origins: (number | Step | undefined)[] = [...first.keys()];
    for (const step of chain) {
      const next = linesAt(step.after);
      const edits = diffLines(lines, next);
      for (const origin of edits.flatMap(({ start, end }) => origins.slice(start, end)))
        if (typeof origin === 'number') removers[origin] = step;
      [lines, origins] = [next, carried(origins, edits, step)];
    }
    const layOver = (target: Blame, found: typeof origins): void =>
      found.forEach((origin, line) => typeof origin === 'object' && (target[line] = origin));
    layOver(added, carried(origins, diffLines(lines, diff.next), undefined));
    layOver(removed, carried(removers, diffLines(first, diff.old), undefined));
  }
  return { added, removed };
}

/** Steps that each start from what the one before left. */
function chainsOf(steps: Step[]): Step[][] {
  const chains: Step[][] = [];
  for (const step of steps) {
    const chain = chains.at(-1);
    if (chain?.at(-1)?.after === step.before) chain.push(step);
    else chains.push([step]);
  }
  return chains;
}

/** Moves a value for each line along with the lines. New lines get `fresh`. */
function carried<Value>(values: Value[], edits: LineEdit[], fresh: Value): Value[] {
  const parts: Value[][] = [];
  let at = 0;
  for (const { start, end, newStart, newEnd } of edits) {
    parts.push(
      values.slice(at, start),
      Array.from({ length: newEnd - newStart }, () => fresh),
    );
    at = end;
  }
  return [...parts, values.slice(at)].flat();
}
