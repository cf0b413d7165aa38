/** The installed extension in a real editor. What must be measured inside its extension host is in `in-editor.ts`. */
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createBaton } from '../../src/index';
import { startScriptedServer } from '../../src/testing/scripted-server';
import { elapsed, figure, median, timeAgainst } from '../support/bench';
import { openEditor, type Editor } from '../support/editor';
import { runHostSuite } from '../support/host-suite';
import { stopwatchFor } from '../support/stopwatch';
import { composerOf, openChat } from '../support/task-view';
import { cloneRun, LIVE_PACE, MODULES, serialFix, team } from '../support/workloads';

const servers = {
  instant: await startScriptedServer(team),
  live: await startScriptedServer(
    (request) => (request.prompt.includes('Fix.') ? serialFix : team)(request),
    LIVE_PACE,
  ),
};

const scratch = mkdtempSync(join(tmpdir(), 'baton-bench-'));
const figures = join(scratch, 'figures.json');
process.env.BENCH = JSON.stringify({ figures, instant: servers.instant.env, live: servers.live.env });
await runHostSuite([join(import.meta.dirname, 'in-editor.ts')], join(scratch, 'tally'));
for (const [label, value, unitOrTarget] of JSON.parse(readFileSync(figures, 'utf8')))
  if (typeof unitOrTarget === 'number') timeAgainst(label, value, unitOrTarget);
  else figure(label, value, unitOrTarget);
rmSync(scratch, { recursive: true });

{
  const editor = await openEditor({ env: servers.live.env, files: MODULES });
  try {
    const task = await openChat(editor, 'coder');
    await composerOf(task).fill('Fix.');
    const page = await (await task.locator('body').elementHandle()).ownerFrame();
    const taken = await elapsed(async () => {
      await editor.page.keyboard.press('Enter');
      await page.waitForFunction(() => document.querySelector('.run-bar [role=status]')?.textContent === 'Complete');
    });
    figure('Four edits in a row by one agent, at a live pace, from Enter to Complete', taken);
  } finally {
    await editor.close();
  }
}

const RUN_ROW = '[role=treeitem][aria-label*="fan 4"]';
const WINDOWS = 5;

async function activationTime(editor: Editor): Promise<number> {
  await editor.command('Developer: Show Running Extensions');
  const row = editor.page.locator('.runtime-extensions-editor .monaco-list-row', { hasText: 'Baton' });
  return Number(/Activation: (\d+)ms/.exec(await row.innerText())![1]);
}

for (const count of [100, 1000]) {
  const editor = await openEditor({ env: servers.instant.env, files: { 'settings.yaml': 'a: 1\n' } });
  try {
    const baton = createBaton({ folder: editor.workspace, home: editor.env.BATON_HOME, env: servers.instant.env });
    cloneRun((await (await baton.coordinate('fan 4')).result()).run.folder, count - 1);
    const timeClick = await stopwatchFor(editor, [RUN_ROW]);
    await editor.showSideBar();
    await editor.page.locator(RUN_ROW).first().click();
    await editor.treeItem('Subagents', /^t0/).waitFor();
    const activations: number[] = [];

    /** Each click is the first in a window that has just loaded, so the last run is reopened too. */
    async function firstClicks(active: boolean): Promise<number> {
      const clicks: number[] = [];
      for (let window = 0; window < WINDOWS; window++) {
        await editor.command('View: Show Explorer');
        await editor.reload();
        if (active) await editor.openFile('settings.yaml');
        await sleep(5000);
        clicks.push(await timeClick(editor.icon, RUN_ROW));
        if (!active) activations.push(await activationTime(editor));
        await editor.command('View: Close All Editors');
      }
      return median(clicks);
    }
    timeAgainst(`Opening the side bar until it shows its runs, with ${count} stored`, await firstClicks(true), 300);
    figure('  if that click also activates Baton', await firstClicks(false));
    timeAgainst("  activation then, by the editor's own count", median(activations), 100);
  } finally {
    await editor.close();
  }
}
await Promise.all(Object.values(servers).map((server) => server.close()));
