import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { drop, httpError, say } from '../../src/testing/scripted-server';
import { eventually } from '../support/editor';
import { composerOf, coordinate, runStatus, sendMessage, useScriptedEditor } from '../support/task-view';

const IMAGE = join(import.meta.dirname, '../../media/icon.png');
/** As the browser's debugging protocol writes it. */
const SHIFT = 8;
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
    await paste('shot.png', readFileSync(IMAGE));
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
    const file = editor().page.getByRole('treeitem', { name: 'greeting.js' }).first();
    await editor().contextMenu(file, 'Baton', 'Start task on files');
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

  it('attaches what is browsed to, pasted and dropped', async () => {
    model.script = () => say('All here.');
    const { page, workspace } = editor();
    const task = await editor().webview('task');
    const attached = (name: string) => task.getByRole('button', { name: `Remove ${name}` }).waitFor();
    const outside = (name: string, text: string) => {
      const path = join(workspace, '..', name);
      writeFileSync(path, text);
      return path;
    };

    await task.getByRole('button', { name: 'Attach', exact: true }).click();
    await editor().pick('Image or data file');
    await editor().quickRows.getByText('..', { exact: true }).waitFor();
    await editor().quickInput.fill(outside('browsed.csv', 'found,1\n'));
    await editor().quickRows.getByText('browsed.csv').waitFor();
    await editor().quickInput.press('Enter');
    await attached('browsed.csv');

    await composerOf(task).click();
    await page.evaluate(
      (bytes) => {
        const image = new Blob([new Uint8Array(bytes)], { type: 'image/png' });
        return navigator.clipboard.write([new ClipboardItem({ 'image/png': image })]);
      },
      [...readFileSync(IMAGE)],
    );
    await page.keyboard.press('Control+v');
    await attached('image.png');

    const box = await composerOf(task).boundingBox();
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    const browser = await page.context().newCDPSession(page);
    async function dropFromOutside(dragged: { files?: string[]; items?: { mimeType: string; data: string }[] }) {
      const data = { items: [], dragOperationsMask: 1, ...dragged };
      for (const type of ['dragEnter', 'dragOver', 'drop'] as const)
        await browser.send('Input.dispatchDragEvent', { type, x, y, data, modifiers: SHIFT });
    }
    await dropFromOutside({ files: [outside('dropped.csv', 'fell,2\n')] });
    await attached('dropped.csv');
    const link = `${model.server.url}/spec`;
    await dropFromOutside({ items: ['text/uri-list', 'text/plain'].map((mimeType) => ({ mimeType, data: link })) });
    await eventually(async () => assert.equal((await composerOf(task).inputValue()).trim(), link));

    await editor().openFile('.gitignore');
    await editor().openFile('src/broken.json');
    const tab = (name: string) => page.locator('.tab', { hasText: name });
    await tab('.gitignore').click({ modifiers: ['Control'] });
    await tab('broken.json').hover();
    await page.mouse.down();
    await page.mouse.move(x + 400, y, { steps: 3 });
    await page.keyboard.down('Shift');
    await page.mouse.move(x, y, { steps: 8 });
    await page.mouse.up();
    await page.keyboard.up('Shift');
    await attached('src/broken.json');
    await attached('.gitignore');
    await editor().screenshot('attachments-dropped');

    await sendMessage(task, 'Take these');
    await task.getByText('All here.').waitFor();
    for (const part of ['found,1', 'fell,2', '"second" 2']) assert.ok(lastRequest()?.text.includes(part), part);
    assert.match(JSON.stringify(lastRequest()?.body), /"media_type":"image\/png"/);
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
