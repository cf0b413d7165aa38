/** Tells new failures from old ones, in two outputs of one failing command. */

const FAILURE = /fail|error|warn|panic|exception|not ok|[✖✗✘×●]|^\s*\d+\) |^\s*\S+:\d+(:\d+)?:? /i;
const NO_FAILURE = /^\s*([✔✓√]|ok\b|pass\b|# subtest|at |npm (error|ERR!|warn))|(\.\.\. ok|\bPASSED\b.*)$/i;

/** Line numbers, counts, times and temp names differ from one run to the next. */
const shapeOf = (line: string): string =>
  line
    .replace(/\S*\/tmp\/\S+|\S*\/(copy|baton)-\w{6}\b|\b[\da-f]{7,}\b/gi, '')
    .replace(/[\d.]*\d ?(m?s\b)?/g, '')
    .replace(/[\s()]+/g, ' ')
    .trim();

/** The lines of `after` that report a failure which `before` does not. */
export function newFailures(before: string, after: string): string[] {
  const linesOf = (output: string) =>
    output
      .split(/\r?\n/)
      .map((line) => line.slice(0, 300))
      .filter(shapeOf);
  const isFailure = (line: string) => FAILURE.test(line) && !NO_FAILURE.test(line);
  const failures = linesOf(after).filter(isFailure);
  const known = new Map<string, number>();
  for (const shape of linesOf(before).map(shapeOf)) known.set(shape, (known.get(shape) ?? 0) + 1);
  // Where no line looks like a failure, any line may be one.
  return (failures.length ? failures : linesOf(after)).filter((line) => {
    const shape = shapeOf(line);
    const left = known.get(shape) ?? 0;
    known.set(shape, left - 1);
    return left <= 0;
  });
}
