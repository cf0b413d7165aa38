import assert from 'node:assert/strict';
import { blocked, call, plan, report, scenario, task, useScenarios } from '../../support/scenario';

describe('what agents are told', () => {
  useScenarios();

  it('the lead: the second level of folders, where it fits', async () => {
    const many = Array.from({ length: 60 }, (_, index) => `many/${index}/a`);
    const paths = ['packages/api/a', 'packages/b.txt', 'node_modules/x/a', '.cache/y/a', ...many];
    const s = await scenario({ files: Object.fromEntries(paths.map((path) => [path, ''])) });
    await s.finish();
    assert.match(s.requestsOf('lead')[0].prompt, /holds: \.cache\/ many\/ node_modules\/ packages\/ packages\/api\/\s/);
  });

  it('a verifier: the diff of each of its dependencies', async () => {
    const verifier = task('v', { specialist: 'reviewer', verifies: 'a', dependencies: ['b'] });
    const s = await scenario({ script: { lead: [plan(task('a'), task('b'), verifier)], v: report() } });
    await s.finish();
    for (const id of ['a', 'b']) assert.ok(s.requestsOf('v')[0].prompt.includes(`<diff of="${id}">`));
  });

  it('a planner: a need once, who can meet it, and both ends of a long command', async () => {
    const command = `echo ${'x'.repeat(200)}\ntest -d .`;
    const s = await scenario({
      script: { lead: [plan(task('a'))], a: [call('Bash', { command }), blocked('No.', { needs: 'the network' })] },
    });
    await s.finish({ allow: ['Bash'] });
    const [{ text }] = s.requestsOf('lead')[1].results;
    assert.equal(text.match(/the network/g).length, 1);
    assert.match(text, /Ran: echo x+…x+ test -d \. -> exit 0[^]*the user's to give/);
  });
});
