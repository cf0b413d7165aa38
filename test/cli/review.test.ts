import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import iconv from 'iconv-lite';
import { baton } from '../support/cli';
import { call, edit, plan, report, scenario, task, useScenarios, write } from '../support/scenario';
import { snapshot } from '../support/staging';

describe('reviewing from the command line', function () {
  this.timeout(180_000);
  useScenarios();

  it('carries encodings, links, modes and a rename through diff, apply and undo', async () => {
    const japanese = (word: string) =>
      iconv.encode(`${'これは日本語で書かれた説明の文章です。\r\n'.repeat(5)}${word}を変更する\r\n`, 'shiftjis');
    const wide = (word: string) => Buffer.from(`\ufeffone\r\n${word}\r\n`, 'utf16le');
    const files = {
      'sjis.txt': japanese('設定'),
      'wide.txt': wide('two'),
      'real.txt': 'a\n',
      'run.sh': 'a\n',
      old: 'o\n',
    };
    const work = [
      ['sjis.txt', 'wide.txt', 'link', 'run.sh'].map((file_path) => call('Read', { file_path })),
      [
        edit('sjis.txt', '設定', '表示'),
        edit('wide.txt', 'two', 'kettő'),
        edit('link', 'a', 'b'),
        edit('run.sh', 'a', 'b'),
      ],
      call('Bash', { command: 'mkdir dir && mv old dir/new && ln -s run.sh alias && chmod +x real.txt' }),
      report(),
    ];
    const s = await scenario({ files, script: { lead: [plan(task('work'))], work } });
    chmodSync(join(s.root, 'run.sh'), 0o755);
    symlinkSync('real.txt', join(s.root, 'link'));
    const before = snapshot(s.root);
    const ran = await baton(s, ['run', 'Edit them.', '--allow', 'Bash']);
    assert.equal(ran.code, 0, ran.stderr);
    assert.deepEqual(snapshot(s.root), before);

    const copy = `${s.root}-copy`;
    cpSync(s.root, copy, { recursive: true, verbatimSymlinks: true });
    const { stdout: patch } = await baton(s, ['diff']);
    for (const args of [['apply', '--check'], ['apply']])
      execFileSync('git', args, { cwd: copy, input: patch, stdio: 'pipe' });
    await baton(s, ['apply']);
    assert.deepEqual(snapshot(s.root), {
      'sjis.txt': `644 ${japanese('表示').toString('latin1')}`,
      'wide.txt': `644 ${wide('kettő').toString('latin1')}`,
      'real.txt': '755 b\n',
      'run.sh': '755 b\n',
      link: '-> real.txt',
      alias: '-> run.sh',
      dir: 'folder',
      'dir/new': '644 o\n',
    });
    assert.deepEqual(snapshot(copy), snapshot(s.root));
    await baton(s, ['undo']);
    assert.deepEqual(snapshot(s.root), before);
  });

  it('checks exactly the paths that are applied', async () => {
    const s = await scenario({
      definitions: { checks: { test: 'test ! -e user || cat library' } },
      script: { lead: [plan(task('work'))], work: [[write('library'), write('user'), write('notes'), report()]] },
    });
    assert.equal((await baton(s, ['run', 'Add them.', '--trust'])).code, 0);
    const before = snapshot(s.root);
    assert.match((await baton(s, ['apply', 'user'])).stderr, /check test could not run.*--trust/s);
    assert.match((await baton(s, ['apply', 'user', '--trust'])).stderr, /check test fails.*--no-checks/s);
    assert.deepEqual(snapshot(s.root), before);
    assert.match((await baton(s, ['apply', 'notes', '--trust'])).stderr, /Applied 1 file; 2 left/);
    assert.match((await baton(s, ['apply', 'user', '--no-checks'])).stderr, /Applied 1 file; 1 left/);
  });

  it('checks again when a file that the work relied on was saved afterwards', async () => {
    const s = await scenario({
      files: { library: 'fine\n' },
      definitions: { checks: { test: 'test ! -e user || grep fine library' } },
      script: { lead: [plan(task('work', { files: ['library'] }))], work: [[write('user'), report()]] },
    });
    assert.equal((await baton(s, ['run', 'Add it.', '--trust'])).code, 0);
    s.save('library', 'changed\n');
    assert.match((await baton(s, ['apply', '--trust'])).stderr, /library changed since[^]*check test fails/);
  });
});
