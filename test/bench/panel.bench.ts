/** The run panel in a real editor, at a usual size and at ten times that. */
import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

import { text } from '../../src/protocol/conversation';
import { noUsage } from '../../src/protocol/usage';
import { openJournal } from '../../src/run/journal';
import { call, pause, say } from '../../src/testing/scripted-reply';
import { startScriptedServer } from '../../src/testing/scripted-server';
import { figure, ratio } from '../support/bench';
import { openEditor, type Editor } from '../support/editor';
import { detailsOf, entry, nodeOf, startTask } from '../support/panel';
import { report, signal } from '../support/replies';

const STREAMED = Array.from(
  { length: 60 },
  (_, n) => `Paragraph ${n} has **bold** words, \`code\` and a list:\n\n- one\n- two\n\n`,
).join('');

/** Gives the first sub-task of the stored run an attempt with a long transcript, as no script could in good time. */
async function lengthenTranscript(home: string, entries: number): Promise<void> {
  const file = readdirSync(home, { recursive: true, encoding: 'utf8' }).find((path) => path.endsWith('.jsonl'))!;
  const folder = dirname(join(home, file));
  const journal = openJournal(folder, basename(folder));
  await journal.hold(() => {
    const { model, prompt } = [...journal.state.attempts.values()].find(({ subTask }) => subTask === 't0')!;
    const origin = { subTask: 't0', attempt: 'long', agent: 'explorer' };
    journal.emit({ kind: 'attemptStarted', role: 'worker', model, ...origin });
    journal.emit({ kind: 'promptChosen', prompt: prompt!, ...origin });
    journal.emit({ kind: 'prompted', blocks: [text('Job t0: Read on.')], ...origin });
    for (let n = 1; n < entries; n++) {
      const id = `call${n}`;
      const blocks = [
        text(`Step **${n}**.`),
        { type: 'tool_use' as const, id, name: 'Read', input: { file_path: 'a' } },
      ];
      journal.emit({ kind: 'replied', blocks, stop: 'tool_use', usage: noUsage(), ...origin });
      journal.emit({ kind: 'toolStarted', call: id, title: 'Read a', ...origin });
      journal.emit({ kind: 'toolEnded', call: id, result: { content: 'one line' }, ...origin });
    }
    const ending = { status: 'complete', report: { status: 'complete', summary: 'The long read is over.' } } as const;
    journal.emit({ kind: 'attemptEnded', evidence: { files: [], commands: [], doubts: [] }, ...ending, ...origin });
    journal.emit({ kind: 'subTaskEnded', subTask: 't0', ...ending });
    journal.emit({ kind: 'resultsDelivered', subTasks: ['t0'] });
  });
}

/**
 * Reports how long `work` takes, or its longest frame, beside the processor time of the window's main thread. The
 * workbench shares that thread with the panel. Other programs on the machine stretch only the first figure.
 */
async function profile(editor: Editor, label: string, kind: 'total' | 'longest', work: () => Promise<unknown>) {
  const session = await editor.page.context().newCDPSession(editor.page);
  const trace: any[] = [];
  session.on('Tracing.dataCollected', ({ value }) => value.forEach((event) => trace.push(event)));
  await session.send('Tracing.start', { categories: '-*,disabled-by-default-devtools.timeline' });
  await editor.page.evaluate(`{
    let last;
    window.longestFrame = 0;
    const tick = (now) => {
      longestFrame = Math.max(longestFrame, now - (last ?? now));
      last = now;
      window.nextFrame = requestAnimationFrame(tick);
    };
    requestAnimationFrame(tick);
  }`);
  const start = performance.now();
  await work();
  const elapsed = performance.now() - start;
  const frame = await editor.page.evaluate<number>('cancelAnimationFrame(window.nextFrame), longestFrame');
  await Promise.all([
    new Promise((done) => session.once('Tracing.tracingComplete', done)),
    session.send('Tracing.end'),
  ]);
  await session.detach();

  const main = trace.filter(({ name, args }) => name === 'thread_name' && args.name === 'CrRendererMain');
  const tasks = trace
    .filter(({ name, tid, tdur }) => name === 'RunTask' && tdur && main.some((thread) => thread.tid === tid))
    .map(({ tdur }) => tdur / 1000);
  const processor = tasks.reduce((a, b) => (kind === 'total' ? a + b : Math.max(a, b)), 0);
  figure(`  ${label}`, kind === 'total' ? elapsed : frame);
  figure(`    processor time${kind === 'total' ? '' : ' of the longest task'}`, processor);
  return processor;
}

async function measure(subTasks: number, entries: number): Promise<number> {
  console.log(`  ${subTasks} sub-tasks, and a transcript of ${entries} entries`);
  const go = signal();
  let finished = signal();
  let talking = false;
  const plan = Array.from({ length: subTasks }, (_, n) =>
    entry(`t${n}`, 'explorer', 'Read.', { dependencies: n % 5 ? [`t${n - 1}`] : [] }),
  );
  const server = await startScriptedServer(
    (request) => {
      if (request.body.messages.length > 100 && /summar/i.test(request.lastText)) return say('I read a file.');
      if (!request.tools.includes('Plan')) {
        const blocks = [pause(go.fired), say(talking ? STREAMED : 'Reading.'), report(talking ? 'Streamed.' : 'Read.')];
        return { blocks, usage: { input: 1000 } };
      }
      if (request.turn === 0) return call('Plan', { context: '', sub_tasks: plan });
      finished.fire();
      return say('Done.');
    },
    { tokensPerSecond: 1000 },
  );
  const editor = await openEditor({ env: server.env, settings: { 'baton.concurrency': 16, 'baton.budget': 500 } });
  try {
    let panel = await startTask(editor, 'Read everything');
    await profile(editor, 'Longest frame, with 16 agents at work', 'longest', () => (go.fire(), finished.fired));
    await panel.getByRole('status').getByText('Complete').waitFor();
    await editor.command('View: Close All Editors');
    await lengthenTranscript(editor.env.BATON_HOME!, entries);
    await editor.reload();
    const task = await editor.webview('task');
    const showGraph = task.getByRole('button', { name: 'Show graph' });
    await showGraph.waitFor();

    const graph = await profile(editor, 'Open the panel', 'total', async () => {
      await showGraph.dispatchEvent('click');
      panel = await editor.webview('panel');
      await nodeOf(panel, 't0').waitFor();
    });
    const transcript = await profile(editor, 'Open the transcript', 'total', async () => {
      await nodeOf(panel, 't0').dispatchEvent('click');
      await panel.locator('.outcome').waitFor();
    });

    talking = true;
    finished = signal();
    await detailsOf(panel).getByRole('button', { name: 'Message' }).click();
    const composer = task.getByRole('textbox', { name: /t0/ });
    await composer.fill('Go on');
    await profile(editor, 'Longest frame, with the transcript streaming', 'longest', async () => {
      await composer.press('Enter');
      await finished.fired;
    });
    await detailsOf(panel).getByText('Streamed.', { exact: true }).waitFor();
    return graph + transcript;
  } catch (error) {
    console.log(`Screenshot: ${await editor.screenshot('failed-panel-bench')}`);
    throw error;
  } finally {
    await editor.close();
    await server.close();
  }
}

const large = await measure(500, 10_000);
ratio('Processor time to open, at ten times the size', large, await measure(50, 1000), { atMost: 10 });
