import assert from 'node:assert/strict';
import { isViewed, pendingChanges } from '../../../src/protocol/review';
import { stagePatch } from '../../../src/staging/stage-patch';
import { numbered, snapshot, stage, textIn } from '../../support/staging';

const file = (changes?) => numbered(30, changes);

describe('review', () => {
  it('keeps a decision while its hunk is unchanged, also across a restart', async () => {
    const s = stage({ 'a.txt': file() });
    await s.propose('one', { 'a.txt': file({ 10: 'ten', 20: 'twenty' }) });
    await s.decide('a.txt', 'accepted');
    await s.propose('two', { 'a.txt': `top\n${file({ 10: 'ten', 20: 'TWENTY' })}` });
    const decisions = s
      .reopen()
      .review.files()
      .get('a.txt')
      .hunks.map(({ decision }) => decision);
    assert.deepEqual(decisions, [undefined, 'accepted', undefined]);
    assert.equal(await textIn(s.staging.accepted(), 'a.txt'), file({ 10: 'ten' }));
  });

  it('hides rejected hunks from later attempts, tells them, and can take the rejection back', async () => {
    const s = stage({ 'a.txt': file() });
    await s.propose('one', { 'a.txt': file({ 10: 'ten', 20: 'twenty' }), 'new.txt': 'new\n' });
    const { fingerprint } = s.state;
    await s.decide('a.txt', 'rejected', 0);
    await s.decide('new.txt', 'rejected');
    const worker = await s.attempt('two');
    assert.deepEqual([await worker.read('a.txt'), await worker.read('new.txt')], [file({ 20: 'twenty' }), undefined]);
    assert.match(s.staging.rejected('one'), /a.txt:\n@@ line 10\n-line 10\n\+ten\n\nnew.txt:\nadding the file/);
    assert.equal(s.staging.rejected('two'), undefined);
    await s.decide('a.txt', undefined);
    await s.decide('new.txt', undefined);
    assert.equal(s.state.fingerprint, fingerprint);
    assert.equal(s.staging.rejected(), undefined);
  });

  it('decides on a rename apart from its edits', async () => {
    const s = stage({ 'a.txt': file() });
    const worker = await s.attempt('one');
    await worker.move('a.txt', 'b.txt');
    await worker.write('b.txt', file({ 3: 'three' }));
    await worker.merge();
    await s.decide('b.txt', 'rejected', 0);
    assert.deepEqual(pendingChanges(s.state), [{ path: 'a.txt', kind: 'modified' }]);
    await s.review.apply();
    assert.deepEqual(snapshot(s.root), { 'a.txt': `644 ${file({ 3: 'three' })}` });
    assert.equal(s.review.files().size, 0);
  });

  it('names the sub-task and the call behind each hunk', async () => {
    const s = stage({ 'a.txt': file() });
    const [one, two] = [await s.attempt('one'), await s.attempt('two')];
    await one.write('a.txt', file({ 3: 'same' }));
    await two.write('a.txt', file({ 25: 'same' }));
    await one.write('a.txt', file({ 3: 'same' }).replace('line 12\n', ''));
    await two.merge();
    await one.merge();
    const { head } = s.review.files().get('a.txt');
    await s.review.edit('a.txt', head, Buffer.from(`${await s.proposed('a.txt')}mine\n`));
    const authors = s.review
      .files()
      .get('a.txt')
      .hunks.map((hunk) => hunk.authors.map((by) => [by.subTask, by.call]));
    assert.deepEqual(authors, [
      [['one', 'call-1']],
      [['one', 'call-3']],
      [['two', 'call-2']],
      [[undefined, undefined]],
    ]);
  });

  it('tells the authors of equal lines apart, wherever later work has moved them', async () => {
    const s = stage({ 'a.txt': file() });
    const [one, two] = [await s.attempt('one'), await s.attempt('two')];
    await one.write('a.txt', file({ 10: 'same' }));
    await two.write('a.txt', file({ 14: 'same' }));
    for (const worker of [one, two]) await worker.merge();
    await s.propose('three', { 'a.txt': `a\nb\nc\nd\n${file({ 10: 'same', 14: 'same' })}` });
    const worker = await s.attempt('four');
    await worker.write('a.txt', await s.proposed('a.txt'), 'executable');
    await worker.merge();
    await s.propose('five', { 'a.txt': `${await s.proposed('a.txt')}same\n` });
    const { hunks } = s.review.files().get('a.txt');
    assert.deepEqual(
      hunks.map(({ authors }) => authors.map(({ subTask }) => subTask).join()),
      ['four', 'three', 'one', 'two', 'five'],
    );
  });

  it('tells agents that a hunk of a secret file was rejected, but not what it holds', async () => {
    const s = stage({ '.env': 'KEY=hunter2\n' });
    await s.propose('one', { '.env': 'KEY=other\n' });
    await s.decide('.env', 'rejected');
    assert.match(s.staging.rejected(), /\.env:\n@@ line 1$/);
  });

  it('merges a hand edit with work that arrived while the user typed', async () => {
    const s = stage({ 'a.txt': file() });
    await s.propose('one', { 'a.txt': file({ 3: 'one' }) });
    const seen = s.review.files().get('a.txt').head;
    await s.propose('two', { 'a.txt': file({ 3: 'one', 20: 'two' }) });
    await assert.rejects(s.review.edit('a.txt', seen, Buffer.from(file({ 3: 'one', 20: 'mine' }))), /while you typed/);
    await s.review.edit('a.txt', seen, Buffer.from(file({ 3: 'mine' })));
    assert.equal(await s.proposed('a.txt'), file({ 3: 'mine', 20: 'two' }));
  });

  it('sends comments to the authors, and clears only the viewed marks of files that then change', async () => {
    const s = stage({ 'a.txt': file() });
    await s.propose('one', { 'a.txt': file({ 3: 'one' }), 'b.txt': 'b\n' });
    await s.propose('two', { 'a.txt': file({ 3: 'one', 20: 'two', 28: 'no' }) });
    await s.review.setViewed(['a.txt', 'b.txt'], true);
    await s.decide('a.txt', 'rejected', 2);
    assert.ok(isViewed(s.state, 'a.txt'));
    await s.review.comment({ path: 'a.txt', line: 3, endLine: 3, quote: 'one', text: 'Shout.' });
    await s.review.comment({ path: 'a.txt', line: 18, endLine: 19, quote: 'line 18\nline 19', text: 'Why?' });
    await assert.rejects(s.review.sendComments(() => Promise.reject(new Error('no model'))));
    let feedback;
    await s.review.sendComments(async (sent) => void (feedback = sent));
    assert.match(feedback.get('one'), /a.txt:3\n> one\nShout.$/);
    assert.match(feedback.get('two'), /a.txt:18-19\n> line 18\n> line 19\nWhy\?$/);
    assert.equal(s.state.comments.size, 0);
    await s.propose('rework', { 'a.txt': file({ 3: 'ONE', 20: 'two' }) });
    assert.deepEqual([isViewed(s.state, 'a.txt'), isViewed(s.state, 'b.txt')], [false, true]);
  });

  it('marks only the sub-tasks that built on rejected work as stale', async () => {
    const s = stage();
    const graph = { api: [], tests: ['api'], docs: ['tests'], apart: [] };
    for (const [id, dependencies] of Object.entries(graph)) {
      const origin = { subTask: id, attempt: id };
      await s.journal.hold(async () => {
        s.journal.emit({ subTask: id, kind: 'subTaskAdded', plan: 'p', spec: { id, dependencies } });
        s.journal.emit({ ...origin, kind: 'attemptStarted', role: 'worker', model: { resolved: 'm' } });
        await s.propose(id, { [id]: 'text\n' });
        s.journal.emit({ subTask: id, kind: 'subTaskEnded', status: 'complete' });
      });
    }
    await s.decide('api', 'rejected');
    assert.deepEqual(Object.fromEntries(s.review.stale()), { tests: ['api'], docs: ['api'] });
    assert.match(s.review.staleFeedback().get('docs'), /From api: The user rejected/);
    await s.decide('docs', 'rejected');
    assert.deepEqual([...s.review.stale().keys()], ['tests']);
  });

  it('folds generated files and marks those that steer tools', async () => {
    const s = stage({ 'api.ts': '// Code generated by protoc. DO NOT EDIT.\n' });
    const natures = {
      '.baton/agents.yaml': 'sensitive',
      '.github/workflows/ci.yml': 'sensitive',
      'api.ts': 'generated',
      'pkg/.VSCode/tasks.json': 'sensitive',
      'sly.ts': undefined,
      'yarn.lock': 'generated',
    };
    await s.propose('one', Object.fromEntries(Object.keys(natures).map((path) => [path, '// @generated\n'])));
    assert.deepEqual(Object.fromEntries([...s.review.files()].map(([path, { nature }]) => [path, nature])), natures);
  });

  it("brings the user's later saves into the proposal for a follow-up", async () => {
    const s = stage({ 'a.txt': file() });
    await s.propose('one', { 'a.txt': file({ 3: 'one' }) });
    s.save('a.txt', file({ 20: 'user' }));
    await s.review.refresh();
    assert.equal(await s.proposed('a.txt'), file({ 3: 'one', 20: 'user' }));
    assert.doesNotMatch(await s.review.patch(), /user/);
  });
});

