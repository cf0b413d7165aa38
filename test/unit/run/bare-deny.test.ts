import assert from 'node:assert/strict';
import { call, plan, report, scenario, task, useScenarios, write } from '../../support/scenario';

describe('a deny rule with no pattern', () => {
  useScenarios();
  async function denying(rule: string, calls: object[]) {
    const s = await scenario({
      files: { 'a.txt': 'hidden\n' },
      definitions: { agents: { coder: { disallowedTools: [rule] } } },
      script: { lead: [plan(task('a', { files: ['a.txt'] }))], a: [calls, report()] },
    });
    const { paths } = await s.finish({ allow: ['Bash'] });
    return { paths, told: s.requestsOf('a').at(-1).text };
  }

  it('binds every tool that writes, if it names Edit', async () => {
    const calls = [write('b.txt'), call('Delete', { path: 'a.txt' }), call('Bash', { command: 'echo c > c.txt' })];
    assert.deepEqual((await denying('Edit', calls)).paths, []);
  });

  it('binds every tool that reads, if it names Read', async () => {
    const { told } = await denying('Read', [call('Grep', { pattern: 'hid', output_mode: 'content' })]);
    assert.doesNotMatch(told, /hidden/);
  });
});
