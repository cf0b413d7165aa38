import assert from 'node:assert/strict';
import { chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { agentOn } from '../../support/tool-agent';

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const edit = (old_string, new_string, more = {}) => ({ file_path: 'f', old_string, new_string, ...more });

describe('Edit', () => {
  const BOM = [0xef, 0xbb, 0xbf];
  const utf16 = (text) => bytes(iconv.encode(text, 'utf16le', { addBOM: true }));
  const rows = [
    ['mixed line ends and no final one', 'a\r\nb\nc', 'b', 'B', 'a\r\nB\nc'],
    [
      'mixed line ends inside the quoted text',
      'a\r\nb\nc\r\nd\ne',
      'a\nb\nc\nd\ne',
      'A\nb\nc\nd\nE',
      'A\r\nb\nc\r\nd\nE',
    ],
    ['LF text in a CRLF file', 'a\r\nb\r\nc\r\n', 'a\nb', 'a\nx\ny\nb', 'a\r\nx\r\ny\r\nb\r\nc\r\n'],
    ['a line added after a last line with no end', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
    ['a deleted CRLF line', 'a\r\nb\r\nc\r\n', 'b\n', '', 'a\r\nc\r\n'],
    ['a CRLF that is spelled out', 'a\r\nb\r\n', 'a\r\nb', 'x\r\ny', 'x\r\ny\r\n'],
    ['trailing spaces', 'a  \nb \t\n', 'b', 'c', 'a  \nc \t\n'],
    ['a BOM', bytes(BOM, 'a ő\n'), 'a', 'b', bytes(BOM, 'b ő\n')],
    ['Windows-1252', bytes([0xa9], ' a ', [0x81]), '© a', '© é', bytes([0xa9], ' ', [0xe9], ' ', [0x81])],
    ['UTF-16', utf16('a\r\nő\r\n'), 'a\nő', 'b\n😀', utf16('b\r\n😀\r\n')],
    ['half of an emoji in common', '😀', '😀', '😁', '😁'],
    ['signs that mean something elsewhere', 'a\n', 'a', "$& $$ $' &apos;\n=======", "$& $$ $' &apos;\n=======\n"],
  ];
  for (const [name, before, search, replacement, after] of rows) {
    it(`gives exact bytes with ${name}`, async () => {
      const agent = await agentOn({ f: before });
      await agent.ok('Edit', edit(search, replacement));
      assert.deepEqual(await agent.bytes('f'), bytes(after));
      assert.deepEqual(readFileSync(join(agent.root, 'f')), bytes(before));
    });
  }

  it('leaves every other byte of any file alone, and so do Write and Replace', async () => {
    let encoding;
    const agent = await agentOn({}, { host: { encoding: () => encoding } });
    const odd = {
      utf8: [[0xc3, 0xa9]],
      windows1252: [[0x81], [0x8d], [0xa9]],
      shiftjis: [
        [0x87, 0x90],
        [0xee, 0xe0],
        [0x83, 0x5c],
      ],
    };
    const files = fc.constantFrom(...Object.keys(odd)).chain((name) => {
      const run = fc.array(fc.constantFrom(...odd[name], 'a', ' ', '\t', '\n', '\r\n')).map((all) => bytes(...all));
      return fc.tuple(fc.constant(name), run, run, run, fc.constantFrom('Edit', 'Write', 'Replace'));
    });
    await fc.assert(
      fc.asyncProperty(files, async ([name, head, middle, tail, tool]) => {
        encoding = name;
        const shown = (part) => iconv.decode(part, name).replaceAll('\r\n', '\n');
        await agent.layer.write('f', bytes(head, '<', middle, '>', tail));
        agent.context.seen.add('f');
        const [search, replacement] = [`<${shown(middle)}>`, `{${shown(middle)}}`];
        await agent.ok(tool, {
          ...edit(search, replacement),
          glob: 'f',
          content: shown(head) + replacement + shown(tail),
        });
        assert.deepEqual(await agent.bytes('f'), bytes(head, '{', middle, '}', tail));
      }),
      { seed: 2, numRuns: 150 },
    );
  });

  it('keeps the mode of a script, and edits through a link', async function () {
    if (process.platform === 'win32') this.skip();
    const agent = await agentOn({ 'run.sh': 'echo a\n' });
    chmodSync(join(agent.root, 'run.sh'), 0o755);
    symlinkSync('run.sh', join(agent.root, 'f'));
    await agent.ok('Edit', edit(' a', ' b'));
    assert.deepEqual(
      agent.layer.changes().map(({ path }) => path),
      ['run.sh'],
    );
    assert.equal((await agent.layer.stat('run.sh')).mode, 'executable');
    assert.equal((await agent.layer.stat('f')).mode, 'link');
  });

  it('shows the nearest real lines when the text is not there', async () => {
    const agent = await agentOn({ f: 'one\nif (a) {\n\treturn total;\n}\nlast\n' });
    assert.match(
      await agent.fails('Edit', edit('if (a) {\n    return total;', 'x')),
      /only in whitespace.*\n2→if \(a\) \{\n\treturn total;$/,
    );
    assert.match(await agent.fails('Edit', edit('return totals;', 'x')), /nearest lines:\n3→\treturn total;$/);
    assert.match(await agent.fails('Edit', edit('1→one', 'x')), /line numbers out/);
    assert.match(await agent.fails('Edit', edit('zzzzzzzzzzzzzzzzzzzz', 'x')), /Read the file again/);
  });

  it('refuses text that is not unique, unless all of it is meant', async () => {
    const agent = await agentOn({ f: 'a\nb\na\nxxx' });
    assert.match(await agent.fails('Edit', edit('a', 'c')), /lines 1, 3\./);
    assert.match(await agent.fails('Edit', edit('xx', 'y')), /lines 4, 4\./);
    const { detail } = await agent.call('Edit', edit('a', 'c', { replace_all: true }));
    assert.equal(`${await agent.bytes('f')}`, 'c\nb\nc\nxxx');
    assert.match(detail.patch, /^--- a\/f\n\+\+\+ b\/f\n@@.*\n-a\n\+c\n/);
  });

  it('refuses text that the encoding cannot hold, and binary files', async () => {
    const agent = await agentOn({ f: bytes('a ', [0xa9]), bin: bytes([0, 1, 2]) });
    assert.match(await agent.fails('Edit', edit('a', '→')), /windows1252, cannot hold "→"/);
    assert.match(await agent.fails('Edit', edit('a', 'b', { file_path: 'bin' })), /binary/);
    assert.deepEqual(agent.layer.changes(), []);
  });
});

describe('Write', () => {
  it('creates a file as given, and overwrites only what was read, in its own form', async () => {
    const agent = await agentOn({ old: '\uFEFFa\r\nb\r\n' });
    await agent.ok('Write', { file_path: 'a/new', content: '' });
    await agent.ok('Write', { file_path: 'a/new', content: 'x\r\ny' });
    assert.equal(`${await agent.bytes('a/new')}`, 'x\r\ny');
    assert.match(await agent.fails('Write', { file_path: 'old', content: 'c\n' }), /Read it first/);
    const read = await agent.ok('Read', { file_path: 'old' });
    assert.match(await agent.fails('Write', { file_path: 'old', content: read }), /line numbers/);
    await agent.ok('Write', { file_path: 'old', content: 'a\nc\nd\n' });
    assert.equal(`${await agent.bytes('old')}`, '\uFEFFa\r\nc\r\nd\r\n');
    assert.match(await agent.fails('Write', { file_path: 'a', content: '' }), /folder/);
  });
});

describe('Replace', () => {
  const files = { 'src/a.ts': 'get(1); get(2)\r\n', 'src/b.ts': bytes('get(3) // caf', [0xe9]), 'c.md': 'get(4)' };

  it('replaces plain text or a regex across a glob, staged files included', async () => {
    const agent = await agentOn(files);
    await agent.ok('Write', { file_path: 'src/new.ts', content: 'get(5)' });
    const regex = { glob: '*.ts', old_string: 'get\\((\\d)\\)', new_string: 'at[$10]$$', regex: true };
    assert.equal(await agent.ok('Replace', regex), 'Replaced in 3 files: src/a.ts (2), src/b.ts (1), src/new.ts (1)');
    assert.equal(`${await agent.bytes('src/a.ts')}`, 'at[10]$; at[20]$\r\n');
    await agent.ok('Replace', { glob: 'src/**', old_string: 'café', new_string: '$& é' });
    assert.deepEqual(await agent.bytes('src/b.ts'), bytes('at[30]$ // $& ', [0xe9]));
  });

  it('changes nothing if one file cannot take it', async () => {
    const agent = await agentOn({ ...files, slow: `${'a'.repeat(60)}!\nab` }, { writes: ['src/**'] });
    assert.match(await agent.fails('Replace', { glob: '**', old_string: 'get', new_string: 'x' }), /c\.md.*own/);
    assert.match(
      await agent.fails('Replace', { glob: '*.ts', old_string: 'get', new_string: '→' }),
      /b\.ts.*cannot hold/,
    );
    assert.match(
      await agent.fails('Replace', { glob: 'slow', old_string: '(a+)+b', new_string: '', regex: true }),
      /too slow/,
    );
    assert.match(await agent.fails('Replace', { glob: '**', old_string: 'absent', new_string: '' }), /Nothing in/);
    assert.deepEqual(agent.layer.changes(), []);
  });
});

describe('Move, Delete and Diff', () => {
  it('move and delete files and folders, with their links and without what is ignored', async () => {
    const agent = await agentOn({
      '.gitignore': 'out\n',
      'a/x': bytes([0, 1]),
      'a/b/y': 'y',
      'a/out/z': '',
      readme: 'r',
      gone: 'g\n',
    });
    symlinkSync('x', join(agent.root, 'a/link'));
    assert.match(await agent.ok('Move', { from: 'a', to: 'c' }), /3 files/);
    await agent.ok('Move', { from: 'readme', to: 'README' });
    await agent.ok('Delete', { path: 'gone' });
    await agent.ok('Delete', { path: 'c/b' });
    assert.equal(await agent.ok('Glob', { pattern: '**' }), '.gitignore\nREADME\nc/link\nc/x');
    assert.equal((await agent.layer.stat('c/link')).mode, 'link');
    assert.match(await agent.ok('Diff', {}), /rename from readme\nrename to README/);
    assert.match(await agent.ok('Diff', { path: 'gone' }), /^diff --git a\/gone[^]*\n-g\n$/);
  });

  it('refuse what would lose a file, and change nothing', async () => {
    const agent = await agentOn({ 'a/x': '1', 'a/y': '2', 'b/y': '3' });
    assert.match(await agent.fails('Move', { from: 'a', to: 'b' }), /b\/y exists/);
    assert.match(await agent.fails('Move', { from: 'a', to: 'a/b' }), /into itself/);
    assert.match(await agent.fails('Move', { from: 'a/x', to: 'b' }), /whole new path/);
    assert.match(await agent.fails('Delete', { path: '.' }), /root/);
    assert.match(await agent.fails('Delete', { path: 'nope' }), /does not exist/);
    assert.equal(await agent.ok('Diff', {}), 'No staged changes.');
  });

  it('give no hidden content away', async () => {
    const agent = await agentOn({ '.env': 'KEY=1\n', 'private/a': 'a' }, { deny: ['Read(private/**)'] });
    await agent.fails('Move', { from: '.env', to: 'plain' });
    await agent.fails('Move', { from: 'private', to: 'public' });
    await agent.layer.write('.env', bytes('KEY=2\n'));
    assert.equal((await agent.ok('Diff', {})).trim(), '[left out, may hold secrets: .env]');
  });
});
