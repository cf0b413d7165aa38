import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { call, outcome, plan, report, say, scenario, useScenarios, task } from '../../support/scenario';

const remember = (...facts: string[]) => call('Remember', { facts });
const coder = (memory: unknown) => ({ agents: { coder: { memory } } });

describe('memory', () => {
  useScenarios();

  it('is off unless an agent asks for it', async () => {
    const s = await scenario({ script: { lead: [plan(task('a'))] } });
    await s.finish();
    assert.equal(s.requestsOf('scribe').length, 0);
  });

  it('keeps facts in a plain file, shows what it recalls, and forgets when the file is cleared', async () => {
    const s = await scenario({
      definitions: coder('user'),
      script: {
        lead: ({ turn }) => (turn ? say('Done.') : plan(task('a'))),
        scribe: [remember('Tabs are used.'), remember('Tabs are used.'), remember()],
      },
    });
    await s.finish({ trust: true });
    const { run } = await s.finish({ trust: true });
    const file = join(s.home, 'memory', 'coder.md');
    assert.equal(readFileSync(file, 'utf8'), '- Tabs are used.\n');
    assert.ok(
      run.events().some((event) => event.label === 'Memory' && event.blocks[0].text.includes('Tabs are used.')),
    );
    rmSync(file);
    await s.finish({ trust: true });
    assert.deepEqual(
      s.requestsOf('a').map(({ text }) => text.includes('Tabs')),
      [false, true, false],
    );
  });

  it("keeps a workspace's agent from the user's memory without consent", async () => {
    const s = await scenario({
      definitions: coder('user'),
      host: { interactive: false },
      script: { lead: [plan(task('a'))], scribe: remember('Planted.') },
    });
    const { run, status } = await s.finish();
    assert.deepEqual([status, existsSync(join(s.home, 'memory'))], ['complete', false]);
    assert.match(run.state.notices[0].text, /--trust/);
  });

  it('stages project memory, from parallel agents, in the line ends of its file', async () => {
    const path = '.baton/memory/coder.md';
    const s = await scenario({
      files: { [path]: '\uFEFF- Old.\r\n' },
      definitions: coder('project'),
      script: { lead: [plan(task('a'), task('b'))], scribe: [remember('One.'), remember('Two.')] },
    });
    const { run, status, paths } = await s.finish();
    assert.deepEqual([status, paths, s.read(path)], ['complete', [path, 'a.txt', 'b.txt'], '\uFEFF- Old.\r\n']);
    await run.review.apply();
    assert.equal(s.read(path), '\uFEFF- Old.\r\n- One.\r\n- Two.\r\n');
  });

  it('does not follow a link in place of project memory', async () => {
    const s = await scenario({
      files: { '.env': 'KEY=hush', '.baton/memory/keep': '' },
      definitions: coder('project'),
      script: { scribe: remember() },
    });
    symlinkSync('../../.env', join(s.root, '.baton/memory/coder.md'));
    await s.finish({ agent: 'coder' });
    assert.ok(s.server.requests.length && s.server.requests.every(({ text }) => !text.includes('hush')));
  });

  for (const [extract, expected] of [
    ['end', [0, 0, 0, 1]],
    ['message', [1, 2, 3, 3]],
    [2, [0, 1, 1, 2]],
  ] as const) {
    it(`extracts from a chat with extract: ${extract}`, async () => {
      const s = await scenario({
        definitions: coder({ scope: 'local', extract }),
        script: { lead: report('Noted.'), scribe: remember() },
      });
      const { run } = await s.finish({ agent: 'coder' }, 'first');
      const counts = [s.requestsOf('scribe').length];
      for (const text of ['second', 'third']) {
        await run.send({ text });
        await outcome(run);
        counts.push(s.requestsOf('scribe').length);
      }
      await run.endConversation();
      assert.deepEqual([...counts, s.requestsOf('scribe').length], expected);
      assert.deepEqual(
        s.requestsOf('scribe').flatMap(({ prompt }) => prompt.match(/(?<=User: )\w+/g)),
        ['first', 'second', 'third'],
      );
    });
  }
});
