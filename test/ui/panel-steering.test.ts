import assert from 'node:assert/strict';
import type { FrameLocator } from 'playwright-core';
import { call, pause, say, streamError, type ScriptedReply } from '../../src/testing/scripted-reply';
import type { ScriptedRequest } from '../../src/testing/scripted-request';
import { startScriptedServer } from '../../src/testing/scripted-server';
import { eventually, useEditor } from '../support/editor';
import {
  accessibilityFaults,
  detailsOf,
  entry,
  inOneScenario,
  jobOf,
  nodeOf,
  nodeSays,
  startTask,
} from '../support/panel';
import { report, signal } from '../support/replies';

describe('steering and inspecting a run in the panel', function () {
  inOneScenario(this);
  const [work, slowWork] = [signal(), signal()];
  let server: Awaited<ReturnType<typeof startScriptedServer>>;
  let panel: FrameLocator;
  let overloaded = false;

  const team = [
    entry('api', 'explorer', 'Read the API.', { model: 'haiku' }),
    entry('store', 'coder', 'Change the store.', { writes: ['src/store.js'] }),
    entry('cli', 'coder', 'Change the CLI.', { writes: ['src/**'] }),
    entry('spare', 'explorer', 'Not needed.'),
  ];

  function script(request: ScriptedRequest): ScriptedReply {
    const job = jobOf(request);
    if (!job && request.turn === 0)
      return call('Plan', { context: '', sub_tasks: [entry('lone', 'coder', 'Do it all.')] });
    if (!job && request.turn === 1) return call('Plan', { context: 'Keep the tests green.', team: 4, sub_tasks: team });
    if (!job) return say('All done.');
    if (job === 'docs' && !overloaded) {
      overloaded = true;
      return [say('Read'), streamError()];
    }
    if (request.turn === 0)
      return [pause(work.fired), call('Read', { file_path: job === 'api' ? 'missing.js' : 'src/store.js' })];
    return job === 'cli' ? [pause(slowWork.fired), report('cli is done.')] : report(`${job} is done.`);
  }

  const editor = useEditor(this, async () => {
    server = await startScriptedServer(script);
    const settings = { 'baton.planFirst': true, 'baton.concurrency': 2 };
    return { env: server.env, settings, files: { 'src/store.js': 'export const store = {};\n' } };
  });
  after(() => server.close());

  const button = (name: string) => panel.getByRole('button', { name, exact: true });
  const requestOf = (job: string) => server.requests.find((request) => jobOf(request) === job);

  it('sends the reason for a rejection to the coordinator', async () => {
    panel = await startTask(editor(), 'Use 4 agents');
    await button('Reject…').click();
    await panel.getByLabel('What should change in the plan').fill('Split it up.');
    await button('Reject plan').click();
    await nodeOf(panel, 'spare').waitFor();
    assert.match(server.requests[1]!.text, /Split it up\./);
    assert.equal(await nodeOf(panel, 'lone').count(), 0);
  });

  it('flags sub-tasks that own the same files, until an edit parts them', async () => {
    await nodeSays(panel, 'cli', /Owns the same files as.*store/);
    await nodeOf(panel, 'cli').click();
    await detailsOf(panel).getByText('so they run in turn').waitFor();
    await editor().screenshot('panel-held');
    await button('Edit').click();
    await panel.getByLabel('Files that it owns').fill('bin/**');
    await button('Save').click();
    await eventually(async () => assert.doesNotMatch((await nodeOf(panel, 'cli').textContent())!, /Owns/));
  });

  it('edits a brief, specialist, model, dependencies and failure class', async () => {
    await nodeOf(panel, 'store').click();
    await button('Edit').click();
    await panel.getByLabel('Brief').fill('Job store: Only read the store.');
    await panel.getByRole('combobox', { name: 'Specialist' }).selectOption('explorer');
    await panel.getByRole('textbox', { name: 'Model' }).fill('haiku');
    await panel.getByLabel('If it fails').selectOption('optional');
    await panel.getByRole('checkbox', { name: 'api' }).check();
    assert.deepEqual(await accessibilityFaults(panel), []);
    await editor().screenshot('panel-form');
    await button('Save').click();
    await nodeSays(panel, 'store', /explorer.*after api/);
    await detailsOf(panel)
      .getByText(/^Optional/)
      .waitFor();
  });

  it('refuses a cycle with its cause, and keeps what was typed', async () => {
    await nodeOf(panel, 'api').click();
    await button('Edit').click();
    await panel.getByRole('textbox', { name: 'Model' }).fill('');
    await panel.getByRole('checkbox', { name: 'store' }).check();
    await button('Save').click();
    await panel.getByRole('alert').getByText(/cycle/i).waitFor();
    await panel.getByRole('checkbox', { name: 'store' }).uncheck();
    await button('Save').click();
    await detailsOf(panel).getByRole('group', { name: 'Brief' }).waitFor();
    assert.equal(await detailsOf(panel).getByText('haiku').count(), 0);
  });

  it('removes one sub-task and adds another', async () => {
    await nodeOf(panel, 'spare').click();
    await button('Remove from the plan').click();
    await nodeOf(panel, 'spare').waitFor({ state: 'detached' });
    await button('Add a sub-task').click();
    await panel.getByRole('textbox', { name: 'Id', exact: true }).fill('docs');
    await panel.getByLabel('Brief').fill('Job docs: Read the docs.');
    await panel.getByRole('combobox', { name: 'Specialist' }).selectOption('explorer');
    await panel.getByLabel('Brief').press('Control+Enter');
    await nodeSays(panel, 'docs', /Waits for your approval/);
    assert.equal(server.requests.filter(jobOf).length, 0);
  });

  it('runs the plan as it was edited, and counts the team', async () => {
    await button('Approve plan').click();
    await panel.getByText('4 requested · 2 active · 2 queued · 0 completed').waitFor();
    work.fire();
    await panel.getByText('4 requested · 1 active · 0 queued · 3 completed').waitFor();
    const store = requestOf('store')!;
    assert.match(store.prompt, /Only read the store[^]*api is done|api is done[^]*Only read the store/);
    assert.match(store.model, /haiku/);
    assert.ok(!store.tools.includes('Edit'));
    assert.doesNotMatch(requestOf('api')!.model, /haiku/);
    assert.equal(requestOf('spare'), undefined);
    await nodeOf(panel, 'store').click();
    await detailsOf(panel).getByText(`haiku → anthropic/${store.model}`).waitFor();
  });

  it('pauses and resumes', async () => {
    await button('Pause').click();
    await button('Pausing…').waitFor();
    // Messages keep their order, so the engine has heard of the pause once this transcript arrives.
    await nodeOf(panel, 'docs').click();
    await detailsOf(panel).getByText('docs is done.').waitFor();
    slowWork.fire();
    await button('Resume').click();
    await panel.getByText('4 requested · 0 active · 0 queued · 4 completed').waitFor();
    await panel.getByRole('status').getByText('Complete').waitFor();
  });

  it('shows the critical path, the queue and retries on the timeline', async () => {
    await editor().command('Baton: Show timeline');
    const timeline = panel.getByRole('region', { name: 'Timeline' });
    await timeline.getByRole('button', { name: /^cli; on the critical path/ }).waitFor();
    await timeline.getByRole('button', { name: /^docs; Queued .*1 request retried/ }).click();
    await detailsOf(panel).getByRole('group', { name: 'Report' }).getByText('docs is done.').waitFor();
    assert.deepEqual(await accessibilityFaults(panel), []);
    await editor().screenshot('panel-timeline');
  });

  it('queries the journal, and goes from an event to its moment', async () => {
    await panel.getByRole('tab', { name: 'Journal' }).click();
    const choose = (name: string, value: string) => panel.getByRole('combobox', { name }).selectOption(value);
    const journal = panel.getByRole('region', { name: 'Journal' });
    await journal.getByText('runStarted').waitFor();
    await editor().screenshot('panel-journal');
    await choose('Kind', 'toolEnded');
    await choose('Agent', 'explorer');
    await choose('Status', 'failed');
    await panel.getByText('1 event', { exact: true }).waitFor();
    await journal.getByRole('button', { name: /toolEnded/ }).click();
    await journal.getByText('"kind": "toolEnded"').waitFor();
    await button('Show in the transcript').click();
    await detailsOf(panel).locator('.revealed').getByText('Read missing.js').waitFor();
    assert.deepEqual(await accessibilityFaults(panel), []);
    await editor().screenshot('panel-query');

    await choose('Sub-task', 'docs');
    await button('Clear the query').click();
    await journal.getByText('runStarted').waitFor();
    assert.deepEqual(server.faults, []);
  });
});
