import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { createBaton } from '../../src/index';
import { call, say, stall } from '../../src/testing/scripted-server';
import { eventually } from '../support/editor';
import { report } from '../support/replies';
import { composerOf, coordinate, runStatus, useScriptedEditor } from '../support/task-view';

const write = (name: string) => [call('Write', { file_path: name, content: `${name}\n` }), report(`Wrote ${name}.`)];
const writer = (id: string, ...dependencies: string[]) => ({
  id,
  specialist: 'coder',
  description: `Write ${id}.txt.`,
  dependencies,
});

describe('runs that outlast their window', function () {
  const { editor, model } = useScriptedEditor(this, { files: { 'a.txt': 'one\n' }, settings: { 'baton.budget': 0.5 } });
  afterEach(() => assert.deepEqual(model.server.faults, []));

  it('brings back the run and the draft after a reload, and repeats no finished call', async () => {
    let reloaded = false;
    model.script = ({ tools, turn, prompt }) => {
      if (tools.includes('Plan'))
        return turn ? say('Both written.') : call('Plan', { sub_tasks: [writer('first'), writer('second', 'first')] });
      if (!prompt.includes('Write second.txt.')) return write('first.txt');
      return reloaded ? write('second.txt') : stall();
    };
    let task = await coordinate(editor(), 'Write two files');
    await eventually(() => assert.equal(model.server.requests.length, 3));
    await (await editor().webview('panel')).getByRole('treeitem', { name: /^second/ }).waitFor();
    await composerOf(task).fill('Half a thought');
    await editor().reload();
    reloaded = true;

    await editor().showSideBar();
    task = await editor().webview('task');
    await runStatus(task, 'Paused').waitFor();
    await editor()
      .treeItem('Subagents', /^first, complete/)
      .waitFor();
    await task.getByText('1 file to review').waitFor();
    assert.equal(await composerOf(task).inputValue(), 'Half a thought');
    await editor().screenshot('interrupted');

    await task.getByRole('button', { name: 'Resume' }).click();
    await task.getByText('Both written.').waitFor();
    await task.getByText('2 files to review').waitFor();
    assert.equal(model.server.requests.length, 5);
    await composerOf(task).fill('');
  });

  it('pauses at the budget, and goes on with more', async () => {
    model.script = ({ turn }) =>
      turn ? say('Worth it.') : { blocks: [call('Read', { file_path: 'a.txt' })], usage: { output: 60_000 } };
    const task = await coordinate(editor(), 'Spend a lot');
    await task.getByRole('button', { name: 'Raise budget…' }).click();
    await editor().screenshot('budget');
    await editor().answer('The most that the run may spend', '$200');
    await runStatus(task, 'Complete').waitFor();
  });

  it('lists a run that the CLI made, opens it for review, and deletes it', async () => {
    model.script = ({ turn }) => (turn ? say('Written.') : call('Write', { file_path: 'cli.txt', content: 'x\n' }));
    const cli = join(import.meta.dirname, '../../dist/cli.js');
    const { workspace: cwd, env } = editor();
    await promisify(execFile)(process.execPath, [cli, 'run', 'From the terminal', '--agent', 'coder'], { cwd, env });
    const row = editor().treeItem('Subagents', /^From the terminal/);
    await row.click();
    await editor()
      .treeItem('Changes', /cli\.txt/)
      .waitFor();

    await editor().command('Baton: Delete run…');
    await editor().pick('From the terminal');
    await editor()
      .dialog.getByText(/1 changed file that you have not applied/)
      .waitFor();
    await editor().dialog.getByRole('button', { name: 'Delete' }).click();
    await row.waitFor({ state: 'detached' });
    await (await editor().webview('task')).getByText('Coordinate a task').waitFor();
  });

  it('lists the newest runs, and leads to the older ones', async () => {
    model.script = () => say('Nothing to do.');
    const { workspace: folder, env } = editor();
    const baton = createBaton({ folder, home: env.BATON_HOME, env });
    for (let n = 1; n <= 55; n++) await (await baton.coordinate(`Chore ${n} of 55`, { agent: 'explorer' })).result();
    await editor()
      .treeItem('Subagents', /^Chore 55 of/)
      .waitFor();
    await editor().view('Subagents').getByRole('tree').press('End');
    const older = editor().treeItem('Subagents', 'Older runs…');
    await older.waitFor();
    await editor().screenshot('older-runs');
    await older.click();
    await editor().quickInput.fill('Chore 1 of');
    await editor().pick('Chore 1 of 55');
    await (await editor().webview('task')).getByText('Chore 1 of 55').waitFor();
  });
});
