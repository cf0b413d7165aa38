import assert from 'node:assert/strict';
import { blocked, call, plan, report, scenario, task, useScenarios, write } from '../../support/scenario';

describe("a planner's scope", () => {
  useScenarios();
  const boss = (more: object) => ({ agents: { boss: { description: 'Leads.', fleet: ['coder'], ...more } } });

  it('binds its team in a direct chat too: writes', async () => {
    const s = await scenario({
      definitions: boss({ writes: ['a.txt'] }),
      script: { lead: [plan(task('a'))], a: [[write('a.txt'), write('other.txt')], report()] },
    });
    assert.deepEqual((await s.finish({ agent: 'boss' })).paths, ['a.txt']);
  });

  it('binds its team in a direct chat too: budget', async () => {
    const s = await scenario({
      definitions: boss({ budget: 0.3 }),
      script: { lead: [plan(task('a'))], a: ({ turn }) => write(`${turn}.txt`, 'word '.repeat(4000)) },
    });
    const { run, usage } = await s.finish({ agent: 'boss' });
    assert.ok(usage.cost <= 0.3, `It cost ${usage.cost}.`);
    assert.match(run.state.subTasks.get('a').cause, /budget of boss/);
  });

  for (const writes of [['a.txt'], undefined]) {
    it(`is only widened by a grant: from ${writes ?? 'everything'}`, async () => {
      const s = await scenario({
        script: {
          lead: [plan(task('a', { writes })), call('Control', { action: 'retry', ids: ['a'], writes: ['b.txt'] })],
          a: [blocked('More.', { needs: 'b.txt' }), [write('a.txt'), write('b.txt')], report()],
        },
      });
      assert.deepEqual((await s.finish()).paths, ['a.txt', 'b.txt']);
    });
  }
});
