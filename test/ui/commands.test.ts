import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, say } from '../../src/testing/scripted-server';
import { eventually } from '../support/editor';
import { CHANGE_GREET, FIX_APP, NPM_WORKSPACE } from '../support/npm-workspace';
import { report } from '../support/replies';
import { onlyChanges } from '../support/review-editor';
import { snapshot } from '../support/shell';
import { coordinate, useScriptedEditor } from '../support/task-view';

describe('commands and checks', function () {
  const { '.baton/agents.yaml': _, ...files } = NPM_WORKSPACE;
  const { editor, model } = useScriptedEditor(this, { files });
  const row = (name: RegExp) => editor().treeItem('Changes', name);
  const needsYou = async () => (await editor().webview('task')).getByRole('region', { name: 'Needs you' });
  const terminal = () => editor().page.locator('.terminal-wrapper.active .xterm');

  it('asks before a command, names its confinement, and shows its output live', async () => {
    const before = snapshot(editor().workspace);
    const turns = [
      call('Bash', { command: 'npm install --offline', network: true }),
      call('Bash', { command: 'echo "watching $((6*7)) files"; sleep 600' }),
    ];
    const sub_tasks = [
      {
        id: 'greet',
        specialist: 'coder',
        description: 'Make greet take an object.',
        files: [CHANGE_GREET.file_path, FIX_APP.file_path],
      },
      {
        id: 'watch',
        specialist: 'coder',
        description: 'Watch the files.',
        dependencies: ['greet'],
        on_failure: 'optional',
      },
    ];
    model.script = ({ tools, turn, prompt }) => {
      if (tools.includes('Plan')) return turn ? say('greet takes an object now.') : call('Plan', { sub_tasks });
      if (prompt.includes('Watch the files.')) return turns[1];
      return turn ? [call('Edit', CHANGE_GREET), call('Edit', FIX_APP), report('Done.')] : turns[0];
    };
    const task = await coordinate(editor(), 'Make greet take an object');
    const card = await needsYou();
    await card.getByText(/confined \(.*network/).waitFor();
    await editor().screenshot('command-approval');
    await card.getByRole('button', { name: 'Once' }).click();
    await card.getByText(/sleep 600/).waitFor();
    await card.getByRole('button', { name: 'Once' }).click();

    const watcher = editor().treeItem('Subagents', /^watch, running/);
    await watcher.click();
    await (await editor().webview('panel')).getByText('watching 42 files').waitFor();
    await editor().screenshot('command-live');
    await editor().action(watcher, /^Stop/);
    await task.getByText('greet takes an object now.').waitFor();
    assert.deepEqual(snapshot(editor().workspace), before);
  });

  it('suggests checks, runs them by consent and shows their output', async () => {
    await editor().command('Baton: Run checks');
    await editor().quickRows.filter({ hasText: 'npm test' }).waitFor();
    assert.ok(!existsSync(join(editor().workspace, '.baton')));
    await editor().screenshot('suggest-checks');
    await editor().quickInput.press('Enter');
    await eventually(() => assert.equal(editor().read('.baton/agents.yaml'), 'checks:\n  test: npm test\n'));
    const card = await needsYou();
    await card.getByText(/the check "test"/).waitFor();
    await editor().screenshot('check-consent');
    await card.getByRole('button', { name: 'This run' }).click();
    await onlyChanges(editor());
    await editor().view('Changes').getByText('passed · npm test').click();
    await editor()
      .page.locator('.view-line', { hasText: /banner\sok/ })
      .waitFor();
  });

  it('marks a check as stale when a file of the workspace changes', async () => {
    writeFileSync(join(editor().workspace, 'notes.txt'), 'Saved after the check ran.\n');
    await editor().view('Changes').getByText('stale, passed earlier · notes.txt changed since').waitFor();
  });

  it('opens a terminal in the proposal, where changes are dropped', async () => {
    editor().configure({ 'terminal.integrated.gpuAcceleration': 'off' });
    const before = snapshot(editor().workspace);
    await editor().command('Baton: Open terminal in proposal');
    await terminal()
      .getByText(/^proposal /)
      .waitFor();
    await editor().page.keyboard.type('node -e "console.log(111 * 111); setTimeout(() => {}, 6e5)"\n');
    await terminal().getByText('12321').waitFor();
    await editor().page.keyboard.press('Control+C');
    await editor().page.keyboard.type('rm package.json; cat packages/greet/index.js; node packages/app/test.js\n');
    await terminal().getByText('banner ok').waitFor();
    assert.match(await terminal().innerText(), /\(\{\sname\s\}\)/);
    await editor().command('Baton: Show how commands are confined');
    await editor()
      .notification(/Commands run (un)?confined/)
      .waitFor();
    await editor().screenshot('proposal-terminal');
    await editor().command('Terminal: Kill All Terminals');
    assert.deepEqual(snapshot(editor().workspace), before);
  });

  it('checks exactly what is applied, and asks before applying what fails', async () => {
    await editor().setTheme('light');
    await editor().action(row(/packages\/app\/index\.js/), /^Reject/);
    await editor().command('Baton: Apply changes');
    await editor().dialog.getByText('these checks fail: test').waitFor();
    await editor().screenshot('accepted-checks-fail');
    await editor().dialog.getByRole('button', { name: 'Show Output' }).click();
    await editor()
      .page.locator('.view-line', { hasText: /Hello\sundefined/ })
      .first()
      .waitFor();
    assert.equal(editor().read(CHANGE_GREET.file_path), files[CHANGE_GREET.file_path]);
  });

  it('checks again by itself once all is decided, and offers the install after Apply', async () => {
    await editor().command('Baton: Reset all decisions');
    await editor().command('Baton: Accept all undecided changes');
    await editor()
      .view('Changes')
      .getByText(/^passed · on what you accepted/)
      .waitFor();
    await editor().command('Baton: Apply changes');
    await editor().notification('your dependencies').getByRole('button', { name: 'Run npm install' }).waitFor();
    await editor().screenshot('install-offer');
    assert.ok(editor().read(FIX_APP.file_path).includes(FIX_APP.new_string));
    assert.ok(!existsSync(join(editor().workspace, 'node_modules')));
    assert.deepEqual(model.server.faults, []);
  });
});
