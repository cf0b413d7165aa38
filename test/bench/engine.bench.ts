/** The built CLI and library, at a usual size and at ten times that. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { startScriptedServer } from '../../src/testing/scripted-server';
import { elapsed, figure, median, ratio, time, timeAgainst } from '../support/bench';
import { CLI, cliEnv } from '../support/cli';
import {
  cloneRun,
  handOverTime,
  lengthenJournal,
  LIVE_PACE,
  scratchWorkspace,
  serialFix,
  team,
} from '../support/workloads';

const { createBaton } = await import(new URL('../../dist/index.js', import.meta.url).href);
const arrivals: number[] = [];
const server = await startScriptedServer((request) => (arrivals.push(performance.now()), team(request)));

function setUp(on = server) {
  const { folder, home } = scratchWorkspace();
  const library = () => createBaton({ folder, home, env: on.env });
  async function cli(...args: string[]) {
    const [code] = await once(
      spawn(process.execPath, [CLI, ...args], { cwd: folder, env: cliEnv({ home, server: on }), stdio: 'ignore' }),
      'close',
    );
    if (code) throw new Error(`baton ${args.join(' ')} exited with ${code}.`);
  }
  const finish = async (task: string, options?: object, baton = library()) =>
    (await (await baton.coordinate(task, options)).result()).run;
  return { library, cli, finish };
}

// First, while the heap holds nothing from the other measures.
{
  const { library, finish } = setUp();
  const baton = library();
  async function heapAfter(runs: number): Promise<number> {
    for (let run = 0; run < runs; run++) await finish('fan 50', {}, baton);
    server.requests.length = 0;
    await new Promise((resolve) => setTimeout(resolve, 100));
    gc!();
    const { heapUsed, external } = process.memoryUsage();
    return heapUsed + external;
  }
  const early = await heapAfter(5);
  ratio('Memory after 50 runs, over that after 5', await heapAfter(45), early, { atMost: 1.2 });
}

{
  const { cli } = setUp();
  const waits: number[] = [];
  for (let run = 0; run < 9; run++) {
    const [began, first] = [performance.now(), arrivals.length];
    await cli('run', 'fan 1');
    waits.push(arrivals[first] - began);
  }
  const bare = await time(() => once(spawn(process.execPath, ['-e', '']), 'close'));
  timeAgainst('CLI start to first request', median(waits), 250);
  ratio('  over starting Node', median(waits), bare);
}

for (const count of [50, 500]) {
  const { library, cli, finish } = setUp();
  const label = `Dependency's end to dependent's request, p95, chain of ${count}: library`;
  timeAgainst(label, handOverTime(await finish(`chain ${count}`, { budget: 50 })), 10);
  await cli('run', `chain ${count}`, '--budget', '50');
  timeAgainst('  CLI', handOverTime(await library().open()), 10);
}

{
  const [usual, large] = [
    await time(() => setUp().cli('run', 'fan 50'), 3),
    await time(() => setUp().cli('run', 'fan 500', '--budget', '50'), 3),
  ];
  figure('CLI, 50 sub-tasks on an instant model', usual);
  ratio('  500 of them', large, usual, { atMost: 12 });
}

for (const events of [10_000, 100_000]) {
  const { library, cli, finish } = setUp();
  const { folder, state } = await finish('fan 50');
  lengthenJournal(folder, events);
  timeAgainst(`Reopening a run of ${events} events: library`, await time(() => library().open(state.id), 3), 1000);
  timeAgainst('  CLI (baton diff)', await time(() => cli('diff'), 3), 1000);
}

for (const count of [100, 1000]) {
  const { library, cli, finish } = setUp();
  cloneRun((await finish('fan 4')).folder, count - 1);
  figure(`Listing ${count} runs: library`, await time(() => library().runs()));
  figure('  CLI (baton runs)', await time(() => cli('runs'), 3));
}

await server.close();

{
  const live = await startScriptedServer(serialFix, LIVE_PACE);
  const { cli, finish } = setUp(live);
  const [viaCli, viaLibrary] = await Promise.all([
    elapsed(() => cli('run', 'Fix.', '--agent', 'coder')),
    elapsed(() => finish('Fix.', { agent: 'coder' })),
  ]);
  figure('Four edits in a row by one agent, at a live pace: CLI', viaCli);
  figure('  library', viaLibrary);
  await live.close();
}
