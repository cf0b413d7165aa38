import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, say } from '../../src/testing/scripted-server';
import { patchOf, startAgent } from '../support/a2a';
import { eventually } from '../support/editor';
import { signal } from '../support/replies';
import { coordinate, runStatus, useScriptedEditor } from '../support/task-view';

describe('a remote agent', function () {
  const { editor, model } = useScriptedEditor(this, { env: { TRANSLATOR_TOKEN: 'a-token-for-the-translator' } });
  let agent: Awaited<ReturnType<typeof startAgent>>;
  after(() => agent?.close());

  async function inBothThemes(name: string) {
    for (const theme of ['light', 'dark'] as const) {
      await editor().setTheme(theme);
      await editor().screenshot(`remote-${name}-${theme}`);
    }
  }

  it('is shown its work only after consent, is drawn while it works, and has its patch staged', async () => {
    const release = signal();
    agent = await startAgent(async (turn) => {
      turn.status('WORKING', 'Looking up the greeting');
      await release.fired;
      turn.answer('The greeting is in French now.');
      turn.patch(patchOf('greeting.txt', 'Hello', 'Bonjour'));
    });
    const { workspace } = editor();
    mkdirSync(join(workspace, '.baton'), { recursive: true });
    writeFileSync(join(workspace, 'greeting.txt'), 'Hello\n');
    writeFileSync(
      join(workspace, '.baton/agents.yaml'),
      `agents:\n  translator:\n    description: Translates.\n    url: ${agent.url}\n    tokenEnv: TRANSLATOR_TOKEN\n`,
    );
    const sub_tasks = [
      { id: 'french', specialist: 'translator', description: 'Put the greeting in French.', files: ['greeting.txt'] },
    ];
    model.script = ({ turn }) => (turn ? say('It is translated.') : call('Plan', { sub_tasks }));

    const task = await coordinate(editor(), 'Translate the greeting');
    const details = task.getByRole('group', { name: 'Details' });
    assert.match(await details.innerText(), /127\.0\.0\.1[^]*TRANSLATOR_TOKEN[^]*unconfined[^]*in French[^]*Hello/);
    assert.deepEqual(agent.requests, []);
    const panel = await editor().webview('panel');
    await inBothThemes('consent');
    await task.getByRole('button', { name: 'This run' }).click();

    await editor()
      .treeItem('Subagents', /^french, running, .*Looking up the greeting/)
      .waitFor();
    await panel.getByRole('treeitem', { name: /^french/ }).click();
    await panel
      .getByText(/It is unconfined/)
      .first()
      .waitFor();
    release.fire();
    await runStatus(task, 'Complete').waitFor();
    await panel.getByText('Stage its patch').waitFor();
    await inBothThemes('staged');
    assert.equal(editor().read('greeting.txt'), 'Hello\n');

    await editor()
      .treeItem('Changes', /greeting\.txt/)
      .waitFor();
    await editor().action(editor().view('Changes'), /^Apply/);
    await eventually(() => assert.equal(editor().read('greeting.txt'), 'Bonjour\n'));
  });
});