describe('conflicts for the user', () => {
  const choices = { current: 'first', incoming: 'second', 'own text': 'both' };
  for (const [choice, line] of Object.entries(choices)) {
    for (const against of ['a sub-task', 'the workspace']) {
      it(`settles one against ${against} with ${choice}`, async () => {
        const s = stage({ 'a.txt': file() });
        const worker = await s.attempt('two');
        await worker.write('a.txt', file({ 3: 'second', 9: 'nine' }));
        if (against === 'a sub-task') await s.propose('one', { 'a.txt': file({ 3: 'first' }) });
        else s.save('a.txt', file({ 3: 'first' }));
        await worker.merge();
        await assert.rejects(s.review.apply(), /Conflict in a.txt/);
        const [conflict] = await s.review.conflicts();
        const sides = Object.values(conflict.sides).map((side) => s.review.content(side).bytes.toString());
        assert.deepEqual(sides, [file({ 3: 'first', 9: 'nine' }), file({ 3: 'second', 9: 'nine' })]);
        await s.review.resolveConflict(
          conflict,
          choice === 'own text' ? Buffer.from(file({ 3: line, 9: 'nine' })) : choice,
        );
        await s.review.apply();
        assert.equal(s.disk('a.txt'), file({ 3: line, 9: 'nine' }));
      });
    }
  }
});

