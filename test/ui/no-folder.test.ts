import { useEditor } from '../support/editor';

describe('a window with no folder', function () {
  const editor = useEditor(this, { noFolder: true });

  it('says so, and offers to open one', async () => {
    await editor().command('Baton: Coordinate task');
    await editor().notification('No folder is open').getByRole('button', { name: 'Open Folder' }).waitFor();
    const task = await editor().webview('task');
    await editor().screenshot('no-folder');
    await task.getByRole('button', { name: 'Open Folder' }).click();
    await editor().page.locator('.quick-input-title', { hasText: 'Open Folder' }).waitFor();
    await editor().page.keyboard.press('Escape');
  });

  it('plays the demo from the walkthrough, on a copy of the sample, and resumes it after a reload', async () => {
    const { page } = editor();
    await editor().command('Welcome: Open Walkthrough...');
    await editor().pick('Get started with Baton');
    await Promise.all([page.waitForEvent('load'), page.getByRole('button', { name: 'Play the Demo' }).click()]);
    await editor().ready();
    let task = await editor().webview('task');
    await task.getByText('scripted demo', { exact: true }).waitFor();
    await task.getByRole('button', { name: 'This run' }).waitFor();
    await editor().screenshot('demo-consent');

    await editor().reload();
    task = await editor().webview('task');
    await task.getByRole('button', { name: 'Resume' }).click();
    await task.getByRole('button', { name: 'This run' }).click();
    await task.locator('.run-bar').getByText('Complete').waitFor();
    await task.getByText(/files to review/).waitFor();
    await editor().screenshot('demo');
  });
});
