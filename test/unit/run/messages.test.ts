import assert from 'node:assert/strict';
import { blocked, outcome, plan, report, scenario, task, until, useScenarios } from '../../support/scenario';

describe('no message is left behind', () => {
  useScenarios();
  async function held(script: object) {
    const s = await scenario({ definitions: { limits: { retries: 0 } }, script });
    const run = await s.start({ planFirst: true });
    await until(run, ({ plans }) => plans.get('p1')?.state === 'held');
    return { s, run };
  }

  it('one to the coordinator sends its held plan back', async () => {
    const { s, run } = await held({ lead: [plan(task('a'))] });
    await run.send({ text: 'Only explain it.' });
    assert.deepEqual((await outcome(run)).statuses, {});
    assert.match(s.requestsOf('lead')[1].lastText, /Only explain it/);
  });

  it('one to a for_each_in reaches each of its items', async () => {
    const { s, run } = await held({
      lead: [plan(task('t'), task('e', { description: 'job:{item}', for_each_in: 't.files' }))],
      t: report('Found.', { result: { files: ['p', 'q'] } }),
    });
    await run.send({ text: 'Use tabs.' }, { subTask: 'e' });
    await run.approvePlan('p1');
    await run.settled();
    for (const item of ['p', 'q']) assert.match(s.requestsOf(item)[0].prompt, /Use tabs/);
  });

  it('one that its sub-task never read is named as a gap', async () => {
    const { run } = await held({ lead: [plan(task('a'), task('b', { dependencies: ['a'] }))], a: blocked() });
    await run.send({ text: 'Use tabs.' }, { subTask: 'b' });
    await run.approvePlan('p1');
    assert.match((await outcome(run)).gaps.join(), /b ended before it read your message/);
  });
});
