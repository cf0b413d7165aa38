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
  write,
} from '../../support/scenario';

/** A reply that never comes, and the moment at which it was asked for. */
function hanging() {
  const { fire, fired } = signal();
  return { asked: fired, reply: () => (fire(), new Promise(() => {})) };
}

describe('stop, then resume', () => {
  useScenarios();

  it('keeps history and edits through a second stop that comes before any reply', async () => {
    const [first, second] = [hanging(), hanging()];
    const s = await scenario({
      script: { lead: [plan(task('a'))], a: [write('kept.txt'), first.reply, second.reply, report()] },
    });
    const run = await s.start();
    for (const { asked } of [first, second]) {
      await asked;
      await run.stop();
      await run.resume();
    }
    assert.deepEqual((await outcome(run)).paths, ['kept.txt']);
  });

  it('leaves a sub-task that was stopped by itself', async () => {
    const [a, b] = [hanging(), hanging()];
    const s = await scenario({ script: { lead: [plan(task('a'), task('b'))], a: [a.reply], b: [b.reply] } });
    const run = await s.start();
    await Promise.all([a.asked, b.asked]);
    await run.stop('a');
    await run.stop();
    await run.resume();
    assert.deepEqual((await outcome(run)).statuses, { a: 'stopped', b: 'complete' });
  });

  it('does not use up the retry', async () => {
    const a = hanging();
    const s = await scenario({ script: { lead: [plan(task('a'))], a: [a.reply, blocked()] } });
    const run = await s.start();
    await a.asked;
    await run.stop();
    await run.resume();
    assert.equal((await outcome(run)).status, 'complete');
  });

  it("takes up a sub-coordinator's whole team", async () => {
    const a = hanging();
    const s = await scenario({
      definitions: { agents: { boss: { description: 'Leads.', fleet: ['coder'] } } },
      script: {
        lead: [plan(task('boss', { specialist: 'boss' }))],
        boss: [plan(task('a'), task('b', { dependencies: ['a'] })), call('Control', { action: 'wait' }), report()],
        a: [a.reply],
      },
    });
    const run = await s.start();
    await a.asked;
    await run.stop();
    await run.resume();
    const { status, paths } = await outcome(run);
    assert.deepEqual([status, paths], ['complete', ['a.txt', 'b.txt']]);
  });

  it('asks no member of a panel twice', async () => {
    const resolver = hanging();
    const panel = { members: ['coder', 'coder'], resolver: 'reviewer' };
    const s = await scenario({
      definitions: { agents: { board: { description: 'Decides.', panel } } },
      script: {
        lead: [plan(task('q', { specialist: 'board' }))],
        q: [undefined, undefined, resolver.reply, report('The first.', { chosen: 'q/coder-1' })],
      },
    });
    const run = await s.start();
    await resolver.asked;
    await run.stop();
    await run.resume();
    const { status, paths } = await outcome(run);
    assert.deepEqual([status, paths, s.requestsOf('q').length], ['complete', ['q.txt'], 4]);
  });

  it('judges the new work, after a sub-task was stopped at its gate', async () => {
    const judge = hanging();
    const s = await scenario({
      definitions: { evaluators: { honest: { rubric: 'It is honest.', when: 'gate', allAgents: true } } },
      script: {
        lead: [plan(task('a'), task('b'))],
        a: [
          [write('old.txt'), report()],
          [write('new.txt'), report()],
        ],
        b: () => new Promise(() => {}),
        judge: [judge.reply, call('Verdict', { feedback: 'Good.', intent_met: true, grounded: true })],
      },
    });
    const run = await s.start();
    await judge.asked;
    await run.stop('a');
    await until(run, ({ subTasks }) => subTasks.get('a').status === 'stopped');
    await run.retry(['a']);
    await until(run, ({ subTasks }) => subTasks.get('a').status === 'complete');
    assert.match(s.requestsOf('judge')[1].prompt, /new\.txt/);
  });
});
