/** Measuring and reporting for `test/bench/*.bench.ts`, which are plain scripts. */

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1]!;

export async function elapsed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median time of `work` in milliseconds, after a run that warms it up. */
export async function time(work: () => unknown, runs = 5): Promise<number> {
  await work();
  const taken: number[] = [];
  while (taken.length < runs) taken.push(await elapsed(work));
  return median(taken);
}

const number = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

export function figure(label: string, value: number, unit = 'ms'): void {
  console.log(`  ${label.padEnd(72)} ${number.format(value).padStart(9)} ${unit}`);
}

/** A time with a target. It depends on the machine, so a miss is marked and fails nothing. */
export const timeAgainst = (label: string, ms: number, target: number): void =>
  figure(label, ms, `ms, ${ms <= target ? 'within' : 'ABOVE'} the target of ${number.format(target)}`);

/** Reports `value / base`. Above `atMost`, the benchmark fails. */
export function ratio(label: string, value: number, base: number, { atMost = Infinity } = {}): void {
  const within = value / base <= atMost;
  figure(label, value / base, within ? 'x' : `x, above the limit of ${atMost}`);
  if (!within) process.exitCode = 1;
}
