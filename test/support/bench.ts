/** Measuring and reporting for `test/bench/*.bench.ts`, which are plain scripts. */

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1]!;

/** The median times of `works` in milliseconds, after a round that warms them up. They take turns, to share any noise. */
export async function times(works: (() => unknown)[], runs = 5): Promise<number[]> {
  const taken = works.map((): number[] => []);
  for (let run = 0; run <= runs; run++) {
    for (const [index, work] of works.entries()) {
      const start = performance.now();
      await work();
      if (run > 0) taken[index]!.push(performance.now() - start);
    }
  }
  return taken.map(median);
}

export const time = async (work: () => unknown, runs?: number): Promise<number> => (await times([work], runs))[0]!;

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
