/** The run panel in a real editor, at a usual size and at ten times that. */
import { setTimeout as sleep } from 'node:timers/promises';

import { call, pause, say } from '../../src/testing/scripted-reply';
import { startScriptedServer } from '../../src/testing/scripted-server';
import { figure, median, ratio, timeAgainst } from '../support/bench';
import { openEditor } from '../support/editor';
import { lengthenTranscript } from '../support/long-transcript';
import { detailsOf, entry, nodeOf, startTask } from '../support/panel';
import { report, signal } from '../support/replies';
import { longestFrame, stopwatchFor } from '../support/stopwatch';
import { LIVE_PACE } from '../support/workloads';

const STREAMED = Array.from(
  { length: 60 },
  (_, n) => `Paragraph ${n} has **bold** words, \`code\` and a list:\n\n- one\n- two\n\n`,
).join('');

const [NODE, OUTCOME] = ['[data-node="t0"]', '.outcome'];
const OPENINGS = 5;

async function measure(subTasks: number, entries: number): Promise<number> {
  console.log(`  ${subTasks} sub-tasks, and a transcript of ${entries} entries`);
  const go = signal();
  let finished = signal();
  let talking = false;
  let slow = 16;
  const pace = { tokensPerSecond: 1000 };
  const plan = Array.from({ length: subTasks }, (_, n) =>
    entry(`t${n}`, 'explorer', 'Read.', { dependencies: n % 3 ? [`t${n - 1}`] : [] }),
  );
  const server = await startScriptedServer((request) => {
    if (!request.tools.length || (request.body.messages.length > 100 && /summar/i.test(request.lastText)))
      return say('I read a file.');
    const works = !request.tools.includes('Plan');
    const live = works && slow-- > 0;
    pace.tokensPerSecond = live ? LIVE_PACE.tokensPerSecond : 1000;
    if (works) {
      const blocks = [
        pause(go.fired),
        say(talking || live ? STREAMED : 'Reading.'),
        report(talking ? 'Streamed.' : 'Read.'),
      ];
      return { blocks, usage: { input: 1000 } };
    }
    if (request.turn === 0) return call('Plan', { context: '', sub_tasks: plan });
    finished.fire();
    return say('Done.');
  }, pace);
  const editor = await openEditor({ env: server.env, settings: { 'baton.concurrency': 16, 'baton.budget': 500 } });
  try {
    let panel = await startTask(editor, 'Read everything');
    await nodeOf(panel, 't0').waitFor();
    const streaming = await longestFrame(editor, () => (go.fire(), sleep(10_000)));
    timeAgainst('  Longest frame, with 16 agents streaming at a live pace', streaming, 100);
    figure('    while the rest end as fast as the machine allows', await longestFrame(editor, () => finished.fired));
    await panel.getByRole('status').getByText('Complete').waitFor();
    await editor.command('View: Close All Editors');
    await lengthenTranscript(editor.env.BATON_HOME!, 't0', entries);
    const timeClick = await stopwatchFor(editor, [NODE, OUTCOME]);
    const task = await editor.webview('task');
    const showGraph = task.getByRole('button', { name: 'Show graph' });
    await showGraph.waitFor();

    const [graphs, transcripts, loads, frames]: number[][] = [[], [], [], []];
    for (let opening = 0; opening < OPENINGS; opening++) {
      if (opening) await editor.command('View: Close All Editors');
      await sleep(2000);
      graphs.push(await timeClick(showGraph, NODE));
      panel = await editor.webview('panel');
      await sleep(500);
      transcripts.push(await timeClick(nodeOf(panel, 't0'), OUTCOME));
      const shownAt = performance.now();
      frames.push(await longestFrame(editor, () => panel.locator('.transcript[aria-busy=false]').waitFor()));
      loads.push(performance.now() - shownAt);
    }
    timeAgainst('  Opening the panel', median(graphs), 1000);
    figure('    the first time', graphs[0]);
    timeAgainst('  Opening the transcript', median(transcripts), 1000);
    figure('    its earlier pages, which arrive after that', median(loads));
    figure('    the longest frame meanwhile', median(frames));

    talking = true;
    finished = signal();
    await detailsOf(panel).getByRole('button', { name: 'Message' }).click();
    const composer = task.getByRole('textbox', { name: /t0/ });
    await composer.fill('Go on');
    await composer.press('Enter');
    timeAgainst(
      '  Longest frame, with the transcript streaming',
      await longestFrame(editor, () => finished.fired),
      100,
    );
    await detailsOf(panel).getByText('Streamed.', { exact: true }).waitFor();
    return median(graphs) + median(transcripts);
  } catch (error) {
    console.log(`Screenshot: ${await editor.screenshot('failed-panel-bench')}`);
    throw error;
  } finally {
    await editor.close();
    await server.close();
  }
}

const large = await measure(500, 10_000);
ratio('Opening both, at ten times the size', large, await measure(50, 1000), { atMost: 2 });
