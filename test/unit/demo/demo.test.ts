import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkout } from '../../../.scripts/programs';
import { playDemo, resumeDemo } from '../../../src/demo/play';
import { isPristine, isSample } from '../../../src/demo/sample';
import { openSample, type Sample } from '../../support/demo';

describe('the scripted demo', () => {
  let sample: Sample;
  beforeEach(async () => (sample = await openSample()));
  afterEach(() => sample.close());

  it('plays to its end with no failed call, passes its check, and leaves the disk alone', async () => {
    const run = await sample.play();
    const { status, settings, subTasks, checks, usage, notices } = run.state;
    assert.equal(status, 'complete');
    assert.equal(settings.demo, true);
    assert.deepEqual(
      [...subTasks.values()].map(({ status }) => status),
      Array(5).fill('complete'),
    );
    assert.deepEqual(
      run.events().filter((event) => event.kind === 'toolEnded' && event.result.isError),
      [],
    );
    assert.equal(checks.get('test')?.status, 'passed');
    assert.equal(usage.cost, 0);
    assert.deepEqual(notices, []);
    assert.ok(await isPristine(checkout, sample.folder));
  });

  it('gives a program that prints what its new README says', async () => {
    await (await sample.play()).review.apply({});
    const [, command, printed] = /\$ node (.+)\n([^`]+)/.exec(readFileSync(join(sample.folder, 'README.md'), 'utf8'))!;
    const { stdout, status } = spawnSync(process.execPath, command!.split(' '), {
      cwd: sample.folder,
      encoding: 'utf8',
    });
    assert.equal(stdout, printed);
    assert.equal(status, 1);
    assert.equal(await isPristine(checkout, sample.folder), false);
  });

  it('claims no success when its edits no longer fit', async () => {
    writeFileSync(join(sample.folder, 'src/cli.js'), '// Rewritten.\n');
    const { state } = await sample.play();
    assert.notEqual(state.status, 'complete');
    assert.match(state.endings[0]!.answer, /no reply for this/);
  });

  it('resumes after a pause', async () => {
    const run = await playDemo(sample.engine, { pace: {}, trust: true });
    await run.pause();
    assert.equal((await run.settled()).status, 'paused');
    await resumeDemo(run, { pace: {}, trust: true });
    assert.equal((await run.settled()).status, 'complete');
  });

  it('tells a copy of the sample from the original', () => {
    assert.ok(isSample(sample.folder));
    assert.ok(!isSample(join(checkout, 'media/sample')));
  });
});
