import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { call } from '../../src/testing/scripted-server';
import { eventually } from '../support/editor';
import { git } from '../support/git';
import { edit } from '../support/replies';
import { onlyChanges, planned, rightSide, runEnded, runTask } from '../support/review-editor';
import { numbered } from '../support/staging';
import { useScriptedEditor } from '../support/task-view';

const text = (changes?) => numbered(24, changes);
const MIXED = 'first\r\n\xa9 second\nthird\r\nlast';

describe('reviewing changes', function () {
  const files = {
    'src/api.txt': text(),
    'src/ui.txt': text(),
    'notes.txt': text(),
    'old.txt': 'old\n',
    'legacy.txt': '',
  };
  const { editor, model } = useScriptedEditor(this, { files });
  const row = (name: string | RegExp) => editor().treeItem('Changes', name);
  const press = (key: string) => editor().page.keyboard.press(key);
  const type = (keys: string) => editor().page.keyboard.type(keys);
  const shown = (words: string | RegExp) => rightSide(editor()).locator('.view-line', { hasText: words }).first();
  const activeTab = (name: string) => editor().page.locator('.tab.active', { hasText: name });
  const caretOn = (line: number) =>
    editor()
      .statusBar(new RegExp(`Ln ${line},`))
      .waitFor();
  const line = (path: string, number: number, to: string) => edit(path, `line ${number}\n`, `${to}\n`);
  const reworked: Record<string, string> = {};

  it('lists files by sub-task, folds lock files and marks CI files', async () => {
    writeFileSync(join(editor().workspace, 'legacy.txt'), MIXED, 'latin1');
    for (const command of ['init', 'add .', 'commit -m first']) git(editor().workspace, command);
    const again = (id: string, { lastText }, calls) => ((reworked[id] = lastText), calls);
    model.script = planned({
      api: {
        files: ['src/api.txt', 'legacy.txt'],
        reply: (request) =>
          request.turn
            ? again('api', request, [edit('src/api.txt', 'keep this', 'KEEP THIS')])
            : [
                line('src/api.txt', 3, 'keep this'),
                line('src/api.txt', 10, 'drop this'),
                line('src/api.txt', 18, 'and this'),
                edit('legacy.txt', 'third', 'THIRD'),
              ],
      },
      ui: {
        files: ['src/ui.txt', 'notes.txt'],
        dependencies: ['api'],
        reply: (request) =>
          request.turn
            ? again('ui', request, [])
            : [
                line('src/ui.txt', 5, 'agent five'),
                line('notes.txt', 2, 'agent note'),
                call('Delete', { path: 'old.txt' }),
                call('Write', { file_path: 'yarn.lock', content: 'lock\n' }),
                call('Write', { file_path: '.github/workflows/ci.yml', content: 'on: push\n' }),
              ],
      },
    });
    await runTask(editor(), 'Improve the API');
    await onlyChanges(editor());
    await row(/src\/api.txt, modified, \+3 −3/).waitFor();
    await row(/ci.yml, added, sensitive/).waitFor();
    await row(/Lock and generated files/).waitFor();
    assert.equal(await row(/yarn.lock/).count(), 0);
    await editor().command('Baton: Open all changes');
    await editor().page.locator('.multiDiffEntry', { hasText: 'THIRD' }).waitFor();
    await editor().screenshot('review-overview');
  });

  it('steps through the changes by keyboard, across files', async () => {
    const stops = [
      ['api.txt', 3],
      ['api.txt', 10],
      ['api.txt', 18],
      ['ci.yml', 1],
      ['notes.txt', 2],
      ['old.txt', 1],
      ['ui.txt', 5],
    ] as const;
    async function visit(key: string, places: (typeof stops)[number][]) {
      for (const [name, number] of places) {
        await press(key);
        await activeTab(name).waitFor();
        await caretOn(number);
      }
    }
    await row(/src\/api.txt/).click();
    await caretOn(3);
    await visit('Alt+j', stops.slice(1));
    await visit('Alt+k', stops.toReversed().slice(1));
  });

  it('accepts and rejects hunks by keyboard', async () => {
    await shown('keep this').waitFor();
    await caretOn(3);
    await press('Alt+y');
    await press('Alt+n');
    await shown('line 10').waitFor();
    await caretOn(18);
    await row(/src\/api.txt, modified, 1 accepted · 1 rejected/).waitFor();
    await shown('keep this').getByText('keep').hover();
    await editor().page.locator('.monaco-hover:visible', { hasText: 'by api (coder)' }).waitFor();
    await editor().screenshot('review-hunks');
    await press('Alt+m');
    await activeTab('ci.yml').waitFor();
    await editor().view('Changes').getByText('1 of 7 files viewed').waitFor();
    assert.equal(editor().read('src/api.txt'), text());
  });

  it('reruns only the stale sub-task, which learns what was rejected', async () => {
    await row(/Rerun 1 stale sub-task, ui/).click();
    await eventually(() => assert.match(reworked.ui, /-line 10\n\+drop this/));
    await row(/Rerun 1 stale sub-task, ui/).waitFor({ state: 'detached' });
    await runEnded(editor());
    assert.equal(reworked.api, undefined);
  });

  it('adds, edits and deletes comments', async () => {
    const widget = editor().page.locator('.review-widget:visible');
    const comment = (words: string) => widget.locator('.review-comment', { hasText: words });
    const button = (name: string) => widget.getByRole('button', { name });
    async function add(on: string, words: string) {
      await shown(on).click();
      await editor().command('Comments: Add Comment on Current Selection');
      await widget.locator('.comment-form .monaco-editor:visible').click();
      await type(words);
      await button('Add comment').click();
      await comment(words).waitFor();
    }
    async function reword(from: string, to: string, ending: 'Save' | 'Cancel') {
      await editor().action(comment(from), 'Edit comment');
      await widget.locator('.edit-container .monaco-editor').click();
      await press('Control+a');
      await press('Delete');
      await type(to);
      await button(ending).click();
      await widget.locator('.edit-container').waitFor({ state: 'detached' });
    }
    await row(/src\/api.txt/).click();
    await add('and this', 'Never mind.');
    await row(/1 comment to send/).waitFor();
    await editor().action(comment('Never mind.'), 'Delete comment');
    await widget.waitFor({ state: 'detached' });
    await row(/comments? to send/).waitFor({ state: 'detached' });

    await add('keep this', 'Whisper it.');
    await reword('Whisper it.', 'Shout it.', 'Save');
    await reword('Shout it.', 'Sing it.', 'Cancel');
    await reword('Shout it.', '', 'Save');
    await editor().notification('An empty comment is not saved').waitFor();
    await widget.locator('.comment-body:visible', { hasText: 'Shout it.' }).waitFor();
    await editor().screenshot('review-comment');
  });

  it('sends a comment to its author, and shows what changed since', async () => {
    // The editor drops a click that lands while it redraws the tree.
    await eventually(async () => {
      await row(/src\/ui.txt/)
        .getByRole('checkbox')
        .check({ timeout: 5000 });
      await editor().view('Changes').getByText('2 of 7 files viewed').waitFor({ timeout: 5000 });
    });
    await row(/1 comment to send/).waitFor();
    await editor().command('Baton: Send review comments');
    await shown(/KEEP/).waitFor();
    assert.match(reworked.api, /src\/api.txt:3\n> keep this\nShout it./);
    assert.doesNotMatch(reworked.api, /Whisper|Sing|Never mind/);
    await editor().view('Changes').getByText('1 of 7 files viewed').waitFor();
    await row(/changed since review/).waitFor();
    await runEnded(editor());
    await editor().action(row(/src\/api.txt.*changed since review/), 'Show changes since your review');
    await activeTab('api.txt (since your review)').waitFor();
    await eventually(async () => assert.equal(await rightSide(editor()).locator('.line-insert').count(), 1));
  });

  it('takes a hand edit without touching other bytes', async () => {
    await row(/legacy.txt/).click();
    await shown('first').click();
    await press('End');
    await type(' by hand');
    await press('Control+s');
    await row(/Your edits/).waitFor();
  });

  it('opens a conflict with both sides, and writes nothing', async () => {
    writeFileSync(join(editor().workspace, 'src/ui.txt'), text({ 5: 'user five', 20: 'user twenty' }));
    await editor().command('Baton: Apply changes');
    await editor()
      .dialog.getByText(/You have not viewed .github\/workflows\/ci.yml/)
      .waitFor();
    await editor().dialog.getByRole('button', { name: 'Apply' }).click();
    await editor().notification('there is a conflict in src/ui.txt').waitFor();
    await activeTab('ui.txt: yours ↔ proposal').waitFor();
    await row(/Conflict in ui.txt/).waitFor();
    await editor().page.locator('.monaco-diff-editor .view-line', { hasText: 'user five' }).first().waitFor();
    await editor().screenshot('review-conflict');
    assert.equal(editor().read('src/api.txt'), text());
    await shown('agent five').click();
    await press('End');
    await type(' and user');
    await press('Control+s');
    await editor().page.locator('.tab.active.dirty').waitFor({ state: 'detached' });
    await editor().page.getByRole('button', { name: 'Keep right' }).click();
    await row(/Conflict in ui.txt/).waitFor({ state: 'detached' });
    await activeTab('(conflict)').waitFor({ state: 'detached' });
  });

  it('keeps unsaved typing at Apply', async () => {
    await editor().openFile('notes.txt');
    await editor().page.locator('.view-line', { hasText: 'line 12' }).click();
    await press('End');
    await type(' typed');
    await editor().command('Baton: Apply changes');
    await editor().dialog.getByRole('button', { name: 'Apply' }).click();
    await editor().notification('notes.txt had unsaved changes').waitFor();
    assert.equal(editor().read('notes.txt'), text());
    await editor().command('File: Save');
    await eventually(() => assert.equal(editor().read('notes.txt'), text({ 2: 'agent note', 12: 'line 12 typed' })));
    assert.equal(editor().read('src/api.txt'), text({ 3: 'KEEP THIS', 18: 'and this' }));
    assert.equal(editor().read('src/ui.txt'), text({ 5: 'agent five and user', 20: 'user twenty' }));
    assert.equal(
      readFileSync(join(editor().workspace, 'legacy.txt'), 'latin1'),
      'first by hand\r\n\xa9 second\nTHIRD\r\nlast',
    );
  });

  it("prepares a commit of Baton's changes alone", async () => {
    await editor().command('Baton: Prepare commit');
    await editor().page.locator('.scm-editor', { hasText: 'Improve the API' }).waitFor();
    assert.equal(git(editor().workspace, 'show :notes.txt'), text({ 2: 'agent note' }));
  });

  it('undoes after a reload, and keeps later edits', async () => {
    await editor().reload();
    await editor().showSideBar();
    await editor().action(row(/Applied 7 files/), 'Undo apply');
    await editor().notification('Took back the changes to 7 files').waitFor();
    assert.equal(editor().read('notes.txt'), text({ 12: 'line 12 typed' }));
    assert.equal(editor().read('src/ui.txt'), text({ 5: 'user five', 20: 'user twenty' }));
    assert.equal(editor().read('old.txt'), 'old\n');
    await row(/src\/api.txt, modified/).waitFor();
  });

  it('decides on a sub-task from a list, with its lock file', async () => {
    await editor().command('Baton: Reject sub-task…');
    await editor().pick(/^ui/);
    await row(/^ui, rejected/).waitFor();
    await row(/Lock and generated files, rejected/).waitFor();
    await editor().command('Baton: Accept sub-task…');
    await editor().pick(/^api/);
    await row(/^api, accepted/).waitFor();
  });

  it("applies one row's files, and undoes all but a line that was edited since", async () => {
    await editor().contextMenu(row(/src\/api.txt/), 'Apply these files');
    await row(/Applied 1 file/).waitFor();
    assert.equal(editor().read('src/api.txt'), text({ 3: 'KEEP THIS', 18: 'and this' }));
    assert.doesNotMatch(editor().read('legacy.txt'), /THIRD/);

    writeFileSync(join(editor().workspace, 'src/api.txt'), text({ 3: 'mine now', 18: 'and this' }));
    await editor().action(row(/Applied 1 file/), 'Undo apply');
    await editor().dialog.getByText('You have edited what was applied in src/api.txt').waitFor();
    await editor().dialog.getByRole('button', { name: 'Undo the Rest' }).click();
    await editor().notification('Took back the changes to 1 file').waitFor();
    assert.equal(editor().read('src/api.txt'), text({ 3: 'mine now' }));
    await row(/src\/api.txt, modified/).waitFor();
  });
});
