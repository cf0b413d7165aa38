import assert from 'node:assert/strict';
import { readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { isUnchecked, staleFiles } from '../../../src/protocol/checks';
import { createReview } from '../../../src/staging/review';
import { noticeChanges } from '../../../src/run/checked-view';
import { createChecks } from '../../../src/run/checks';
import { newFailures } from '../../../src/run/checks-compare';
import { addChecks } from '../../../src/run/checks-add';
import { installsFor, suggestChecks } from '../../../src/run/checks-suggest';
import { commitAll, git } from '../../support/git';
import { disposeShells, shellOn, snapshot } from '../../support/shell';
import { numbered, stage } from '../../support/staging';

const signal = new AbortController().signal;
const source = { kind: 'workspace' } as const;
/** Fails once for each file that holds the word `bad`. */
const NO_BAD = `! grep -l bad *.txt | sed 's/^/FAIL /' | grep .`;

function project(files, commands: Record<string, string>, { prepare, backend, buffers, ...host }: any = {}) {
  const staged = stage({ '.gitignore': 'dist\n', ...files }, buffers);
  const made = { ...shellOn(staged, backend), home: staged.journal.folder };
  const consents: any[] = [];
  const checks = createChecks({
    ...made,
    definitions: {
      prepare: prepare && { command: prepare, timeoutMs: 20_000, source },
      checks: Object.entries(commands).map(([name, command]) => ({ name, command, timeoutMs: 20_000, source })),
    },
    consent: async (entry) => void consents.push(entry),
    trusted: () => true,
    ...host,
  });
  const statuses = async (on: any = 'proposal') => (await checks.run(on, signal)).results.map(({ status }) => status);
  return {
    ...made,
    checks,
    consents,
    statuses,
    /** The files that make the check `test` stale, once the run has looked at these. */
    async staleBy(reported?: string[]) {
      const { staging, journal } = made;
      await noticeChanges(made, reported);
      return staleFiles(journal.state, journal.state.checks.get('test'), staging.proposal) ?? [];
    },
    commandsRun: () => readdirSync(join(made.journal.folder, 'logs')).length,
  };
}

describe('checks', () => {
  afterEach(disposeShells);

  it('run on the proposal, journal their results and change nothing', async () => {
    const { propose, checks, journal, staging, root } = project(
      { 'a.txt': 'bad' },
      { test: `${NO_BAD} && echo x > a.txt` },
    );
    const before = snapshot(root);
    await propose('fix', { 'a.txt': 'good' });
    const fingerprint = staging.proposal.fingerprint();
    assert.match((await checks.run('proposal', signal)).text, /^Check test .* passed\.$/);
    const { status, exitCode, view } = journal.state.checks.get('test');
    assert.deepEqual([status, exitCode, view, staging.proposal.fingerprint()], ['passed', 0, fingerprint, fingerprint]);
    assert.deepEqual(snapshot(root), before);
  });

  it('tell old failures from new ones, also inside one failing check', async () => {
    const { propose, checks, statuses } = project(
      { 'old.txt': 'bad', 'a.txt': '' },
      { all: NO_BAD, a: '! grep bad a.txt' },
    );
    await propose('one', { 'a.txt': 'fine' });
    assert.deepEqual(await statuses(), ['failedBefore', 'passed']);
    await propose('two', { 'a.txt': 'bad' });
    assert.deepEqual(await statuses(), ['failed', 'failed']);
    assert.match((await checks.run('proposal', signal)).text, /this is new:\nFAIL a\.txt\n\n/);
  });

  it('rerun only when the view or the ignored output has changed', async () => {
    const { propose, statuses, commandsRun, agent } = project({}, { test: 'true' });
    await propose('one', { 'a.txt': '1' });
    await statuses();
    await statuses('accepted');
    assert.equal(commandsRun(), 1);
    const a = await agent();
    await a.sh('mkdir node_modules; touch node_modules/x');
    await a.finish();
    await statuses();
    assert.equal(commandsRun(), 3);
  });

  it("see the agents' ignored output, the preparation's changes and an earlier check's build", async () => {
    const commands = {
      build: 'mkdir dist; touch dist/out; echo fixed > a.txt',
      test: 'cat node_modules/x generated dist/out && grep mine a.txt',
    };
    const { agent, statuses } = project({}, commands, { prepare: 'touch generated' });
    const a = await agent();
    await a.sh('mkdir node_modules; touch node_modules/x; echo mine > a.txt');
    await a.finish();
    const { length } = (await statuses()).filter((status) => status === 'passed');
    assert.equal(length, 3);
  });

  it('run on exactly the accepted hunks, with the installs but not the builds of the agents', async () => {
    const show = 'grep new a.txt; ls node_modules dist 2>/dev/null; true';
    const { agent, checks, staging } = project({ 'a.txt': numbered(20) }, { show });
    const a = await agent();
    await a.write('a.txt', numbered(20, { 2: 'new one', 18: 'new two' }));
    await a.sh('mkdir node_modules dist; touch node_modules/x dist/out');
    await a.finish();
    const review = createReview(staging);
    await review.decide([['a.txt', [review.files().get('a.txt').hunks[0].key]]], 'accepted');
    const [{ excerpt }] = (await checks.run('accepted', signal)).results;
    assert.equal(excerpt, 'new one\nnode_modules:\nx');
  });

  for (const folder of ['node_modules', 'dist']) {
    it(`do not call a failure old when both sides only lack the agents' ${folder}`, async () => {
      const commands = { test: `cat ${folder}/tool && ! grep bad a.txt`, old: '! grep bad old.txt' };
      const { agent, checks } = project({ 'a.txt': '', 'old.txt': 'bad' }, commands);
      const a = await agent();
      await a.sh(`mkdir ${folder}; touch ${folder}/tool package-lock.json other; echo bad > a.txt`);
      await a.finish();
      const paths = folder === 'dist' ? ['a.txt', 'package-lock.json'] : ['a.txt'];
      const { results } = await checks.run('accepted', signal, { paths });
      assert.deepEqual(
        results.map(({ status }) => status),
        ['failed', 'failedBefore'],
      );
      assert.match(results[0].excerpt, /without what the agents installed or built/);
    });
  }

  it('do not run after a failed preparation', async () => {
    const { propose, statuses } = project({ 'a.txt': '' }, { test: 'true' }, { prepare: NO_BAD });
    await propose('one', { 'a.txt': 'bad' });
    assert.deepEqual(await statuses(), ['failed', 'notRun']);
  });

  it('say why they did not run without consent or trust', async () => {
    const refused = project({}, { test: 'true' }, { consent: () => Promise.reject(new Error('Pass --trust.')) });
    assert.match((await refused.checks.run('proposal', signal)).text, /did not run: Pass --trust/);
    const untrusted = project({}, { test: 'true' }, { trusted: () => false });
    assert.match((await untrusted.checks.run('proposal', signal)).text, /did not run: .*not trusted/);
    assert.deepEqual(untrusted.consents, []);
  });

  it('ask for a new consent when unconfined and a staged file changes what they run', async () => {
    const { propose, statuses, consents } = project({ 't.sh': 'true' }, { test: 'sh t.sh' }, { backend: 'unconfined' });
    for (const change of [{ 'a.txt': '1' }, { 'a.txt': '2' }, { 't.sh': 'echo other' }]) {
      await propose(`edit-${consents.length}`, change);
      await statuses();
    }
    assert.equal(consents[0].detail, consents[1].detail);
    assert.match(consents[2].detail, /Staged changes to t\.sh/);
  });

  it('are not left running after Stop', async () => {
    const { checks, journal } = project({}, { slow: 'sleep 600', next: 'true' });
    const stop = new AbortController();
    journal.subscribe((event) => event.kind === 'checked' && event.check.log && stop.abort());
    await assert.rejects(checks.run('proposal', stop.signal));
    assert.deepEqual(
      [...journal.state.checks.values()].map(({ status }) => status),
      ['notRun', 'notRun'],
    );
  });
});

describe('stale checks', () => {
  afterEach(disposeShells);

  it('follow from a save, and run again on it, with a new baseline', async () => {
    const { propose, statuses, staleBy, save, journal } = project({ 'a.txt': '', 'b.txt': '' }, { test: NO_BAD });
    const { state } = journal;
    await propose('one', { 'a.txt': 'bad' });
    assert.deepEqual(await statuses(), ['failed']);
    save('b.txt', 'bad');
    assert.deepEqual(await staleBy(['b.txt']), ['b.txt']);
    assert.ok(isUnchecked(state.checks, state.review.fingerprint));
    await propose('two', { 'a.txt': 'good' });
    assert.deepEqual(await staleBy(), ['a.txt', 'b.txt']);
    assert.deepEqual([await statuses(), await staleBy(['b.txt'])], [['failedBefore'], []]);
  });

  it('do not follow from applying what was checked', async () => {
    const made = project({ 'a.txt': '', 'b.txt': '', 'gone.txt': '' }, { test: 'true' });
    const { state } = made.journal;
    await made.propose('one', { 'a.txt': '1', 'b.txt': '2', 'gone.txt': null });
    await made.statuses();
    for (const paths of [['a.txt'], undefined]) {
      await made.review.apply({ paths });
      await noticeChanges(made);
      assert.equal(staleFiles(state, state.checks.get('test')), undefined);
    }
    made.save('a.txt', 'later');
    assert.deepEqual(await made.staleBy(), ['a.txt']);
  });

  it('are dropped once their check is no longer defined', async () => {
    const made = project({ 'a.txt': '' }, { test: 'true' });
    const { state } = made.journal;
    await made.propose('one', { 'a.txt': '1' });
    await made.statuses();
    made.save('b.txt', '');
    await made.staleBy(['b.txt']);
    const definitions = { checks: [{ name: 'unit', command: 'true', timeoutMs: 20_000, source }] };
    await createChecks({ ...made, definitions, consent: async () => {}, trusted: () => true }).run('proposal', signal);
    assert.deepEqual([...state.checks.keys()], ['unit']);
    assert.ok(!isUnchecked(state.checks, state.review.fingerprint));
  });

  it('follow from new and deleted files, but not from ignored ones or those that the checks saw', async () => {
    const { propose, statuses, staleBy, save, root } = project({ 'old.txt': '', 'same.txt': '' }, { test: 'true' });
    await propose('one', { 'a.txt': '1' });
    await statuses();
    const written = ['new.txt', 'dist/out.js', 'node_modules/x', '.git/index'];
    for (const path of written) save(path, '');
    rmSync(join(root, 'old.txt'));
    assert.deepEqual(await staleBy([...written, 'old.txt', 'same.txt']), ['new.txt', 'old.txt']);
  });

  it('are found with no watcher in files that the run never saw, as after a switch of branch', async () => {
    const files = { 'lib/edited.txt': '', 'lib/gone.txt': '', 'lib/same.txt': '', 'from/moved.txt': '' };
    const { propose, statuses, staleBy, save, root } = project(
      { ...files, 'lib/.gitignore': '*.log' },
      { test: 'true' },
    );
    await propose('one', { 'new/a.txt': '1' });
    await statuses();
    for (const path of ['dist/out.js', 'node_modules/x', 'lib/run.log', '.git/index']) save(path, '');
    assert.deepEqual(await staleBy(), []);
    save('lib/edited.txt', 'theirs');
    save('added.txt', '');
    rmSync(join(root, 'lib/gone.txt'));
    renameSync(join(root, 'from'), join(root, 'to'));
    assert.deepEqual(await staleBy(), [
      'added.txt',
      'from/moved.txt',
      'lib/edited.txt',
      'lib/gone.txt',
      'to/moved.txt',
    ]);
    await statuses();
    assert.deepEqual(await staleBy(), []);
  });

  it('stay so after a folder was moved with no watcher, whatever a watcher reports later', async () => {
    const files = Object.fromEntries(Array.from({ length: 120 }, (_, n) => [`src/${n}.txt`, '']));
    const { statuses, staleBy, root } = project(files, { test: 'true' });
    await statuses();
    renameSync(join(root, 'src'), join(root, 'lib'));
    const stale = await staleBy();
    assert.ok(stale.includes('lib/0.txt'));
    assert.deepEqual(await staleBy(['.git/index']), stale);
  });

  it('follow from all that git sees, under a list of what is kept or in an ignored folder', async () => {
    const files = { '.gitignore': '/*\n!/src/\n', 'src/a.txt': '', 'vendor/kept.txt': '' };
    const { propose, statuses, staleBy, save, root } = project(files, { test: 'true' });
    commitAll(root);
    git(root, 'add -f vendor/kept.txt');
    git(root, 'rm -q --cached src/a.txt');
    await propose('one', { 'src/b.txt': '1' });
    await statuses();
    for (const path of ['src/a.txt', 'vendor/kept.txt', 'vendor/built.txt']) save(path, 'later');
    assert.deepEqual(await staleBy(), ['src/a.txt', 'vendor/kept.txt']);
  });

  it("do not follow from Baton's own folder, where that is in the workspace", async () => {
    const made = project({ 'data/permissions.json': '' }, { test: 'true' });
    await made.statuses();
    const home = join(made.folder, 'linked-home');
    symlinkSync(join(made.root, 'data'), home, 'junction');
    for (const path of ['data/permissions.json', 'data.txt']) made.save(path, 'later');
    await noticeChanges({ staging: made.staging, home });
    assert.deepEqual(made.journal.state.checks.get('test').changed, ['data.txt']);
  });

  it('run again if the list of files that they saw was lost', async () => {
    const { statuses, staleBy, staging } = project({ 'a.txt': '' }, { test: 'true' });
    await statuses();
    staging.journal.state.checked.listing = 'file:lost';
    assert.deepEqual(await staleBy(), ['.gitignore', 'a.txt']);
    assert.deepEqual([await statuses(), await staleBy()], [['passed'], []]);
  });

  it('are found with no watcher in the files that the run read or changed, and see what Apply would write', async () => {
    const files = { 'a.txt': numbered(20), 'read.txt': '' };
    const { agent, checks, statuses, staleBy, save } = project(files, { test: 'grep -E "agent|user" a.txt' });
    const a = await agent();
    await a.text('read.txt');
    await a.write('a.txt', numbered(20, { 2: 'agent' }));
    await a.finish();
    await statuses();
    save('a.txt', numbered(20, { 18: 'user' }));
    save('read.txt', 'changed');
    assert.deepEqual(await staleBy(), ['a.txt', 'read.txt']);
    assert.equal((await checks.run('accepted', signal)).results[0].excerpt, 'agent\nuser');
    assert.deepEqual(await staleBy(), []);
  });

  it('follow from typing, but not from saving what they saw, nor from an Apply that was undone', async () => {
    const buffers = new Map([['b.txt', 'typed']]);
    const made = project({ 'a.txt': '', 'b.txt': '', 'c.txt': '' }, { test: 'true' }, { buffers });
    await made.propose('one', { 'a.txt': '1' });
    await made.statuses();
    made.save('b.txt', 'typed');
    buffers.clear();
    await made.review.apply();
    assert.deepEqual(await made.staleBy(['a.txt', 'b.txt']), []);
    await made.review.undo();
    assert.deepEqual(await made.staleBy(), []);
    buffers.set('c.txt', 'typed');
    assert.deepEqual(await made.staleBy(), ['c.txt']);
  });

  it('follow from a save while they run', async () => {
    const { propose, statuses, staleBy, save, journal } = project({ 'a.txt': '' }, { test: 'true' });
    await propose('one', { 'a.txt': '1' });
    journal.subscribe((event) => event.kind === 'checked' && event.check.log && save('a.txt', 'mine'));
    await statuses();
    assert.deepEqual(await staleBy(), ['a.txt']);
  });
});

describe('comparing two failing outputs', () => {
  it('looks past times, counts, line numbers and passing tests', () => {
    const before = 'not ok 2 - adds (12ms)\nsrc/a.ts(3,1): error TS2322: no\n# fail 1';
    const after = '✔ reports an error\nnot ok 3 - adds (1.5s)\nsrc/a.ts(9,1): error TS2322: no\n# fail 1';
    assert.deepEqual(newFailures(before, after), []);
  });

  it('finds another failure, and one more of the same', () => {
    assert.deepEqual(newFailures('  1) adds', '  1) adds\n  2) divides'), ['  2) divides']);
    assert.deepEqual(newFailures('a.ts:1 error x', 'a.ts:1 error x\na.ts:7 error x'), ['a.ts:7 error x']);
    assert.deepEqual(newFailures('a.go', 'a.go\nb.go'), ['b.go']);
  });
});

describe("suggestions from a project's files", () => {
  it('use its package manager, and skip a placeholder', () => {
    const scripts = { test: 'echo "Error: no test specified"', lint: 'eslint', dev: 'vite' };
    const { staging } = stage({
      'package.json': `\uFEFF${JSON.stringify({ scripts })}`,
      'pnpm-lock.yaml': '',
      'Cargo.toml': '',
    });
    assert.deepEqual(suggestChecks(staging.workspace), [
      { name: 'lint', command: 'pnpm run lint' },
      { name: 'test', command: 'cargo test' },
    ]);
    assert.deepEqual(suggestChecks(stage({ 'package.json': '{' }).staging.workspace), []);
  });

  it('are added to any agents.yaml, which keeps its comments and other checks', async () => {
    const sources = [
      '',
      '# mine',
      'agents: {} # mine',
      '# mine\nchecks:\n    lint: x\ndeny: []\n',
      'checks: # mine\n',
      '{ checks: { lint: x } }',
    ];
    for (const before of sources) {
      const { offset, length, text } = addChecks(before, [{ name: 'test', command: 'echo a: b' }]);
      const after = before.slice(0, offset) + text + before.slice(offset + length);
      assert.deepEqual(parse(after), { ...parse(before), checks: { ...parse(before)?.checks, test: 'echo a: b' } });
      assert.equal(after.includes('# mine'), before.includes('# mine'), after);
    }
  });

  it("install a monorepo's packages once, where the lock file is", () => {
    const { staging, root } = stage({ 'yarn.lock': '', 'packages/a/package.json': '{}' });
    assert.deepEqual(installsFor(staging.workspace, ['packages/a/package.json', 'yarn.lock']), [
      { folder: root, command: 'yarn install' },
    ]);
    assert.deepEqual(installsFor(staging.workspace, ['src/a.ts']), []);
  });
});
