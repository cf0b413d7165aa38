/** Measuring and reporting for `test/bench/*.bench.ts`, which are plain scripts. */

/** The median time of `work` in milliseconds, after one run that warms it up. */
export async function time(work: () => unknown, runs = 5): Promise<number> {
  const times: number[] = [];
  for (let run = 0; run <= runs; run++) {
    const start = performance.now();
    await work();
    if (run > 0) times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[Math.floor(runs / 2)]!;
}

const number = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

export function figure(label: string, value: number, unit = 'ms'): void {
  console.log(`  ${label.padEnd(64)} ${number.format(value).padStart(9)} ${unit}`);
}

/** Reports `value / base`. Above `atMost`, the benchmark fails. */
export function ratio(label: string, value: number, base: number, { atMost = Infinity } = {}): void {
  const within = value / base <= atMost;
  figure(label, value / base, within ? 'x' : `x, above the limit of ${atMost}`);
  if (!within) process.exitCode = 1;
}
