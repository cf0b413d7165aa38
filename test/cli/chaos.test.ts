import { chaosRun } from '../support/chaos';
import { useScenarios } from '../support/scenario';

// The long mode is CHAOS_RUNS=1000. A failure names its seed, which CHAOS_SEED replays.
const runs = Number(process.env.CHAOS_RUNS ?? 8);
const first = Number(process.env.CHAOS_SEED ?? 1);
const AT_ONCE = 4;

describe('chaos', function () {
  this.timeout(600_000);
  useScenarios();
  const totals: Record<string, number> = {};
  after(() => console.log(`    ${JSON.stringify(totals)}`));

  for (let from = first; from < first + runs; from += AT_ONCE) {
    const seeds = Array.from({ length: Math.min(AT_ONCE, first + runs - from) }, (_, n) => from + n);
    it(`no hang, invalid history, lost edit, repeated call or overspend: seeds ${seeds.join(', ')}`, async () => {
      for (const [index, outcome] of (await Promise.allSettled(seeds.map(chaosRun))).entries()) {
        if (outcome.status === 'rejected')
          throw new Error(`Seed ${seeds[index]}: ${outcome.reason.message}`, { cause: outcome.reason });
        for (const [name, count] of Object.entries({ runs: 1, ...outcome.value }))
          totals[name] = (totals[name] ?? 0) + count;
      }
    });
  }
});
