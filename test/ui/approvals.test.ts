import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, say } from '../../src/testing/scripted-server';
import { eventually } from '../support/editor';
import { report, signal } from '../support/replies';
import { coordinate, runStatus, useScriptedEditor } from '../support/task-view';

const AGENTS = `
agents:
  runner:
    description: Runs commands.
    tools: [Read, Bash, Ask]
`;

const plan = (...ids: string[]) =>
  call('Plan', { sub_tasks: ids.map((id) => ({ id, specialist: 'runner', description: `Be ${id}.` })) });

describe('approvals and questions', function () {
  const { editor, model } = useScriptedEditor(this, { files: { '.baton/agents.yaml': AGENTS, '.env': 'PIN=4711\n' } });
  const lastResult = (id: string) =>
    model.server.requests.findLast(({ prompt }) => prompt.includes(`Be ${id}.`))?.results[0]?.text ?? '';
  afterEach(() => assert.deepEqual(model.server.faults, []));

  it('queues the requests of all agents, and holds up only those that ask', async () => {
    const [second, third] = [signal(), signal()];
    model.script = async ({ tools, turn, prompt }) => {
      if (tools.includes('Plan')) return turn ? say('All answered.') : plan('shell', 'secret', 'curious', 'free');
      if (turn || prompt.includes('Be free.')) return report('Done.');
      if (prompt.includes('Be shell.')) return call('Bash', { command: 'node -p "6*7"' });
      if (prompt.includes('Be secret.')) return second.fired.then(() => call('Read', { file_path: '.env' }));
      return third.fired.then(() => call('Ask', { question: 'Which colour?', options: ['Red', 'Blue'] }));
    };
    const task = await coordinate(editor(), 'Ask for things');
    const card = task.getByRole('region', { name: 'Needs you' });
    await card.getByText('Allow Bash for runner (shell)?').waitFor();
    second.fire();
    await card.getByText('1/2').waitFor();
    third.fire();
    await editor().statusBar('3 need you').waitFor();
    await editor()
      .treeItem('Subagents', /^free, complete/)
      .waitFor();
    await card.getByText('node -p "6*7"').waitFor();
    await editor().screenshot('approval');
    assert.equal(await editor().page.locator('.notification-list-item').count(), 0);

    await card.getByRole('button', { name: 'Once' }).click();
    await card.getByText('.env').first().waitFor();
    await card.getByRole('button', { name: 'Deny…' }).click();
    await editor().page.keyboard.insertText('Use the example file');
    await editor().page.keyboard.press('Enter');
    await card.getByText('Which colour?').waitFor();
    await editor().screenshot('question');
    await card.getByRole('button', { name: 'Blue' }).click();

    await task.getByText('All answered.').waitFor();
    assert.match(lastResult('shell'), /42/);
    assert.match(lastResult('secret'), /Use the example file/);
    assert.match(lastResult('curious'), /Blue/);
    assert.ok(model.server.requests.every(({ text }) => !text.includes('4711')));
  });

  it('notifies when the view is hidden, and stores an edited rule for later runs', async () => {
    const hidden = signal();
    let command = 'node -p 1';
    model.script = async ({ tools, turn }) => {
      if (tools.includes('Plan')) return turn ? say('It ran.') : plan('again');
      await hidden.fired;
      return turn ? report('Done.') : call('Bash', { command });
    };
    await coordinate(editor(), 'Run it');
    await editor()
      .treeItem('Subagents', /^again, running/)
      .waitFor();
    await editor().command('View: Show Explorer');
    await editor().page.getByRole('treeitem', { name: '.env' }).waitFor();
    hidden.fire();
    await editor().notification('runner needs your approval').getByRole('button', { name: 'Show' }).click();

    const task = await editor().webview('task');
    await task.getByRole('button', { name: 'Always…' }).click();
    await task.getByLabel(/^Rules to always allow/).fill('Bash(node -p *)');
    await editor().screenshot('always');
    await task.getByRole('button', { name: 'Always allow' }).click();
    await runStatus(task, 'Complete').waitFor();
    assert.match(readFileSync(join(editor().env.BATON_HOME, 'permissions.json'), 'utf8'), /Bash\(node -p \*\)/);

    command = 'node -p 1234+1';
    await coordinate(editor(), 'Run another');
    await task.getByText('It ran.').waitFor();
    assert.match(lastResult('again'), /1235/);
    await editor().command('Baton: Open stored permission rules');
    await editor().page.locator('.tab.active', { hasText: 'permissions.json' }).waitFor();
  });

  it('says when a long command is partly out of sight', async () => {
    const command = `${'echo harmless\n'.repeat(40)}node -p '"the last line"'`;
    model.script = ({ tools }) => (tools.includes('Plan') ? plan('long') : call('Bash', { command }));
    const task = await coordinate(editor(), 'Run a lot');
    await task.getByRole('button', { name: 'There is more. Show all' }).waitFor();
    await editor().screenshot('long-command');
    await task.getByRole('button', { name: 'There is more. Show all' }).click();
    const details = task.getByRole('group', { name: 'Details' });
    await eventually(async () => assert.ok(await details.evaluate((box) => box.scrollHeight <= box.clientHeight + 1)));
    await editor().action(editor().treeItem('Subagents', /^Run a lot, needs you/), 'Stop run');
    await runStatus(task, 'Stopped').waitFor();
    await details.waitFor({ state: 'detached' });
  });
});
