import assert from 'node:assert/strict';
import { blocked, plan, report, scenario, task, useScenarios } from '../../support/scenario';

const definitions = { limits: { retries: 0 } };

describe('a sub-task that replaces a failed one', () => {
  useScenarios();

  it('frees the dependents of a group, if it replaces one item', async () => {
    const group = task('g', { description: 'job:{item}', for_each: ['p', 'q'] });
    const s = await scenario({
      definitions,
      script: {
        lead: [plan(group, task('z', { dependencies: ['g'] })), plan(task('again', { replaces: 'g#2' }))],
        q: blocked(),
      },
    });
    const { status, paths } = await s.finish();
    assert.deepEqual([status, paths], ['complete', ['again.txt', 'p.txt', 'z.txt']]);
    assert.match(s.requestsOf('z')[0].prompt, /p is done[^]*again is done/);
  });

  it('gives its result to routes and for_each_in, and its diff to a verifier', async () => {
    const s = await scenario({
      definitions,
      script: {
        lead: [
          plan(
            task('t'),
            task('e', { description: 'job:{item}', for_each_in: 't.files' }),
            task('r', { route: { on: 't', cases: [{ status: 'complete', skip: true }] } }),
            task('v', { specialist: 'reviewer', verifies: 't' }),
          ),
          plan(task('again', { replaces: 't' })),
        ],
        t: blocked(),
        again: report('Found.', { result: { files: ['p'] } }),
        v: report(),
      },
    });
    const { status, paths } = await s.finish();
    assert.deepEqual([status, paths], ['complete', ['p.txt']]);
    assert.match(s.requestsOf('v')[0].prompt, /<diff of="again">/);
  });
});
