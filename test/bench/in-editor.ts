/** The part of `editor.bench.ts` that runs in the extension host. The scripted models run outside it. */
import assert from 'node:assert/strict';
import { cpSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import * as vscode from 'vscode';
import { median } from '../support/bench';
import { cloneRun, handOverTime, lengthenJournal } from '../support/workloads';

const { figures: file, instant, live } = JSON.parse(process.env.BENCH!);
const figures: [label: string, value: number, unitOrTarget?: string | number][] = [];
const SAMPLE_MS = 1;

describe('in the extension host', function () {
  this.timeout(300_000);
  after(() => writeFileSync(file, JSON.stringify(figures)));
  let baton;

  async function finish(task: string, options?: object) {
    const { success, metadata, run } = await (await baton.coordinate(task, options)).result();
    assert.ok(success, metadata.cause);
    return run;
  }
  function useModel(env) {
    Object.assign(process.env, env);
    return vscode.workspace.getConfiguration('baton').update('models.anthropicUrl', env.ANTHROPIC_BASE_URL, true);
  }

  it('activation', async () => {
    // The editor's own start-up is left to settle first.
    await sleep(5000);
    await useModel(live);
    const extension = vscode.extensions.getExtension('baton.baton')!;
    assert.ok(!extension.isActive);
    const began = performance.now();
    baton = await extension.activate();
    figures.push(['Activation, as another extension waits for it', performance.now() - began, 100]);
  });

  for (const agents of [16, 160]) {
    it(`${agents} agents`, async () => {
      await vscode.commands.executeCommand('baton.coordinateTask');
      const delay = monitorEventLoopDelay({ resolution: SAMPLE_MS });
      const steps = Array.from({ length: agents }, (_, n) => ({ agent: 'coder', task: `stream ${n}` }));
      const running = baton.parallel(steps, { concurrency: agents, budget: 50 });
      delay.enable();
      await sleep(500);
      await vscode.commands.executeCommand('baton.showRun', { run: (await baton.runs())[0].id, subTask: 'step-1' });
      assert.ok((await running).every(({ success }) => success));
      delay.disable();
      figures.push([
        `Event loop delay at p99, ${agents} agents streaming, both webviews open`,
        delay.percentile(99) / 1e6 - SAMPLE_MS,
        20,
      ]);
    });
  }

  it('memory', async () => {
    await useModel(instant);
    setFlagsFromString('--expose-gc');
    const collect = runInNewContext('gc');
    async function heapAfter(runs: number): Promise<number> {
      for (let run = 0; run < runs; run++) await finish('fan 50');
      await sleep(1000);
      collect();
      return process.memoryUsage().heapUsed;
    }
    const early = await heapAfter(5);
    figures.push(['Memory after 50 runs, over that after 5', (await heapAfter(45)) / early, 'x']);
  });

  it('chains', async () => {
    for (const count of [50, 500]) {
      const run = await finish(`chain ${count}`, { budget: 50 });
      figures.push([`Dependency's end to dependent's request, p95, chain of ${count}`, handOverTime(run), 10]);
    }
  });

  it('long runs', async () => {
    const { folder } = await finish('fan 50');
    for (const events of [10_000, 100_000]) {
      const times: number[] = [];
      // The window keeps a run that it has opened, so each opening is of a new copy.
      for (let n = 0; n < 3; n++) {
        const id = `20250101-${String(events + n).padStart(9, '0')}-0000`;
        cpSync(folder, join(dirname(folder), id), { recursive: true });
        lengthenJournal(join(dirname(folder), id), events);
        const began = performance.now();
        await vscode.commands.executeCommand('baton.openRun', { run: id });
        times.push(performance.now() - began);
      }
      figures.push([`Reopening a run of ${events} events`, median(times), 1000]);
    }
    await finish('fan 4');
  });

  it('past runs', async () => {
    cloneRun((await baton.open()).folder, 1000 - (await baton.runs()).length);
    const began = performance.now();
    await vscode.commands.executeCommand('baton.refreshRuns');
    figures.push(['Refreshing the side bar with 1000 past runs', performance.now() - began, 300]);
  });
});
