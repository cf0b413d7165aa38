import assert from 'node:assert/strict';
import { call, pause, say } from '../../src/testing/scripted-server';
import { eventually } from '../support/editor';
import { git } from '../support/git';
import { edit, report, signal } from '../support/replies';
import { onlyChanges, rightSide, runEnded } from '../support/review-editor';
import { coordinate, useScriptedEditor } from '../support/task-view';

const CART = `export interface Item {
  price: number;
  count: number;
}

const TAX = 0.2;

export function total(items: Item[]): number {
  const net = items.reduce((sum, item) => sum + item.price, 0);
  return net * (1 + TAX);
}
`;

describe('reviewing parallel work', function () {
  const files = { 'src/cart.ts': CART, 'docs/cart.md': '# Cart\n' };
  const { editor, model } = useScriptedEditor(this, { files, theme: 'light' });
  const row = (name: string | RegExp) => editor().treeItem('Changes', name);
  const activeTab = (name: string) => editor().page.locator('.tab.active', { hasText: name });
  const [started, slow] = [signal(), signal()];

  it('shows finished work while others go on', async () => {
    const jobs = {
      counts: () => [
        pause(started.fired),
        edit('src/cart.ts', 'item.price, 0', 'item.price * item.count, 0'),
        edit('src/cart.ts', '0.2', '0.19'),
        report('Counted.'),
      ],
      tax: ({ turn }) => {
        started.fire();
        return turn
          ? report('Left as it is.')
          : [pause(slow.fired), edit('src/cart.ts', '0.2', '0.25'), report('Raised.')];
      },
      docs: () => [
        call('Write', { file_path: 'docs/tax.md', content: 'Half done\n' }),
        report('No source for the rate.', { status: 'blocked' }),
      ],
    };
    const sub_tasks = Object.keys(jobs).map((id) => ({
      id,
      specialist: 'coder',
      description: `Do job-${id}.`,
      files: ['src/cart.ts'],
      on_failure: 'optional',
    }));
    model.script = (request) => {
      if (request.tools.includes('Plan')) return request.turn ? say('Done.') : call('Plan', { sub_tasks });
      return jobs[/Do job-(\w+)/.exec(request.prompt)[1]](request);
    };
    await coordinate(editor(), 'Fix the cart');
    await onlyChanges(editor());
    await row(/src\/cart.ts, modified/).waitFor();
    await editor().statusBar('1 running').waitFor();
  });

  it('opens a conflict between two sub-tasks, and keeps the side that is chosen', async () => {
    slow.fire();
    await runEnded(editor());
    await row(/tax and other proposed work/).click();
    await activeTab('cart.ts: proposal ↔ tax').waitFor();
    await rightSide(editor()).locator('.view-line', { hasText: '0.25' }).waitFor();
    await editor().statusBar('to review').waitFor();
    await editor().screenshot('review-agents-conflict');
    await editor().page.getByRole('button', { name: 'Keep right' }).click();
    await activeTab('(conflict)').waitFor({ state: 'detached' });
    await eventually(async () => assert.equal(await row(/src\/cart.ts, modified/).count(), 2));
    assert.equal(await row(/^Conflict in/).count(), 0);
  });

  it('shows the changes of an attempt that was left out', async () => {
    await row(/Left out: 1 attempt/).click();
    await row('Left-out changes by docs').click();
    await editor().page.locator('.multiDiffEntry', { hasText: 'Half done' }).waitFor();
  });

  it('takes keys in the overview', async () => {
    await editor().command('Baton: Open all changes');
    await activeTab('Proposed changes').waitFor();
    await editor().page.locator('.multiDiffEntry .editor.modified .view-line', { hasText: '0.25' }).click();
    await editor().page.getByRole('button', { name: 'Accept change' }).waitFor();
    await editor().page.keyboard.press('Alt+y');
    await row(/src\/cart.ts, modified, accepted/).waitFor();
    await editor().screenshot('review-overview-light');
  });

  it('groups by folder, and links a hunk to its transcript', async () => {
    await editor().command('Baton: Group changes by folder');
    await row(/src\/cart.ts, modified, 1 accepted/)
      .locator('.monaco-tl-twistie')
      .click();
    await row(/^Line 9/).click();
    await activeTab('cart.ts (proposed)').waitFor();
    await editor().screenshot('review-hunks-light');
    await editor().action(row(/^Line 9/), 'Show change in transcript');
    await (await editor().webview('panel')).getByText('item.count').first().waitFor();
  });

  it('exports a patch, and applies only what was accepted', async () => {
    await editor().command('Baton: Export patch');
    await eventually(async () => assert.match(await editor().quickInput.inputValue(), /\.patch$/));
    await editor().quickInput.fill(`${editor().workspace}/out.patch`);
    await editor().quickInput.press('Enter');
    await editor().notification('Saved the patch').waitFor();
    git(editor().workspace, 'apply --check out.patch');
    await row('Apply…').click();
    await editor().dialog.getByRole('button', { name: 'Apply Accepted' }).click();
    await row(/Applied 1 file/).waitFor();
    assert.equal(editor().read('src/cart.ts'), CART.replace('0.2', '0.25'));
    await row(/src\/cart.ts, modified, \+1 −1/).waitFor();
  });
});
