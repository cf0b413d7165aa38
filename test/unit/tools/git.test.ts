import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from '../../support/files';
import { agentOn } from '../../support/tool-agent';

async function repository(options = {}) {
  const agent = await agentOn({ 'src/a.ts': 'one\ntwo\n', '.env': 'KEY=hunter2\n', top: 'top\n' }, options);
  const commit = (message) => [agent.git('add', '-Af'), agent.git('commit', '-m', message)];
  agent.git('init');
  commit('First');
  writeFiles(agent.root, { 'src/a.ts': 'one\nthree\n' });
  agent.git('rm', '.env');
  commit('Second');
  return agent;
}

describe('Git', () => {
  it('gives the log, a commit, an old file and blame', async () => {
    const agent = await repository();
    assert.match(await agent.ok('Git', { command: 'log' }), /^\w+ \d{4}-\d\d-\d\d Test: Second\n.*First$/);
    assert.match(await agent.ok('Git', { command: 'log', limit: 1, path: 'src/a.ts' }), /Second\n\[there are more/);
    assert.match(await agent.ok('Git', { command: 'log', search: 'three' }), /^[^\n]*Second$/);
    assert.match(await agent.ok('Git', { command: 'show', path: 'src' }), /Second\n\ndiff[^]*-two\n\+three/);
    assert.equal(await agent.ok('Git', { command: 'show', ref: 'HEAD~1:src/a.ts' }), '1→one\ntwo');
    assert.match(
      await agent.ok('Git', { command: 'blame', path: 'src/a.ts' }),
      /First\]\n1→one\n\[.*Test: Second\]\n2→three$/,
    );
    assert.doesNotMatch(await agent.ok('Git', { command: 'blame', path: 'src/a.ts', lines: '2-2' }), /First/);
  });

  it('shows a secret only by approval, also one that was deleted', async () => {
    const agent = await repository();
    for (const ref of ['HEAD', 'HEAD~1']) {
      const shown = await agent.ok('Git', { command: 'show', ref });
      assert.match(shown, /may hold secrets: \.env[^]*src\/a\.ts/);
      assert.doesNotMatch(shown, /hunter2/);
    }
    assert.equal(await agent.ok('Git', { command: 'log', search: 'hunter' }), 'No commits.');
    const blob = agent.git('rev-parse', 'HEAD~1:.env');
    for (const input of [
      { ref: 'HEAD~1:.env' },
      { ref: blob },
      { path: '.env' },
      { command: 'blame', ref: 'HEAD~1', path: '.env' },
    ])
      assert.doesNotMatch(await agent.fails('Git', { command: 'show', ...input }), /hunter2/);
    const approving = await repository({ ask: () => {} });
    assert.equal(await approving.ok('Git', { command: 'show', ref: 'HEAD~1:.env' }), '1→KEY=hunter2');
  });

  it('asks for a committed secret whose deletion or replacement is staged', async () => {
    const agent = await repository();
    writeFiles(agent.root, { '.env': 'KEY=hunter2\n' });
    const show = () => agent.fails('Git', { command: 'show', ref: 'HEAD~1:.env' });
    await agent.layer.remove('.env');
    assert.doesNotMatch(await show(), /hunter2/);
    await agent.ok('Write', { file_path: '.env', content: 'KEY=\n' });
    assert.doesNotMatch(await show(), /hunter2/);
  });

  it('stays inside a workspace that is part of a repository', async () => {
    const agent = await repository({ roots: ['src'] });
    assert.doesNotMatch(await agent.ok('Git', { command: 'show', ref: 'HEAD~1' }), /top|hunter2|src\//);
    assert.equal(await agent.ok('Git', { command: 'show', ref: 'HEAD:a.ts' }), '1→one\nthree');
    assert.match(await agent.fails('Git', { command: 'show', ref: 'HEAD:../top' }), /outside/);
  });

  it('takes no options, and runs nothing that the config names', async () => {
    const agent = await repository();
    const marker = join(agent.root, 'ran');
    for (const key of [
      'diff.external',
      'diff.x.textconv',
      'diff.x.command',
      'filter.x.clean',
      'core.fsmonitor',
      'core.pager',
    ])
      agent.git('config', key, `touch "${marker}"; cat`);
    writeFiles(agent.root, { '.gitattributes': '* diff=x filter=x\n', 'src/a.ts': 'changed\n' });
    for (const input of [
      { command: 'show' },
      { command: 'log', search: 'two' },
      { command: 'blame', path: 'src/a.ts' },
    ])
      await agent.ok('Git', input);
    assert.match(await agent.fails('Git', { command: 'log', ref: `--output=${marker}` }), /no options/);
    assert.equal(existsSync(marker), false);
  });

  it('says why it cannot answer', async () => {
    assert.match(await (await agentOn({})).fails('Git', { command: 'log' }), /not a git repository/);
    assert.match(await (await repository({ trusted: false })).fails('Git', { command: 'log' }), /not trusted/);
  });
});
