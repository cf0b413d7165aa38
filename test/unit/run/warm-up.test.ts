import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../support/eventually';
import { outcome, pause, rawCall, scenario, signal, useScenarios } from '../../support/scenario';

describe('a command that the model is still writing', () => {
  useScenarios();

  async function start(rest: Promise<unknown>, trusted: boolean) {
    const s = await scenario({
      host: { trusted: () => trusted },
      script: { lead: [rawCall('Bash', '{"command":"echo', pause(rest), ' hello"}')] },
    });
    const run = await s.start({ agent: 'coder', allow: ['Bash(echo *)'] });
    const result = async () => (await outcome(run), s.requestsOf('lead')[1].results[0].text);
    return { result, hasShell: () => existsSync(join(run.folder, 'shell', 'caches')) };
  }

  it('has the shell set up meanwhile', async () => {
    const rest = signal();
    const { result, hasShell } = await start(rest.fired, true);
    await eventually(() => assert.ok(hasShell()));
    rest.fire();
    assert.match(await result(), /^hello/);
  });

  it('sets nothing up in a workspace that is not trusted', async () => {
    const { result, hasShell } = await start(Promise.resolve(), false);
    assert.match(await result(), /not trusted/);
    assert.ok(!hasShell());
  });
});
