import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { pendingChanges } from '../../../src/protocol/review';
import { createStaging } from '../../../src/staging/staging';
import { folderWorkspace } from '../../../src/staging/workspace';
import { numbered, stage, textIn } from '../../support/staging';

describe('layers', () => {
  it('keeps an attempt private until it merges, and the disk untouched', async () => {
    const s = stage({ 'a.txt': 'old\n' });
    const [one, two] = [await s.attempt('one'), await s.attempt('two')];
    await one.write('a.txt', 'new\n');
    assert.equal(await s.proposed('a.txt'), 'old\n');
    await one.merge();
    assert.equal(await two.read('a.txt'), 'old\n');
    assert.equal(await (await s.attempt('three')).read('a.txt'), 'new\n');
    assert.equal(await textIn(s.staging.base(), 'a.txt'), 'old\n');
    assert.equal(s.disk('a.txt'), 'old\n');
    assert.equal(one.layer.fingerprint(), s.state.fingerprint);
    assert.equal(s.staging.proposal.fingerprint(), s.state.fingerprint);
    assert.notEqual(two.layer.fingerprint(), s.state.fingerprint);
  });

  it('pins a file when it is first read, and overlays it once the disk differs', async () => {
    const s = stage({ 'a.txt': 'old\n' });
    const one = await s.attempt('one');
    await one.read('a.txt');
    assert.equal((await one.layer.overlay()).size, 0);
    s.save('a.txt', 'saved\n');
    assert.equal(await one.read('a.txt'), 'old\n');
    assert.deepEqual([...(await one.layer.overlay()).keys()], ['a.txt']);
  });

  it('shows unsaved documents', async () => {
    const s = stage({ 'a.txt': 'disk\n' }, new Map([['a.txt', 'typed\n']]));
    const one = await s.attempt('one');
    assert.deepEqual([...(await one.layer.overlay()).keys()], ['a.txt']);
    assert.equal(await one.read('a.txt'), 'typed\n');
  });

  it('comes back from the journal, and merges only once', async () => {
    const s = stage({ 'a.txt': 'old\n', 'b.txt': 'b\n' });
    const one = await s.attempt('one');
    await one.write('a.txt', 'new\n');
    await one.move('b.txt', 'c.txt');
    const again = s.reopen();
    const reopened = await again.attempt('one');
    await reopened.merge();
    await reopened.merge();
    assert.equal(again.state.revision, 1);
    assert.deepEqual(pendingChanges(s.reopen().state), [
      { path: 'a.txt', kind: 'modified' },
      { path: 'c.txt', kind: 'renamed', from: 'b.txt' },
    ]);
    assert.match(await again.staging.patchOf('one'), /-old\n\+new\n.*rename from b.txt/s);
  });

  it("carries on another attempt's layer, and catches up with the proposal", async () => {
    const s = stage();
    const [lead, one] = [await s.attempt('lead'), await s.attempt('one')];
    assert.equal(await lead.read('a.txt'), undefined);
    await one.write('a.txt', 'draft\n');
    await (await s.attempt('two', { from: 'one' })).merge();
    await s.journal.hold(() => s.staging.catchUp(lead.origin));
    assert.equal(await lead.read('a.txt'), 'draft\n');
  });

  it('lets files and folders replace each other, but not overlap', async () => {
    const s = stage({ 'd/x': 'x', f: 'f' });
    const one = await s.attempt('one');
    await assert.rejects(one.write('d', ''), /is a folder/);
    await assert.rejects(one.write('f/x', ''), /not a folder/);
    await one.remove('d/x');
    await one.write('d', 'file');
    await one.remove('f');
    await one.write('f/x', 'inside');
    assert.equal((await one.layer.stat('f'))?.mode, 'folder');
  });

  it('refuses .git, huge files and paths that leave the workspace', async () => {
    const s = stage({ 'src/a.txt': 'a', huge: '' });
    truncateSync(join(s.root, 'huge'), 101 * 2 ** 20);
    symlinkSync(s.folder, join(s.root, 'out'));
    symlinkSync('src', join(s.root, 'alias'));
    symlinkSync('loop', join(s.root, 'loop'));
    const { layer, write, read } = await s.attempt('one');
    await write('staged', '../run', 'link');
    await assert.rejects(write('sub/.GIT/config', ''), /git's own data/);
    await assert.rejects(read('huge'), /up to 100 MB/);
    await assert.rejects(layer.resolve('../x'), /is outside the workspace/);
    await assert.rejects(layer.resolve('out/x'), /link that leads outside/);
    await assert.rejects(layer.resolve('staged/x'), /link that leads outside/);
    await assert.rejects(layer.resolve('loop'), /loop of links/);
    assert.equal(await layer.resolve('out', { keepLink: true }), 'out');
    assert.equal(await layer.resolve(join(s.root, 'alias/new/b.txt')), 'src/new/b.txt');
  });

  it('names the root first where there are several', async () => {
    const s = stage({ 'a.txt': 'a' });
    const other = join(s.folder, 'elsewhere/project');
    mkdirSync(other, { recursive: true });
    const view = createStaging(folderWorkspace(s.root, other), s.journal).proposal;
    assert.equal(await view.resolve(join(other, 'b.txt')), 'project-2/b.txt');
    assert.equal(await textIn(view, 'project/a.txt'), 'a');
    await assert.rejects(view.resolve('a.txt'), /Start the path with one of: project\/, project-2\//);
  });
});

describe('merging parallel attempts', () => {
  async function pair(files = { 'a.txt': numbered(20) }) {
    const s = stage(files);
    return { s, one: await s.attempt('one'), two: await s.attempt('two') };
  }

  it('joins edits to different lines', async () => {
    const { s, one, two } = await pair();
    await one.write('a.txt', numbered(20, { 2: 'one' }));
    await two.write('a.txt', numbered(20, { 3: 'two' }));
    await Promise.all([one.merge(false), two.merge(false)]);
    assert.equal(await s.proposed('a.txt'), numbered(20, { 2: 'one', 3: 'two' }));
  });

  it('hands a conflict back with both versions, and merges the repair', async () => {
    const { s, one, two } = await pair();
    await one.write('a.txt', numbered(20, { 2: 'one' }));
    await two.write('a.txt', numbered(20, { 2: 'two', 9: 'nine' }));
    await two.write('b.txt', 'b\n');
    await one.merge();
    assert.match(
      await two.merge(false),
      /a.txt \(also changed by one\):\nAt line 2:\n<theirs>\none\n.*<yours>\ntwo\n/s,
    );
    assert.equal(await s.proposed('b.txt'), undefined);
    assert.equal(await two.read('a.txt'), numbered(20, { 2: 'one', 9: 'nine' }));
    await two.write('a.txt', numbered(20, { 2: 'both', 9: 'nine' }));
    assert.equal(await two.merge(false), undefined);
    assert.equal(await s.proposed('a.txt'), numbered(20, { 2: 'both', 9: 'nine' }));
    assert.equal(await s.proposed('b.txt'), 'b\n');
  });

  const clashes = {
    'edit/edit': [(w) => w.write('a.txt', 'one\n'), (w) => w.write('a.txt', 'two\n')],
    'add/add': [(w) => w.write('n.txt', 'one\n'), (w) => w.write('n.txt', 'two\n')],
    'delete/edit': [(w) => w.remove('a.txt'), (w) => w.write('a.txt', 'two\n')],
    'rename/rename': [(w) => w.move('a.txt', 'b.txt'), (w) => w.move('a.txt', 'c.txt')],
    'rename/delete': [(w) => w.move('a.txt', 'b.txt'), (w) => w.remove('a.txt')],
    'rename/add': [(w) => w.move('a.txt', 'b.txt'), (w) => w.write('b.txt', 'two\n')],
    'file/folder': [(w) => w.write('x', 'one\n'), (w) => w.write('x/y/z', 'two\n')],
    'rename/folder': [(w) => w.move('a.txt', 'x'), (w) => w.write('x/y', 'two\n')],
  };
  for (const [name, sides] of Object.entries(clashes)) {
    for (const [first, second] of [sides, sides.toReversed()]) {
      it(`leaves an unrepaired ${name} to the user, ${first === sides[0] ? 'in order' : 'reversed'}`, async () => {
        const { s, one, two } = await pair();
        await first(one);
        await second(two);
        await one.merge();
        const { fingerprint } = s.state;
        assert.ok(await two.merge(false));
        assert.ok(await two.merge(false));
        await two.merge();
        await two.merge();
        assert.deepEqual(
          s.state.conflicts.map(({ subTask }) => subTask),
          ['two'],
        );
        assert.equal(s.state.fingerprint, fingerprint);
      });
    }
  }

  it('takes a file written under another name as the repair of a name that a folder has', async () => {
    const { s, one, two } = await pair();
    await one.write('x/y', 'one\n');
    await two.write('x', 'two\n');
    await one.merge();
    assert.match(await two.merge(false), /x cannot exist beside their x\/y.*<yours>\ntwo\n/s);
    await two.write('x/index', 'two\n');
    assert.equal(await two.merge(false), undefined);
    assert.deepEqual(
      pendingChanges(s.state).map(({ path }) => path),
      ['x/index', 'x/y'],
    );
  });

  for (const [side, left] of [
    ['current', 'x/y'],
    ['incoming', 'x'],
  ] as const) {
    it(`lets the user keep ${left} where a file meets a folder`, async () => {
      const { s, one, two } = await pair();
      await one.write('x/y', 'x/y');
      await two.write('x', 'x');
      for (const worker of [one, two]) await worker.merge();
      await s.review.resolveConflict((await s.review.conflicts())[0], side);
      assert.deepEqual((await s.review.apply()).paths, [left]);
      assert.equal(s.disk(left), left);
    });
  }

  const repairs = {
    'a move elsewhere': [(w) => w.move('a.txt', 'c.txt'), { path: 'c.txt', kind: 'renamed', from: 'a.txt' }],
    'an edit in place': [(w) => w.write('a.txt', 'stays\n'), { path: 'a.txt', kind: 'modified' }],
  } as const;
  for (const [name, [repair, change]] of Object.entries(repairs)) {
    it(`keeps ${name} after a move to a name that was taken`, async () => {
      const { s, one, two } = await pair();
      await one.write('b.txt', 'one\n');
      await two.move('a.txt', 'b.txt');
      await one.merge();
      assert.ok(await two.merge(false));
      await repair(two);
      await two.merge();
      assert.deepEqual(
        pendingChanges(s.state).filter(({ path }) => path !== 'b.txt'),
        [change],
      );
      assert.deepEqual(s.state.conflicts, []);
    });
  }

  it('does not mix two encodings in one file', async () => {
    const text = (changes, encoding) => Buffer.from(numbered(9, { 1: 'café', ...changes }), encoding);
    const s = stage({ 'a.txt': text({}, 'latin1'), 'b.txt': text({}, 'latin1') });
    await s.propose('one', { 'a.txt': text({ 8: 'naïve' }, 'latin1'), 'b.txt': text({ 8: 'plain' }, 'latin1') });
    for (const path of ['a.txt', 'b.txt']) s.save(path, text({}, 'utf8'));
    await assert.rejects(s.review.apply(), /Conflict in a.txt:/);
  });

  for (const order of ['rename first', 'edit first']) {
    it(`carries an edit through a rename, ${order}`, async () => {
      const { s, one, two } = await pair();
      await one.move('a.txt', 'b.txt');
      await two.write('a.txt', numbered(20, { 5: 'two' }));
      for (const worker of order === 'rename first' ? [one, two] : [two, one]) await worker.merge();
      assert.deepEqual(pendingChanges(s.state), [{ path: 'b.txt', kind: 'renamed', from: 'a.txt' }]);
      assert.equal(await s.proposed('b.txt'), numbered(20, { 5: 'two' }));
    });
  }

  it('keeps a save that fell between two first reads', async () => {
    const { s, one, two } = await pair();
    await one.write('a.txt', numbered(20, { 2: 'one' }));
    s.save('a.txt', numbered(20, { 10: 'user' }));
    await two.write('a.txt', numbered(20, { 10: 'user, and two' }));
    await one.merge();
    await two.merge();
    assert.equal(await s.proposed('a.txt'), numbered(20, { 2: 'one', 10: 'user, and two' }));
    assert.doesNotMatch(await s.staging.proposal.patch(), /-line 10/);
  });
});
