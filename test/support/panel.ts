/** Driving the run panel, for its UI tests and its benchmark. */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { FrameLocator } from 'playwright-core';
import { eventually, type Editor } from './editor';
import { coordinate } from './task-view';

export async function startTask(editor: Editor, task: string): Promise<FrameLocator> {
  await coordinate(editor, task);
  const panel = await editor.webview('panel');
  await panel.getByRole('heading', { name: task }).waitFor();
  return panel;
}

export const nodeOf = (panel: FrameLocator, id: string) => panel.locator(`[data-node="${id}"]`);

export const detailsOf = (panel: FrameLocator) => panel.getByRole('region', { name: 'Details' });

/** Waits until a node's label, as a screen reader gets it, matches. */
export const nodeSays = (panel: FrameLocator, id: string, name: RegExp) =>
  nodeOf(panel, id).and(panel.getByRole('treeitem', { name })).waitFor();

/** An entry of a plan. Its brief starts with a marker by which `jobOf` knows its requests. */
export const entry = (id: string, specialist: string, brief: string, more: object = {}) => ({
  id,
  specialist,
  description: `Job ${id}: ${brief}`,
  ...more,
});

export const jobOf = ({ prompt }: { prompt: string }) => /Job ([\w-]+):/.exec(prompt)?.[1];

/** The serious and critical findings of axe, in the theme that is showing. */
export async function accessibilityFaults(view: FrameLocator): Promise<string[]> {
  const source = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
  const frame = await eventually(async () => (await (await view.locator('body').elementHandle())!.ownerFrame())!);
  await frame.evaluate(source);
  const { violations } = await frame.evaluate<any>('axe.run(document, { iframes: false })');
  return violations
    .filter(({ impact }: any) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }: any) =>
      nodes.map((node: any) => `${id}: ${node.html.slice(0, 140)} ${node.failureSummary}`),
    );
}

/** For tests that follow one run from start to end: after a failure, the rest would only wait in vain. */
export function inOneScenario(suite: Mocha.Suite): void {
  suite.beforeEach('the steps before', () => {
    if (suite.tests.some(({ state }) => state === 'failed')) throw new Error('An earlier step of this run failed.');
  });
}
