import assert from 'node:assert/strict';
import { call, scenario, useScenarios } from '../../support/scenario';

describe('a call that nobody can be asked about', () => {
  useScenarios();

  it('tells the model what is approved, and the user only the flags that are missing', async () => {
    const s = await scenario({
      host: { interactive: false },
      script: { lead: [call('Bash', { command: 'npm test && make all' })] },
    });
    const { run } = await s.finish({ agent: 'coder', allow: ['Bash(npm *)', 'WebSearch'] });
    assert.match(s.requestsOf('lead')[1].results[0].text, /Approved: Bash\(npm \*\)\. Try[^]*--allow 'Bash\(make/);
    assert.match(run.state.notices.at(-1).text, /asked\. To allow it, pass --allow 'Bash\(make[^']*'\.$/);
  });
});
