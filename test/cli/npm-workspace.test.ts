import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { call, say, startScriptedServer } from '../../src/testing/scripted-server';
import { commitAll } from '../support/git';
import { CHANGE_GREET, FIX_APP, NPM_WORKSPACE } from '../support/npm-workspace';
import { snapshot } from '../support/shell';
import { stage } from '../support/staging';

const cli = join(import.meta.dirname, '../../dist/cli.js');
const done = call('Report', { status: 'complete', summary: 'Done.' });
const test = call('Bash', { command: 'npm test' });

/** One sub-task installs, and the next plays `turns` on what it installed. */
async function runInWorkspace(turns: unknown[]) {
  const { root, folder } = stage(NPM_WORKSPACE);
  commitAll(root);
  const before = snapshot(root);
  const sub_tasks = [
    { id: 'install', specialist: 'coder', description: 'Install the packages.' },
    {
      id: 'change',
      specialist: 'coder',
      description: 'Make greet take an object.',
      dependencies: ['install'],
      files: [CHANGE_GREET.file_path, FIX_APP.file_path],
    },
  ];
  const server = await startScriptedServer(({ tools, turn, prompt }): any => {
    if (tools.includes('Plan')) return turn ? say('Finished.') : call('Plan', { sub_tasks });
    if (prompt.includes('Make greet take')) return turns[turn] ?? done;
    return turn ? done : call('Bash', { command: 'npm install --offline' });
  });
  try {
    const env = { ...process.env, ...server.env, BATON_HOME: join(folder, 'home') };
    const args = [cli, 'run', 'Change greet', '--json', '--trust', '--allow', 'Bash'];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: root, env }).catch(
      (failure) => failure,
    );
    assert.deepEqual(server.faults, []);
    assert.deepEqual(snapshot(root), before);
    const results = server.requests.flatMap((request) => request.results);
    return {
      result: JSON.parse(stdout),
      textsOf: (tool: string) => [...new Set(results.filter(({ name }) => name === tool).map(({ text }) => text))],
    };
  } finally {
    await server.close();
  }
}

describe('an npm workspace', function () {
  this.timeout(120_000);

  it("lets an agent break a consumer's test, see it fail, fix it and pass, with the tree unchanged", async () => {
    const { result, textsOf } = await runInWorkspace([
      [call('Edit', CHANGE_GREET), test],
      [call('Edit', FIX_APP), test],
    ]);
    const [installed, failed, passed] = textsOf('Bash');
    assert.match(installed, /Staged: package-lock\.json$/);
    assert.match(failed, /Hello undefined[^]*Exit code 1/);
    assert.match(passed, /banner ok$/);
    assert.match(textsOf('Plan')[0], /Check test \(npm test\) passed/);
    assert.equal(result.status, 'complete');
    assert.deepEqual(result.changes.map(({ path }) => path).sort(), [
      'package-lock.json',
      FIX_APP.file_path,
      CHANGE_GREET.file_path,
    ]);
  });

  it('does not call a run complete when its checks newly fail', async () => {
    const { result, textsOf } = await runInWorkspace([call('Edit', CHANGE_GREET)]);
    assert.match(textsOf('Plan')[0], /Check test \(npm test\) FAILED[^]*Hello undefined/);
    assert.notEqual(result.status, 'complete');
  });
});
