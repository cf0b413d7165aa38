import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { drop, httpError, say } from '../../src/testing/scripted-server';
import { eventually } from '../support/editor';
import { composerOf, coordinate, runStatus, sendMessage, useScriptedEditor } from '../support/task-view';

const files = {
  'src/greeting.js': 'export const greeting = "hello from the file";\n',
  'src/broken.json': '{ "first": 1,\n  "second" 2 }\n',
  'ignored/greeting.js': '',
  '.gitignore': 'ignored\n',
};

describe('the composer', function () {
  const { editor, model } = useScriptedEditor(this, { files });
  const lastRequest = () => model.server.requests.at(-1);

  async function paste(name: string, bytes: Uint8Array) {
    await composerOf(await editor().webview('task')).evaluate(
      (element, file) => {
        const clipboardData = new DataTransfer();
        clipboardData.items.add(new File([new Uint8Array(file.bytes)], file.name));
        element.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
      },
      { name, bytes: [...bytes] },
    );
  }

  it('refuses an empty task, and says why', async () => {
    const task = await coordinate(editor(), '  ');
    await task.getByText('The task is empty. Describe it first.').waitFor();
    await editor().screenshot('empty-task');
    assert.equal(model.server.requests.length, 0);
  });

  it('completes @file by keyboard, and attaches the file', async () => {
    model.script = () => say('It greets.');
    const task = await editor().webview('task');
    await composerOf(task).fill('');
    await composerOf(task).pressSequentially('Ask @types/node about @gree');
    await task.getByRole('option', { name: 'src/greeting.js', selected: true }).waitFor();
    await eventually(async () => assert.equal(await task.getByRole('option').count(), 1));
    await editor().screenshot('mention');
    await composerOf(task).press('Enter');
    assert.equal(await composerOf(task).inputValue(), 'Ask @types/node about @src/greeting.js ');
    await composerOf(task).press('Enter');
    await task.getByText('It greets.').waitFor();
    assert.match(lastRequest()?.prompt ?? '', /hello from the file/);
    assert.doesNotMatch(lastRequest()?.prompt ?? '', /does not exist/);
  });

  it('carries a selection, problems, an image and data, and keeps them over a reload', async () => {
    model.script = () => say('All seen.');
    await editor().openFile('src/broken.json');
    await editor().page.locator('.squiggly-error').first().waitFor();
    await editor().page.keyboard.press('Shift+ArrowDown');
    await editor().command('Baton: Start task on selection');
    let task = await editor().webview('task');
    await task.getByText('src/broken.json:1-1').waitFor();
    await task.getByRole('button', { name: 'Attach', exact: true }).click();
    await editor().pick('Problems');
    await task.getByText('1 problem').waitFor();
    await paste('shot.png', readFileSync(join(import.meta.dirname, '../../media/icon.png')));
    await task.getByRole('button', { name: 'Remove shot.png' }).waitFor();
    await paste('order.yaml', Buffer.from('\ufeffquantity: 3\r\n'));
    await task.getByRole('button', { name: 'Remove order.yaml' }).waitFor();
    await paste('.env', Buffer.from('PIN=4711'));
    await editor().dialog.getByText('.env may hold secrets').waitFor();
    await editor().dialog.getByRole('button', { name: 'Cancel' }).click();
    await paste('tool.exe', new Uint8Array([77, 90, 0, 0, 1, 0, 0, 2, 0, 0, 0]));
    await task.getByText(/tool\.exe is a binary file/).waitFor();
    await editor().screenshot('attachments');

    await editor().reload();
    await editor().showSideBar();
    task = await editor().webview('task');
    await task.getByRole('button', { name: 'Remove order.yaml' }).waitFor();
    await sendMessage(task, 'Look at these');
    await task.getByText('All seen.').waitFor();
    for (const part of ['{ "first": 1,', 'src/broken.json:2 error', 'quantity: 3'])
      assert.ok(lastRequest()?.prompt.includes(part), part);
    assert.doesNotMatch(lastRequest()?.text ?? '', /4711/);
    assert.match(JSON.stringify(lastRequest()?.body), /"media_type":"image\/png"/);
    await task.getByRole('list', { name: 'Attachments' }).waitFor({ state: 'detached' });
  });

  it('starts a task from the explorer, with the chosen model and budget', async () => {
    model.script = () => say('Chosen.');
    await editor().command('View: Show Explorer');
    await editor().page.getByRole('treeitem', { name: 'greeting.js' }).first().click({ button: 'right' });
    await editor().page.getByRole('menuitem', { name: 'Baton' }).hover();
    await editor().page.getByRole('menuitem', { name: 'Start task on files' }).click({ delay: 200 });
    const task = await editor().webview('task');
    await task.getByRole('list', { name: 'Attachments' }).getByText('src/greeting.js').waitFor();
    await task.getByRole('button', { name: /^Model/ }).click();
    await editor().pick(/haiku/i);
    await task.getByRole('button', { name: /^Model: .*haiku/ }).waitFor();
    await task.getByRole('button', { name: /^Budget/ }).click();
    await editor().answer('The most that the run may spend', '2,50');
    await task.getByRole('button', { name: 'Budget: $2.50' }).waitFor();
    await sendMessage(task, 'Explain');
    await task.getByText('Chosen.').waitFor();
    await task.getByTitle('The budget is $2.50.').waitFor();
    assert.match(lastRequest()?.model ?? '', /haiku/);
  });

  it('names the remedy for a wrong key', async () => {
    model.script = () => httpError(401, { message: 'invalid x-api-key' });
    const task = await coordinate(editor(), 'Anything');
    await runStatus(task, 'Failed').waitFor();
    await task.getByText(/Baton: Set API key/).waitFor();
    await editor().screenshot('wrong-key');
    assert.doesNotMatch(lastRequest()?.prompt ?? '', /<selection|<file /, 'an earlier attachment was sent again');
    model.script = () => say('The key works now.');
    await task.getByRole('button', { name: 'Try again' }).click();
    await task.getByText('The key works now.').waitFor();
  });

  it('says that the server is not answering, and stops on request', async () => {
    model.script = () => drop();
    const task = await coordinate(editor(), 'Anything');
    await task
      .getByText(/127\.0\.0\.1.*Trying again/)
      .first()
      .waitFor();
    await editor().screenshot('unreachable');
    await task.getByRole('button', { name: 'Stop the run' }).click();
    await runStatus(task, 'Stopped').waitFor();
  });
});