describe('staging a patch', () => {
  it("stages another layer's diff", async () => {
    const files = { 'a.txt': `\ufeff${file()}`, 'b.txt': 'b\r\nc', 'gone.txt': 'x\n' };
    const source = await stage(files).attempt('one');
    await source.write('a.txt', `\ufeff${file({ 2: '$& two' })}`);
    await source.move('b.txt', 'dir/b c.txt');
    await source.write('dir/b c.txt', 'b\r\nd');
    await source.remove('gone.txt');
    await source.write('run.sh', 'echo\n', 'executable');
    await source.write('empty', '');
    const { layer } = await stage(files).attempt('two');
    await stagePatch(layer, await source.layer.patch());
    assert.equal(layer.fingerprint(), source.layer.fingerprint());
    assert.deepEqual(layer.changes(), source.layer.changes());
  });

  it('stages nothing of a patch that does not fit, leaves the workspace or is none', async () => {
    const { layer } = await stage({ 'a.txt': 'a\n' }).attempt('one');
    const adding = (path) => `--- /dev/null\n+++ b/${path}\n@@ -0,0 +1 @@\n+new\n`;
    await assert.rejects(
      stagePatch(layer, `${adding('n')}--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-x\n+y\n`),
      /does not fit a.txt/,
    );
    await assert.rejects(stagePatch(layer, adding('n') + adding('../out')), /outside the workspace/);
    await assert.rejects(stagePatch(layer, adding('n') + adding('.git/config')), /git's own data/);
    await assert.rejects(stagePatch(layer, 'Sorry, no patch.'), /names no file/);
    assert.deepEqual(layer.changes(), []);
  });
});
