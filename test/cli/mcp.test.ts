import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { baton, CLI, cliEnv } from '../support/cli';
import { referenceServer, startProtectedServer } from '../support/mcp';
import { call, say, scenario, useScenarios } from '../support/scenario';

const TOOL = 'mcp__my_server__echo';
const RUN = ['run', 'Echo.', '--agent', 'echoer'];

/** An agent that calls the one MCP tool in its roster, and answers with what it got. */
const echoing = (server: object) =>
  scenario({
    files: { '.mcp.json': JSON.stringify({ mcpServers: { 'my.server': server } }) },
    definitions: { agents: { echoer: { description: 'Echoes.', tools: ['Read', 'mcp__my.server__echo'] } } },
    script: {
      lead: ({ turn, tools, results }) =>
        !tools.includes(TOOL) ? say('No tool.') : turn ? say(results[0].text) : call(TOOL, { message: 'hi' }),
    },
  });

describe('MCP servers in the CLI', () => {
  useScenarios();

  it('needs consent to start one and approval to call it, and offers only what the roster names', async () => {
    const s = await echoing({ command: process.execPath, args: [referenceServer('everything')] });
    const untrusted = await baton(s, RUN);
    assert.match(untrusted.stdout, /No tool/);
    assert.match(untrusted.stderr, /--trust/);
    assert.match((await baton(s, [...RUN, '--trust'])).stdout, /--allow/);
    assert.match((await baton(s, [...RUN, '--trust', '--allow', TOOL])).stdout, /Echo: hi/);
    assert.deepEqual(
      s.server.requests.at(-1).tools.filter((name) => name.startsWith('mcp__')),
      [TOOL],
    );
  });

  it('signs in on a terminal, and then works without one', async function () {
    if (process.platform !== 'linux' || spawnSync('script', ['--version']).error) this.skip();
    const server = await startProtectedServer();
    try {
      const s = await echoing({ url: server.url });
      const args = [...RUN, '--trust', '--allow', TOOL];
      assert.match((await baton(s, args)).stderr, /needs a sign-in/);

      const command = `stty cols 100 rows 30; "$NODE" "$CLI" ${args.join(' ')}`;
      const env = cliEnv(s, { NODE: process.execPath, CLI });
      const terminal = spawn('script', ['-qefc', command, '/dev/null'], { cwd: s.root, env });
      let [screen, visit] = ['', undefined];
      terminal.stdout.on('data', (chunk) => {
        const page = /(http:\/\/127\.0\.0\.1:\d+\/authorize\S+)\s/.exec((screen += chunk))?.[1];
        visit ??= page && fetch(page);
      });
      assert.deepEqual(await once(terminal, 'close'), [0, null], screen);
      assert.match(screen, /Echo: hi/);

      assert.match((await baton(s, args)).stdout, /Echo: hi/);
      const folder = join(s.home, 'sign-ins');
      assert.equal(statSync(join(folder, readdirSync(folder)[0])).mode & 0o777, 0o600);
    } finally {
      server.close();
    }
  });
});
