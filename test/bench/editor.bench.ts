/** The installed extension in a real editor. What must be measured inside its extension host is in `in-editor.ts`. */
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createBaton } from '../../src/index';
import { startScriptedServer } from '../../src/testing/scripted-server';
import { figure } from '../support/bench';
import { openEditor } from '../support/editor';
import { runHostSuite } from '../support/host-suite';
import { cloneRun, LIVE_PACE, serialFix, team } from '../support/workloads';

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
for (const [label, value, unit] of JSON.parse(readFileSync(figures, 'utf8'))) figure(label, value, unit);
rmSync(scratch, { recursive: true });

for (const count of [100, 1000]) {
  const editor = await openEditor({ env: servers.instant.env });
  try {
    const baton = createBaton({ folder: editor.workspace, home: editor.env.BATON_HOME, env: servers.instant.env });
    cloneRun((await (await baton.coordinate('fan 4')).result()).run.folder, count - 1);
    await editor.page.waitForTimeout(5000);
    const shown = editor.page.evaluate(`new Promise((resolve) => {
      addEventListener('mousedown', ({ timeStamp }) => {
        const look = () => (document.querySelector('[role=treeitem][aria-label*="fan 4"]') ? resolve(performance.now() - timeStamp) : requestAnimationFrame(look));
        look();
      }, { capture: true, once: true });
    })`);
    await editor.showSideBar();
    figure(`First click on Baton until ${count} past runs show, with activation`, (await shown) as number);
  } finally {
    await editor.close();
  }
}
await Promise.all(Object.values(servers).map((server) => server.close()));
