import assert from 'node:assert/strict';
import {
  blocked,
  call,
  outcome,
  plan,
  report,
  scenario,
  signal,
  task,
  until,
  useScenarios,
} from '../../support/scenario';

const noRetries = { limits: { retries: 0 } };
const boss = { description: 'Leads.', fleet: ['coder'] };
const statusOf = (state, id: string) => state.subTasks.get(id)?.status;

describe('a run does not stall', () => {
  useScenarios();

  it('when a sub-coordinator is stopped while it waits for a slot', async () => {
    const [childAsked, child, slowAsked, slow] = [signal(), signal(), signal(), signal()];
    const s = await scenario({
      definitions: { agents: { boss } },
      script: {
        lead: [plan(task('boss', { specialist: 'boss', on_failure: 'optional' }))],
        boss: [plan(task('a'))],
        a: () => (childAsked.fire(), child.fired),
        slow: () => (slowAsked.fire(), slow.fired),
      },
    });
    const run = await s.start({ concurrency: 1 });
    await childAsked.fired;
    for (const id of ['slow', 'last']) await run.addSubTask('p1', task(id));
    await run.configure({ concurrency: 2 });
    await slowAsked.fired;
    await run.configure({ concurrency: 1 });
    child.fire();
    await until(run, (state) => statusOf(state, 'boss/a') === 'complete');
    await run.stop('boss');
    await until(run, (state) => state.subTasks.get('boss').delivered !== undefined);
    slow.fire();
    assert.equal((await outcome(run)).statuses.last, 'complete');
  });

  const retry = call('Control', { action: 'retry', ids: ['a'] });
  const commanding = [call('Bash', { command: 'true' })];

  it('when the early starts of a refused plan hold every slot', async () => {
    const s = await scenario({
      definitions: noRetries,
      script: {
        lead: [plan(task('a')), plan(task('early'), task('bad', { specialist: 'nobody' })), retry],
        a: [blocked()],
        early: commanding,
      },
    });
    assert.deepEqual((await s.finish({ concurrency: 1 })).statuses, { a: 'complete' });
  });

  it('when one reply waits with Control before its Plan can be accepted', async () => {
    const s = await scenario({
      definitions: noRetries,
      script: { lead: [plan(task('a')), [retry, plan(task('b'))]], a: [blocked()], b: commanding },
    });
    const { statuses } = await s.finish({ concurrency: 1, allow: ['Bash'] });
    assert.deepEqual(statuses, { a: 'complete', b: 'complete' });
  });

  it('when a stand-in depends on what waited for the failure', async () => {
    const s = await scenario({
      definitions: noRetries,
      script: {
        lead: [
          plan(task('a'), task('b', { dependencies: ['a'] })),
          plan(task('c', { replaces: 'a', dependencies: ['b'] })),
        ],
        a: blocked(),
      },
    });
    assert.deepEqual((await s.finish()).statuses, { a: 'blocked', b: 'skipped', c: 'skipped' });
  });

  it('or forget a failure, when it is stopped while a plan to try again is held', async () => {
    const s = await scenario({
      definitions: noRetries,
      script: { lead: [plan(task('a'), task('b', { dependencies: ['a'] })), plan(task('a'))], a: [blocked()] },
    });
    const run = await s.start({ planFirst: true });
    await until(run, ({ plans }) => plans.get('p1')?.state === 'held');
    await run.approvePlan('p1');
    await until(run, ({ plans }) => plans.get('p2')?.state === 'held');
    await run.stop();
    assert.deepEqual((await outcome(run)).statuses, { a: 'skipped', b: 'skipped' });
    await run.retry(['b']);
    assert.equal((await outcome(run)).status, 'complete');
  });

  it('on an edit that would make a sub-task wait for its own planner', async () => {
    const gate = signal();
    const s = await scenario({
      definitions: { agents: { boss } },
      script: {
        lead: [plan(task('boss', { specialist: 'boss' }))],
        boss: [plan(task('a'), task('b', { dependencies: ['a'] })), report()],
        a: () => gate.fired,
      },
    });
    const run = await s.start();
    await until(run, ({ plans }) => plans.get('p2')?.state === 'accepted');
    await assert.rejects(run.editSubTask('boss/b', { dependencies: ['boss'] }), /cycle/);
    gate.fire();
    assert.equal((await outcome(run)).status, 'complete');
  });
});
