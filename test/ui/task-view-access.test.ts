import assert from 'node:assert/strict';
import { call, say } from '../../src/testing/scripted-server';
import { eventually } from '../support/editor';
import { accessibilityFaults } from '../support/panel';
import { report, signal } from '../support/replies';
import { composerOf, coordinate, runStatus, useScriptedEditor } from '../support/task-view';

const AGENTS = `
agents:
  migration-specialist:
    description: Runs migrations.
    tools: [Read, Write, Bash]
`;

const SUB_TASKS = [
  { id: 'rename', specialist: 'coder', description: 'Write {item}.txt.', for_each: ['users', 'orders'] },
  { id: 'migrate-the-database', specialist: 'migration-specialist', description: 'Migrate.' },
  { id: 'audit', specialist: 'explorer', description: 'Audit.', on_failure: 'degradable' },
];

describe('the Task view, for every user', function () {
  const { editor, model } = useScriptedEditor(this, { theme: 'light', files: { '.baton/agents.yaml': AGENTS } });

  async function check(name: string) {
    const task = await editor().webview('task');
    await editor().screenshot(`task-${name}`, editor().page.locator('.part.sidebar'));
    // The page is transparent, and axe would take what is behind it for white.
    await task.locator('body').evaluate((body) => (body.style.background = 'var(--vscode-sideBar-background)'));
    assert.deepEqual(await accessibilityFaults(task), [], name);
    const clipped = await task.locator('.dock, .run-bar').evaluateAll((parts) =>
      parts
        .flatMap((part) => [...part.querySelectorAll('button, textarea')])
        .filter((control) => control.getBoundingClientRect().right > innerWidth)
        .map((control) => control.outerHTML),
    );
    assert.deepEqual(clipped, [], name);
  }

  it('has no serious accessibility fault in any theme, and fits a narrow side bar', async () => {
    await editor().showSideBar();
    await (await editor().webview('task')).getByText('Coordinate a task').waitFor();
    await check('empty');

    const written = signal();
    model.script = async ({ tools, turn, prompt }) => {
      if (tools.includes('Plan')) return turn ? say('The tables are renamed.') : call('Plan', { sub_tasks: SUB_TASKS });
      const file_path = /Write (\w+\.txt)/.exec(prompt)?.[1];
      if (file_path) return [call('Write', { file_path, content: 'x\n' }), report('Written.')];
      if (prompt.includes('Audit.')) return report('There is no audit log to read.', { status: 'blocked' });
      await written.fired;
      return turn ? report('Refused.') : call('Bash', { command: 'npm run migrate -- --database=staging' });
    };
    const task = await coordinate(editor(), 'Rename the tables');
    await task.getByText('2 files to review').waitFor();
    written.fire();
    await task.getByRole('button', { name: 'Once' }).waitFor();
    await check('light');
    await editor().setTheme('high-contrast');
    await check('high-contrast');
    await editor().setTheme('dark');
    await editor().resizeSideBar(180);
    await check('narrow');
    await editor().resizeSideBar(460);
  });

  it('takes an answer by keyboard alone, and lists the gaps that the answer leaves out', async () => {
    const task = await editor().webview('task');
    const { keyboard } = editor().page;
    await editor().command('Baton: Show approvals and questions');
    await task.locator('.request:focus').waitFor();
    for (const key of ['Tab', 'Tab', 'Tab', 'Tab', 'Tab']) await keyboard.press(key);
    await task.locator('button:focus', { hasText: 'Deny…' }).waitFor();
    await keyboard.press('Enter');
    await task.locator('.request textarea:focus').waitFor();
    await keyboard.press('Enter');

    await runStatus(task, 'Partial').waitFor();
    await task
      .getByRole('list', { name: 'Gaps and blockers' })
      .getByText(/no audit log/)
      .waitFor();
    await composerOf(task).and(task.locator(':focus')).waitFor();
    await check('partial');
  });

  it('keeps the answer in view above many long gaps, and shows them all on request', async () => {
    const gaps = Array.from({ length: 8 }, (_, n) => `${'An older table was left out. '.repeat(8)}Table ${n}.`);
    const sub_tasks = [{ id: 'survey', specialist: 'explorer', description: 'Survey.' }];
    model.script = ({ tools, turn }) => {
      if (!tools.includes('Plan')) return report('Some.', { status: 'partial', gaps });
      return turn ? say('Most are surveyed.') : call('Plan', { sub_tasks });
    };
    const task = await coordinate(editor(), 'Survey the tables');
    const all = task.getByRole('button', { name: /^Show all \d+$/ });
    await all.waitFor();
    await eventually(async () => {
      const answer = await task.getByText('Most are surveyed.').boundingBox();
      const view = await task.getByRole('region', { name: 'Conversation' }).boundingBox();
      assert.ok(answer && view && answer.y >= view.y);
    });
    await check('gaps');
    await all.click();
    await task.getByRole('list', { name: 'Gaps and blockers' }).getByText('Table 7.').waitFor();
  });
});
