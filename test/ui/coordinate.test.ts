import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { call, say } from '../../src/testing/scripted-server';
import { eventually } from '../support/editor';
import { writeFiles } from '../support/files';
import { edit, report, signal, write } from '../support/replies';
import { coordinate, runStatus, useScriptedEditor } from '../support/task-view';

const EDITS = {
  limit: {
    file_path: 'lib/constants.js',
    old_string: '  MAX_LENGTH: 1024 * 64,',
    new_string: '  MAX_LENGTH: 1024 * 64,\n  MAX_SEGMENTS: 256,',
  },
  helper: {
    file_path: 'lib/utils.js',
    old_string: 'exports.isObject =',
    new_string:
      "exports.isTooDeep = glob => glob.split('/').length > require('./constants').MAX_SEGMENTS;\nexports.isObject =",
  },
  docs: {
    file_path: 'README.md',
    old_string: '## Library Comparisons',
    new_string: '## Limits\n\nA glob may have up to 256 segments.\n\n## Library Comparisons',
  },
  guard: {
    file_path: 'index.js',
    old_string: '  return pico(glob,',
    new_string: "  if (utils.isTooDeep(String(glob))) throw new RangeError('Too many segments');\n  return pico(glob,",
  },
};
type Id = keyof typeof EDITS;
const DIAMOND: Record<Id, Id[]> = { limit: [], helper: ['limit'], docs: ['limit'], guard: ['helper', 'docs'] };
const IDS = Object.keys(EDITS) as Id[];

describe('coordinating a task', function () {
  const { editor, model } = useScriptedEditor(this, {
    from: join(import.meta.dirname, '../../node_modules/picomatch'),
    untrusted: true,
  });
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      cwd: editor().workspace,
      env: editor().env,
      encoding: 'utf8',
    });

  it('goes from the palette, through a diamond plan and its diffs, to the right bytes', async () => {
    git('init', '-q');
    git('add', '.');
    git('commit', '-qm', 'Start');
    const before = IDS.map((id) => editor().read(EDITS[id].file_path));
    const middle = signal();
    const asked: Id[] = [];
    model.script = async ({ tools, turn, prompt }) => {
      if (tools.includes('Plan')) {
        if (turn) return say('Globs of more than **256 segments** are now refused, and the README says so.');
        const sub_tasks = IDS.map((id) => ({
          id,
          specialist: 'coder',
          description: `Add the ${id} for deep globs.`,
          dependencies: DIAMOND[id],
          files: [EDITS[id].file_path],
          writes: [EDITS[id].file_path],
        }));
        return [
          say('The limit comes first. The helper and the docs can then go side by side.'),
          call('Plan', { sub_tasks }),
        ];
      }
      const id = IDS.find((id) => prompt.includes(`Add the ${id} for`) && !asked.includes(id)) as Id;
      asked.push(id);
      if (id === 'helper' || id === 'docs') await middle.fired;
      return [say(`I will put the ${id} in place.`), call('Edit', EDITS[id]), report(`The ${id} is in.`)];
    };

    const task = await coordinate(editor(), 'Refuse globs that are nested too deeply');

    // Neither request of the middle is answered until both have arrived.
    await eventually(() => assert.deepEqual(asked.toSorted(), ['docs', 'helper', 'limit']));
    await editor()
      .statusBar(/2 running · \$|2 running · <\$/)
      .waitFor();
    await editor()
      .treeItem('Subagents', /^guard, waiting, Waits for helper, docs/)
      .waitFor();
    const panel = await editor().webview('panel');
    const graph = panel.getByRole('tree', { name: 'Plan graph' });
    await eventually(async () => assert.equal(await graph.getByRole('treeitem', { name: /Running/ }).count(), 2));
    assert.equal(await graph.getByRole('treeitem').count(), 4);
    assert.equal(await task.locator('.composer textarea:focus').count(), 1, 'the run took the focus');
    await editor().screenshot('coordinate-running');
    middle.fire();

    await runStatus(task, 'Complete').waitFor();
    await task.getByText('256 segments', { exact: true }).waitFor();
    await graph.getByRole('treeitem', { name: /^helper/ }).click();
    await panel.getByText('I will put the helper in place.').waitFor();
    await editor().screenshot('coordinate-complete');

    await editor()
      .treeItem('Changes', /utils\.js/)
      .click();
    await editor().page.locator('.monaco-diff-editor .line-insert').first().waitFor();
    await editor().page.locator('.monaco-diff-editor .modified').getByText('isTooDeep').first().waitFor();
    await editor().screenshot('coordinate-diff');
    assert.equal(git('status', '--porcelain'), '');

    await editor().action(editor().view('Changes'), /^Apply/);
    const expected = IDS.map((id, n) => before[n]?.replace(EDITS[id].old_string, EDITS[id].new_string));
    await eventually(() =>
      assert.deepEqual(
        IDS.map((id) => editor().read(EDITS[id].file_path)),
        expected,
      ),
    );
    assert.equal(git('status', '--porcelain'), ' M README.md\n M index.js\n M lib/constants.js\n M lib/utils.js\n');
    assert.equal(model.server.requests.length, 6);
    assert.deepEqual(model.server.faults, []);
  });

  it('runs no check in Restricted Mode, and says so', async () => {
    writeFiles(editor().workspace, { '.baton/agents.yaml': 'checks:\n  test: node --version\n' });
    const sub_tasks = [{ id: 'note', specialist: 'coder', description: 'Write a note.' }];
    model.script = ({ tools, turn }) => {
      if (tools.includes('Plan')) return turn ? say('It is written.') : call('Plan', { sub_tasks });
      return [write('note.txt'), report()];
    };
    const task = await coordinate(editor(), 'Write a note');
    await task
      .getByRole('list', { name: 'Gaps and blockers' })
      .getByText(/did not run.*not trusted/)
      .waitFor();
  });

  it('keeps files of one name apart in a multi-root workspace, from the task to Apply', async () => {
    const roots = ['api', 'web'];
    const folders = JSON.stringify({ folders: roots.map((path) => ({ path })) });
    writeFiles(editor().workspace, {
      'api/name.txt': 'none\n',
      'web/name.txt': 'none\n',
      'both.code-workspace': folders,
    });
    await editor().openWorkspace('both.code-workspace', 'web');

    const sub_tasks = roots.map((id) => ({
      id,
      specialist: 'coder',
      description: `Name ${id}.`,
      files: [`${id}/name.txt`],
    }));
    model.script = ({ tools, turn, prompt }) => {
      if (tools.includes('Plan')) return turn ? say('Both are named.') : call('Plan', { sub_tasks });
      const root = roots.find((id) => prompt.includes(`Name ${id}.`))!;
      return [edit(`${root}/name.txt`, 'none', root), report()];
    };
    await runStatus(await coordinate(editor(), 'Name both'), 'Complete').waitFor();
    await editor().command('Baton: Apply changes');
    await eventually(() =>
      assert.deepEqual(
        roots.map((root) => editor().read(`${root}/name.txt`)),
        ['api\n', 'web\n'],
      ),
    );
  });
});
