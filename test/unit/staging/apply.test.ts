import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs, { chmodSync, cpSync, linkSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { pendingChanges } from '../../../src/protocol/review';
import { createReview } from '../../../src/staging/review';
import { createStaging } from '../../../src/staging/staging';
import { folderWorkspace } from '../../../src/staging/workspace';
import { git } from '../../support/git';
import { numbered, snapshot, stage } from '../../support/staging';

const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le');

/** A proposal with every kind of change. */
async function everyKind() {
  const s = stage({
    'a.txt': numbered(9),
    'with space "q".txt': 'a\r\nb\nc',
    'wide.txt': utf16('one\r\ntwo\r\n'),
    'legacy.txt': Buffer.from('\xa9 one\ntwo  \n', 'latin1'),
    'image.bin': Buffer.from([0, 1, 2, 255]),
    'run.sh': 'echo a longer line\n',
    'tool.sh': 'echo\n',
    'secret.txt': 'key\n',
    'old/gone.txt': 'x\n',
    'case.txt': 'c\n',
    swap: 'file\n',
    'becomes-link': 'file\n',
  });
  chmodSync(join(s.root, 'run.sh'), 0o750);
  chmodSync(join(s.root, 'secret.txt'), 0o600);
  symlinkSync('a.txt', join(s.root, 'link'));
  const worker = await s.attempt('one');
  await worker.write(await worker.layer.resolve('link'), numbered(9, { 2: 'two' }));
  await worker.write('with space "q".txt', 'a\r\nB\nc');
  await worker.write('wide.txt', utf16('one\r\nTWO\r\n'));
  await worker.write('legacy.txt', Buffer.from('\xa9 one\nTWO  \n', 'latin1'));
  await worker.write('image.bin', Buffer.from(Array.from({ length: 600 }, (_, n) => (n * n) % 251)));
  await worker.write('run.sh', 'echo b\n');
  await worker.write('tool.sh', 'echo\n', 'executable');
  await worker.move('secret.txt', 'new/deep/secret.txt');
  await worker.remove('old/gone.txt');
  await worker.move('case.txt', 'Case.txt');
  await worker.remove('swap');
  await worker.write('swap/empty', '');
  await worker.write('becomes-link', 'a.txt', 'link');
  await worker.merge();
  return s;
}

describe('Apply and Undo', () => {
  it('writes exact bytes, modes and links, and takes them all back after a restart', async () => {
    const s = await everyKind();
    const [before, changes] = [snapshot(s.root), pendingChanges(s.state)];
    await s.review.apply();
    const after = snapshot(s.root);
    assert.equal(after['link'], '-> a.txt');
    assert.equal(after['run.sh'], '750 echo b\n');
    assert.equal(after['tool.sh'], '755 echo\n');
    assert.equal(after['new/deep/secret.txt'], '600 key\n');
    assert.equal(after['legacy.txt'], '644 \xa9 one\nTWO  \n');
    assert.equal(after['swap/empty'], '644 ');
    assert.deepEqual([after['old'], after['case.txt'], after['Case.txt']], [undefined, undefined, '644 c\n']);
    assert.equal(s.state.fingerprint, '');

    const again = s.reopen();
    await again.review.undo();
    assert.deepEqual(snapshot(s.root), before);
    assert.deepEqual(pendingChanges(again.state), changes);
    await assert.rejects(again.review.undo(), /nothing to undo/);
  });

  it('exports a patch that makes git do the same', async () => {
    const s = await everyKind();
    const copy = join(s.folder, 'copy');
    cpSync(s.root, copy, { recursive: true, verbatimSymlinks: true });
    git(copy, 'apply', await s.review.patch());
    await s.review.apply();
    const asGitKnows = (root) =>
      JSON.stringify(snapshot(root)).replaceAll('"750 ', '"755 ').replaceAll('"600 ', '"644 ');
    assert.equal(asGitKnows(copy), asGitKnows(s.root));
  });

  it('exports a patch that git applies in a sub-folder of a repository', async () => {
    const s = stage({ 'a.txt': 'a\n' });
    git(s.folder, 'init');
    await s.propose('one', { 'a.txt': 'A\n' });
    git(s.root, 'apply', await s.review.patch());
    assert.equal(s.disk('a.txt'), 'A\n');
  });

  it("keeps the user's saves before Apply and before Undo, through a rename", async () => {
    const s = stage({ 'a.txt': numbered(20) });
    const worker = await s.attempt('one');
    await worker.write('a.txt', numbered(20, { 2: 'agent' }));
    await worker.move('a.txt', 'b.txt');
    await worker.merge();
    s.save('a.txt', numbered(20, { 10: 'before' }));
    await s.reopen().review.apply();
    assert.equal(s.disk('b.txt'), numbered(20, { 2: 'agent', 10: 'before' }));
    s.save('b.txt', numbered(20, { 2: 'agent', 10: 'before', 18: 'after' }));
    await s.review.undo();
    assert.deepEqual(snapshot(s.root), { 'a.txt': `644 ${numbered(20, { 10: 'before', 18: 'after' })}` });
  });

  it('changes nothing on a conflict, and names the file', async () => {
    const s = stage({ 'a.txt': 'a\n', 'b.txt': 'b\n' });
    await s.propose('one', { 'a.txt': 'A\n', 'b.txt': 'B\n' });
    s.save('b.txt', 'mine\n');
    await assert.rejects(s.review.apply(), /Nothing was changed. Conflict in b.txt/);
    assert.equal(s.disk('a.txt'), 'a\n');
    s.save('b.txt', 'b\n');
    await s.review.apply();
    s.save('b.txt', 'later\n');
    await assert.rejects(s.review.undo(), /Conflict in b.txt/);
    assert.equal(s.disk('a.txt'), 'A\n');
    await s.review.undo({ keepConflicting: true });
    assert.deepEqual([s.disk('a.txt'), s.disk('b.txt')], ['a\n', 'later\n']);
  });

  it('edits an unsaved document and leaves its file alone', async () => {
    const buffers = new Map([['a.txt', numbered(9, { 9: 'typed' })]]);
    const s = stage({ 'a.txt': numbered(9) }, buffers);
    await s.propose('one', { 'a.txt': numbered(9, { 1: 'agent', 9: 'typed' }) });
    buffers.set('a.txt', numbered(9, { 9: 'typed more' }));
    assert.deepEqual((await s.review.apply()).unsaved, ['a.txt']);
    assert.equal(buffers.get('a.txt'), numbered(9, { 1: 'agent', 9: 'typed more' }));
    assert.equal(s.disk('a.txt'), numbered(9));
    await s.propose('two', { 'a.txt': null });
    await assert.rejects(s.review.apply(), /has unsaved changes/);
  });

  it('applies the revision that was seen, and leaves what came later', async () => {
    const s = stage({ 'a.txt': numbered(9) });
    await s.propose('one', { 'a.txt': numbered(9, { 1: 'seen' }) });
    const { revision } = s.state;
    await s.propose('two', { 'a.txt': numbered(9, { 1: 'seen', 8: 'unseen' }), 'b.txt': 'b\n' });
    await s.review.apply({ revision });
    assert.deepEqual(snapshot(s.root), { 'a.txt': `644 ${numbered(9, { 1: 'seen' })}` });
    assert.doesNotMatch(await s.review.patch(), /\+seen/);
    await assert.rejects(s.review.apply({ revision }), /since you looked/);
    await s.review.apply();
    assert.equal(s.disk('a.txt'), numbered(9, { 1: 'seen', 8: 'unseen' }));
  });

  it('applies some paths or the accepted hunks, and undoes them in turn', async () => {
    const s = stage({ 'a.txt': numbered(9) });
    await s.propose('one', { 'a.txt': numbered(9, { 1: 'first', 8: 'second' }), 'src/b.txt': 'b\n' });
    const whole = await s.review.patch();
    await assert.rejects(s.review.resolve('nope'), /no change to nope/);
    await s.review.apply({ paths: [await s.review.resolve('./src/')] });
    await s.decide('a.txt', 'accepted', 1);
    await s.review.apply({ onlyAccepted: true });
    assert.equal(s.disk('a.txt'), numbered(9, { 8: 'second' }));
    assert.deepEqual(
      [...s.review.files().values()].map(({ hunks }) => hunks.length),
      [1],
    );
    await s.review.undo();
    await s.review.undo();
    assert.equal(await s.review.patch(), whole);
  });

  it('lets an attempt that was running at Apply merge afterwards', async () => {
    const s = stage({ 'a.txt': numbered(9) });
    await s.propose('one', { 'a.txt': numbered(9, { 1: 'kept', 5: 'rejected' }) });
    const worker = await s.attempt('two');
    await s.decide('a.txt', 'rejected', 1);
    await s.review.apply();
    await worker.write('a.txt', numbered(9, { 1: 'kept', 5: 'rejected', 9: 'two' }));
    await worker.merge();
    assert.equal(await s.proposed('a.txt'), numbered(9, { 1: 'kept', 9: 'two' }));
  });

  it('keeps hard links together', async () => {
    const s = stage({ 'a.txt': 'a\n' });
    linkSync(join(s.root, 'a.txt'), join(s.root, 'twin.txt'));
    await s.propose('one', { 'a.txt': 'A\n' });
    await s.review.apply();
    assert.deepEqual([s.disk('twin.txt'), statSync(join(s.root, 'a.txt')).nlink], ['A\n', 2]);
  });

  it('writes over the same file, which so keeps its owner, access list and attributes', async () => {
    const s = stage({ 'a.txt': 'a long line\n' });
    const { ino } = statSync(join(s.root, 'a.txt'));
    await s.propose('one', { 'a.txt': 'A\n' });
    await s.review.apply();
    assert.deepEqual([s.disk('a.txt'), statSync(join(s.root, 'a.txt')).ino], ['A\n', ino]);
  });

  it('moves the same file, also into a folder of its own name, and Undo moves it back', async () => {
    const moves = { 'a.txt': 'lib/b.txt', swap: 'swap/inner', 'only/file': 'only' };
    const s = stage({ 'a.txt': numbered(9), swap: 's\n', 'only/file': 'o\n' });
    linkSync(join(s.root, 'a.txt'), join(s.folder, 'twin'));
    const inodes = (paths: string[]) => paths.map((path) => statSync(join(s.root, path)).ino);
    const [before, original] = [snapshot(s.root), inodes(Object.keys(moves))];
    const worker = await s.attempt('one');
    await worker.write('a.txt', numbered(8));
    for (const [from, to] of Object.entries(moves)) {
      await worker.move(from, 'between');
      await worker.move('between', to);
    }
    await worker.merge();
    await s.review.apply();
    assert.deepEqual([inodes(Object.values(moves)), s.disk('../twin')], [original, numbered(8)]);
    await s.review.undo();
    assert.deepEqual([inodes(Object.keys(moves)), snapshot(s.root)], [original, before]);
  });

  it('copies a renamed file that cannot be moved to the other disk', async () => {
    const s = stage({ 'a.txt': 'a\n' });
    const worker = await s.attempt('one');
    await worker.move('a.txt', 'b.txt');
    await worker.merge();
    const rename = fs.renameSync;
    fs.renameSync = (from, to) => {
      if (from === join(s.root, 'a.txt')) throw Object.assign(new Error('cross-device'), { code: 'EXDEV' });
      rename(from, to);
    };
    syncBuiltinESMExports();
    await s.review.apply().finally(() => {
      fs.renameSync = rename;
      syncBuiltinESMExports();
    });
    assert.deepEqual(snapshot(s.root), { 'b.txt': '644 a\n' });
  });

  it('gets a renamed file back, with its hard link, wherever Apply and then its recovery are cut short', async () => {
    const operations = [
      'writeFileSync',
      'truncateSync',
      'renameSync',
      'unlinkSync',
      'mkdirSync',
      'rmdirSync',
      'rmSync',
    ];
    /** Nothing more reaches the workspace from its `step`th operation on, as after a kill. Tells whether it got there. */
    async function dieAt(step: number, root: string, work: () => Promise<unknown>): Promise<boolean> {
      const real = { ...fs };
      let steps = 0;
      for (const name of operations)
        fs[name] = (path, ...rest) => {
          if (String(path).startsWith(root) && ++steps >= step) throw new Error('killed');
          return real[name](path, ...rest);
        };
      syncBuiltinESMExports();
      await work().catch((error) => assert.match(error.message, /killed/));
      for (const name of operations) fs[name] = real[name];
      syncBuiltinESMExports();
      return steps >= step;
    }
    for (let first = 1; ; first++) {
      for (let second = 1, cutAgain = true; cutAgain; second++) {
        const s = stage({ 'old/a.txt': numbered(9), 'z.txt': 'z\n' });
        linkSync(join(s.root, 'old/a.txt'), join(s.folder, 'twin'));
        const before = snapshot(s.root);
        const worker = await s.attempt('one');
        await worker.write('old/a.txt', numbered(8, { 1: 'one' }));
        await worker.move('old/a.txt', 'new/b.txt');
        await worker.write('z.txt', 'Z\n');
        await worker.merge();
        if (!(await dieAt(first, s.root, () => s.review.apply()))) return assert.ok(first > 5);
        cutAgain = await dieAt(second, s.root, () => s.reopen().review.recover());
        await s.reopen().review.recover();
        assert.deepEqual(
          [snapshot(s.root), s.disk('../twin'), statSync(join(s.folder, 'twin')).nlink],
          [before, numbered(9), 2],
          `at steps ${first} and ${second}`,
        );
      }
    }
  });

  for (const [old, next, found, recovered = old] of [
    ['old\n', 'new text\n', 'new te'],
    ['old\n', 'new text\n', 'old\n\0\0\0\0\0'],
    ['old text\n', 'new\n', 'new\ntext\n'],
    ['old text\n', 'new\n', 'my own\n', 'my own\n'],
  ]) {
    it(`recovers ${JSON.stringify(found)} as ${JSON.stringify(recovered)} after a crash in its write`, async () => {
      const s = stage({ 'a.txt': old });
      await s.propose('one', { 'a.txt': next });
      const { base: before, head: after } = s.state.files.get('a.txt');
      const transaction = { id: 'cut', writes: [{ path: 'a.txt', before, after }], folders: [] };
      await s.journal.hold(() => s.journal.emit({ kind: 'writing', transaction }));
      s.save('a.txt', found);
      await s.reopen().review.recover();
      assert.equal(s.disk('a.txt'), recovered);
    });
  }

  it('syncs the old content before it writes, and the new before it reports success', async () => {
    const s = stage({ 'src/a.txt': 'a\n' });
    await s.propose('one', { 'src/a.txt': 'A\n' });
    const [open, order] = [fs.promises.open, [] as string[]];
    fs.promises.open = async (path, flags) => {
      const handle = await open(path, flags);
      return Object.assign(handle, { sync: async () => void order.push(basename(String(path))) });
    };
    syncBuiltinESMExports();
    s.journal.subscribe(({ kind }) => void order.push(kind));
    const oldBlob = s.state.files.get('src/a.txt').base.split(':')[1];
    await s.review.apply().finally(() => {
      fs.promises.open = open;
      syncBuiltinESMExports();
    });
    const expected = [oldBlob, 'writing', 'a.txt', 'applied'];
    assert.deepEqual(
      order.filter((name) => expected.includes(name)),
      expected,
    );
  });

  it('refuses to change the mode of an unsaved document, which could not take it', async () => {
    const s = stage({ 'run.sh': 'a\n' }, new Map([['run.sh', 'typed\n']]));
    const worker = await s.attempt('one');
    await worker.write('run.sh', 'typed\n', 'executable');
    await worker.merge();
    await assert.rejects(s.review.apply(), /run.sh would change its mode/);
  });

  it('moves a file between the roots of a workspace, and back', async () => {
    const [s, other] = [stage({ 'src/a.txt': 'a\n' }), stage()];
    const staging = createStaging(folderWorkspace(s.root, other.root), s.journal);
    await s.journal.hold(async () => {
      await staging.layer({ attempt: 'one' }).move('project/src/a.txt', 'project-2/lib/a.txt');
      await staging.merge({ attempt: 'one' }, { final: true });
    });
    const review = createReview(staging);
    await review.apply();
    assert.deepEqual([snapshot(s.root), other.disk('lib/a.txt')], [{}, 'a\n']);
    await review.undo();
    assert.deepEqual([s.disk('src/a.txt'), snapshot(other.root)], ['a\n', {}]);
  });

  it('refuses a read-only file, and a folder that has become a link', async () => {
    const s = stage({ 'a.txt': 'a\n', 'z.txt': 'z\n', 'src/keep': '' });
    await s.propose('one', { 'a.txt': 'A\n', 'z.txt': 'Z\n', 'src/new.txt': 'new\n' });
    chmodSync(join(s.root, 'z.txt'), 0o444);
    await assert.rejects(s.review.apply(), /z.txt is read-only/);
    chmodSync(join(s.root, 'z.txt'), 0o644);
    rmSync(join(s.root, 'src'), { recursive: true });
    symlinkSync(s.folder, join(s.root, 'src'));
    await assert.rejects(s.review.apply(), /src is not a folder/);
    assert.equal(s.disk('a.txt'), 'a\n');
  });

  for (const operation of ['writeFileSync', 'truncateSync', 'renameSync', 'unlinkSync', 'mkdirSync']) {
    it(`puts everything back when the disk fills up at ${operation}`, async () => {
      const s = await everyKind();
      const before = snapshot(s.root);
      const real = fs[operation];
      let calls = 0;
      fs[operation] = (path, ...rest) => {
        if (String(path).startsWith(s.root) && ++calls === (operation === 'truncateSync' ? 1 : 3))
          throw Object.assign(new Error('full'), { code: 'ENOSPC' });
        return real(path, ...rest);
      };
      syncBuiltinESMExports();
      try {
        await assert.rejects(s.review.apply(), /Nothing was changed. The disk is full/);
      } finally {
        fs[operation] = real;
        syncBuiltinESMExports();
      }
      assert.deepEqual(snapshot(s.root), before);
      await s.review.apply();
    });
  }

  it('recovers from a kill half-way, by applying again or by undoing', async function () {
    this.timeout(60_000);
    const script = fileURLToPath(new URL('killed-apply.ts', import.meta.url));
    const [reference, s] = [await everyKind(), await everyKind()];
    const before = snapshot(s.root);
    const kill = () => {
      const { signal } = spawnSync(process.execPath, ['--import', 'tsx', script, s.root, join(s.folder, 'run')]);
      assert.equal(signal, 'SIGKILL');
      assert.notDeepEqual(snapshot(s.root), before);
    };
    kill();
    await s.reopen().review.undo();
    assert.deepEqual(snapshot(s.root), before);
    kill();
    await Promise.all([s.reopen().review.apply(), reference.review.apply()]);
    assert.deepEqual(snapshot(s.root), snapshot(reference.root));
  });
});

describe('preparing a commit', () => {
  it("stages Baton's changes and none of the user's", async () => {
    const crlf = (changes?) => numbered(20, changes).replaceAll('\n', '\r\n');
    const s = stage({
      'a.txt': crlf(),
      'old.txt': 'o\n',
      'other.txt': 'x\n',
      '.gitignore': 'dist\n',
      '.gitattributes': '* text\n',
    });
    for (const command of ['init', 'add .', 'commit -m first']) git(s.root, command);
    s.save('a.txt', crlf({ 15: 'user' }));
    s.save('other.txt', 'user\n');
    s.save('untracked.txt', 'user\n');
    await s.propose('one', {
      'a.txt': crlf({ 2: 'agent', 15: 'user' }),
      'src/new.txt': 'n\n',
      'old.txt': null,
      'untracked.txt': 'user\nagent\n',
      'dist/out.js': '',
    });
    await assert.rejects(s.review.prepareCommit(), /Apply first/);
    await s.review.apply();
    await s.review.prepareCommit();
    const { staged, skipped } = await s.review.prepareCommit();
    assert.deepEqual(staged, ['a.txt', 'old.txt', 'src/new.txt']);
    assert.deepEqual(skipped, ['dist/out.js', 'untracked.txt']);
    assert.equal(git(s.root, 'show :a.txt'), numbered(20, { 2: 'agent' }));
    assert.equal(git(s.root, 'status -s'), 'MM a.txt\nD  old.txt\n M other.txt\nA  src/new.txt\n?? untracked.txt\n');
  });

  it('skips everything in a folder without git', async () => {
    const s = stage();
    await s.propose('one', { 'a.txt': 'a\n' });
    await s.review.apply();
    assert.deepEqual((await s.review.prepareCommit()).skipped, ['a.txt']);
  });
});
