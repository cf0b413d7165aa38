import { rgPath } from '@vscode/ripgrep';
import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checkout } from '../../.scripts/programs';
import { playDemo } from '../../src/demo/play';
import { temporarySample } from '../../src/demo/sample';
import { createEngine } from '../../src/run/engine';
import { folderWorkspace } from '../../src/staging/workspace';

/** An engine on a fresh copy of the sample. It has no model, so only the demo's script can answer. */
export async function openSample() {
  const folder = await temporarySample(checkout);
  const home = join(dirname(folder), 'home');
  const engine = createEngine({
    workspace: folderWorkspace(folder),
    models: { resolve: () => Promise.reject(new Error("The demo asked for the user's model.")) },
    home,
    ripgrep: rgPath,
    interactive: false,
    trusted: () => true,
  });
  return {
    folder,
    home,
    engine,
    async play() {
      const run = await playDemo(engine, { pace: {}, trust: true });
      await run.settled();
      return run;
    },
    async close() {
      await engine.dispose();
      rmSync(dirname(folder), { recursive: true, force: true });
    },
  };
}

export type Sample = Awaited<ReturnType<typeof openSample>>;
