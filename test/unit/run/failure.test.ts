import assert from 'node:assert/strict';
import {
  blocked,
  call,
  httpError,
  outcome,
  plan,
  report,
  say,
  scenario,
  signal,
  stall,
  task,
  until,
  useScenarios,
  write,
} from '../../support/scenario';

const failing = (on_failure?: string) =>
  plan(
    task('a', { on_failure }),
    task('dependent', { dependencies: ['a'] }),
    task('far', { dependencies: ['dependent'] }),
    task('other'),
  );

describe('failure policy', () => {
  useScenarios();

  for (const [failureClass, expected] of [
    ['optional', 'complete'],
    ['degradable', 'partial'],
  ]) {
    it(`${failureClass}: dependents run, told of the gap, and the run is ${expected}`, async () => {
      const s = await scenario({
        script: { lead: [failing(failureClass)], a: [[write('dropped.txt'), blocked('No database.')]] },
      });
      const { status, paths, gaps, attempts } = await s.finish();
      assert.deepEqual([status, paths, attempts.a], [expected, ['dependent.txt', 'far.txt', 'other.txt'], 1]);
      assert.match(s.requestsOf('dependent')[0].prompt, /a: blocked[^]*No database[^]*work is missing/);
      assert.match(gaps.join(), /a is blocked: No database/);
    });
  }

  it('required: it is retried, told why, and then blocks the run whatever the answer says', async () => {
    const s = await scenario({
      script: { lead: [failing(), say('Everything went well!')], a: blocked('No database.') },
    });
    const { status, statuses, attempts, gaps } = await s.finish();
    assert.deepEqual([status, attempts.a], ['blocked', 2]);
    assert.deepEqual(statuses, { a: 'blocked', dependent: 'skipped', far: 'skipped', other: 'complete' });
    assert.equal(s.requestsOf('a')[1].turn, 0);
    assert.match(s.requestsOf('a')[1].prompt, /earlier attempt.*No database/);
    assert.equal(gaps.length, 3);
  });

  it('critical: other branches stop at once, with no retry and no further plan', async () => {
    const started = signal();
    const s = await scenario({
      script: {
        lead: [failing('critical'), plan(task('again'))],
        a: async () => (await started.fired, blocked()),
        other: () => (started.fire(), stall()),
      },
    });
    const { status, statuses, attempts } = await s.finish();
    assert.deepEqual([status, attempts.a], ['failed', 1]);
    assert.deepEqual(statuses, { a: 'blocked', dependent: 'skipped', far: 'skipped', other: 'stopped' });
    assert.match(s.requestsOf('lead')[2].results[0].text, /no further plan/);
    assert.equal(s.requestsOf('again').length, 0);
  });

  const amends = {
    'the same id': [plan(task('a', { description: 'job:second' })), 'a'],
    replaces: [plan(task('second', { replaces: 'a' })), 'second'],
  };
  for (const [how, [again, id]] of Object.entries(amends)) {
    it(`a later plan makes up for a failure with ${how}, and its dependents go on`, async () => {
      const s = await scenario({ script: { lead: [failing(), again], a: blocked() } });
      const { status, statuses, gaps } = await s.finish();
      assert.deepEqual([status, statuses[id as string], statuses.far, gaps], ['complete', 'complete', 'complete', []]);
      assert.equal(s.requestsOf('other').length, 1);
    });
  }

  it('lets the coordinator reassign a failed sub-task, or skip it', async () => {
    const s = await scenario({
      definitions: {
        agents: { expert: { description: 'Knows more.', prompt: 'You are the expert.', tools: ['Write'] } },
        limits: { retries: 0 },
      },
      script: {
        lead: [
          plan(task('a'), task('b'), task('c', { dependencies: ['a', 'b'] })),
          call('Control', { action: 'retry', ids: ['a'], specialist: 'expert' }),
          call('Control', { action: 'skip', ids: ['b'] }),
        ],
        a: ({ system }) => (system.includes('the expert') ? undefined : blocked()),
        b: blocked(),
      },
    });
    const { status, statuses, sub_tasks } = await s.finish();
    assert.deepEqual(
      [status, statuses, sub_tasks[0].assigned_to],
      ['partial', { a: 'complete', b: 'skipped', c: 'complete' }, 'expert'],
    );
    assert.equal(s.requestsOf('lead').length, 4);
  });

  it('lets the user retry after the end, without repeating finished work', async () => {
    const s = await scenario({
      script: { lead: [failing(), say('a failed.'), say('Now all is done.')], a: [blocked(), blocked()] },
    });
    const { run } = await s.finish();
    await run.retry(['a']);
    const { status, final_answer, attempts } = await outcome(run);
    assert.deepEqual(
      [status, final_answer, attempts],
      ['complete', 'Now all is done.', { a: 3, dependent: 1, far: 1, other: 1 }],
    );
  });

  it('escalates a missing path to the coordinator, who grants it within the roster', async () => {
    const s = await scenario({
      definitions: { agents: { coder: { writes: ['src/**', 'docs/**'] } } },
      script: {
        lead: [
          plan(task('a', { writes: ['src/**'] })),
          call('Control', { action: 'retry', ids: ['a'], writes: ['**'] }),
        ],
        a: [
          [write('src/a.txt'), blocked('Docs too.', { needs: 'docs/a.md' })],
          [write('docs/a.md'), write('root.txt')],
          report(),
        ],
      },
    });
    const { status, paths } = await s.finish();
    assert.match(s.requestsOf('lead')[1].results[0].text, /Needs: docs\/a\.md/);
    assert.equal(s.requestsOf('a')[1].turn, 1);
    assert.deepEqual([status, paths], ['complete', ['docs/a.md', 'src/a.txt']]);
  });

  it('fails the run at once on a wrong key, and resumes once it is mended', async () => {
    let valid = false;
    const s = await scenario({
      script: {
        lead: [plan(task('a'), task('b', { dependencies: ['a'] }))],
        b: () => (valid ? undefined : httpError(401)),
      },
    });
    const { run, status, cause } = await s.finish();
    assert.deepEqual([status, s.requestsOf('b').length], ['failed', 1]);
    assert.match(cause, /ANTHROPIC_API_KEY/);
    valid = true;
    await run.resume();
    assert.deepEqual([(await outcome(run)).status, s.requestsOf('a').length], ['complete', 1]);
  });

  it('pauses on a long outage, and spends no attempt on it', async () => {
    let down = true;
    const s = await scenario({
      patience: { outage: 50 },
      script: { lead: [plan(task('a'))], a: () => (down ? httpError(529) : undefined) },
    });
    const { run, status } = await s.finish();
    assert.deepEqual([status, run.state.pause.reason], ['paused', 'outage']);
    down = false;
    await run.resume();
    const resumed = await outcome(run);
    assert.deepEqual([resumed.status, resumed.attempts, s.requestsOf('lead').length], ['complete', { a: 1 }, 2]);
  });

  it('stops one subagent, and the others go on', async () => {
    const s = await scenario({ script: { lead: [failing()], a: stall() } });
    const run = await s.start();
    await until(run, (state) => state.subTasks.get('other')?.status === 'complete');
    await run.stop('a');
    const { status, statuses } = await outcome(run);
    assert.deepEqual(
      [status, statuses],
      ['partial', { a: 'stopped', dependent: 'skipped', far: 'skipped', other: 'complete' }],
    );
  });
});
