import { fileURLToPath } from 'node:url';
import { playDemo } from '../demo/play';
import { temporarySample } from '../demo/sample';
import { DEMO_TASK } from '../demo/script';
import { conclude, follow } from './follow';
import { engineIn } from './host';
import { diffCommand } from './review';

/** Plays the sample's task on a fresh copy, and prints its diff. */
export async function demoCommand({ fast }: { fast?: boolean }): Promise<void> {
  const folder = await temporarySample(fileURLToPath(new URL('..', import.meta.url)));
  console.error('This is a scripted demo. No model is called; the tools, edits and checks are real.');
  console.error(`\nTask: ${DEMO_TASK}\n`);
  const engine = engineIn(folder);
  // The only command that this fresh copy names is the sample's own test.
  const run = await playDemo(engine, { trust: true, pace: fast ? {} : undefined });
  await follow(engine, run);
  await diffCommand(run);
  console.log();
  await conclude(run, {});
  console.error(`Run those in the copy of the sample: ${folder}`);
}
