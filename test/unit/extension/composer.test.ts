import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { findRipgrep } from '../../../src/extension/ripgrep';
import { rankPaths } from '../../../src/extension/task/rank';
import { mentionAt, mentionOf, mentionsIn } from '../../../src/protocol/attachments';

describe('file mentions', () => {
  it('leaves out the punctuation of the sentence, and keeps a line range', () => {
    const text = `Fix @src/a.ts, then @b.ts:10-20 (see @docs/c.md). @"my notes.txt":3 is @d.ts's twin, as is @b.ts:10-20.`;
    assert.deepEqual(mentionsIn(text), ['src/a.ts', 'b.ts:10-20', 'docs/c.md', 'my notes.txt:3', 'd.ts']);
  });

  it('takes no e-mail address or lone @ for one', () => {
    assert.deepEqual(mentionsIn('Ask ann@example.com @ noon'), []);
    assert.equal(mentionAt('ann@exa', 7), undefined);
  });

  it('finds the mention that is being typed at the caret', () => {
    assert.deepEqual(mentionAt('Fix @src/a and more', 10), { start: 4, query: 'src/a' });
    assert.deepEqual(mentionAt('@', 1), { start: 0, query: '' });
    assert.equal(mentionAt('Fix @src/a and', 14), undefined);
  });

  it('reads back any path that completion inserts', () => {
    const path = fc.stringMatching(/^[a-cé ./()[\]'!,@-]{1,12}$/);
    fc.assert(
      fc.property(path, (name) => assert.deepEqual(mentionsIn(`See ${mentionOf(name)} now`), [name])),
      { seed: 1, numRuns: 500 },
    );
  });

  it('ranks file names above folders, and those above scattered letters', () => {
    const paths = ['src/parts/lane.ts', 'plan/index.ts', 'src/my-plan.ts', 'src/Planner.ts', 'README.md'];
    assert.deepEqual(rankPaths(paths, 'plan', 9), [
      'src/Planner.ts',
      'src/my-plan.ts',
      'plan/index.ts',
      'src/parts/lane.ts',
    ]);
  });
});

describe("the editor's ripgrep", () => {
  const binary = process.platform === 'win32' ? 'rg.exe' : 'rg';
  let root = '';
  beforeEach(() => void (root = mkdtempSync(join(tmpdir(), 'baton-app-'))));
  afterEach(() => rmSync(root, { recursive: true }));

  for (const place of [
    'node_modules/@vscode/ripgrep/bin',
    'node_modules.asar.unpacked/@vscode/ripgrep/bin',
    `node_modules/@vscode/ripgrep-universal/bin/${process.platform}-${process.arch}`,
    'on-path',
  ]) {
    it(`is found in ${place}`, () => {
      mkdirSync(join(root, place), { recursive: true });
      writeFileSync(join(root, place, binary), '');
      assert.equal(findRipgrep(root, join(root, 'on-path')), join(root, place, binary));
    });
  }

  it('says what to do when there is none', () => {
    assert.throws(() => findRipgrep(root, ''), /Install ripgrep/);
  });
});
