/** An agent's searches through the library, the CLI and the editor. Bare ripgrep runs between its turns. */
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { call, say, startScriptedServer } from '../../src/testing/scripted-server';
import { figure, median, ratio, time } from '../support/bench';
import { CLI, cliEnv } from '../support/cli';
import { openEditor } from '../support/editor';
import { openChat, runStatus, sendMessage } from '../support/task-view';
import { agentOn } from '../support/tool-agent';

const { createBaton } = await import(new URL('../../dist/index.js', import.meta.url).href);
const execute = promisify(execFile);
const ripgrep = (cwd: string, ...args: string[]) => execute(rgPath, [...args, '.'], { cwd, maxBuffer: 1e9 });

/** From a process of its own, since this one's large heap makes every program slow to start. */
async function timeRipgrep(cwd: string, ...args: string[]): Promise<number> {
  const timer = `const [program, ...args] = process.argv.slice(1), { execFile } = require('node:child_process');
    execFile(program, ['--version'], () => {
      const began = performance.now();
      execFile(program, args, { maxBuffer: 1e9 }, (error) => console.log(error ? NaN : performance.now() - began));
    });`;
  return Number((await execute(process.execPath, ['-e', timer, '--', rgPath, ...args, '.'], { cwd })).stdout);
}

const BODY = Array.from({ length: 30 }, (_, line) => `export const value${line} = ${line} * 2;\n`).join('');
const AGENTS =
  'agents:\n  searcher:\n    description: Searches.\n    tools: [Grep, Glob, Replace]\n    maxTurns: 100\n';
const STAGING = { glob: '**/*.ts', old_string: 'to be staged', new_string: 'staged' };

function filesOf(count: number, staged: number): Record<string, string> {
  const file = (_: unknown, n: number) => [
    `packages/p${n % 100}/d${n % 2000}/f${n}.ts`,
    `// file${n}${n % 7 === 0 && n < staged * 7 ? ' to be staged' : ''}\n${BODY}`,
  ];
  return { ...Object.fromEntries(Array.from({ length: count }, file)), '.baton/agents.yaml': AGENTS };
}

const CASES: [label: string, tool: string, input: object, bare: string[]][] = [
  ['Grep for paths', 'Grep', { pattern: 'file77\\d\\b' }, ['-l', 'file77\\d\\b']],
  ['Grep for lines', 'Grep', { pattern: 'file77\\d\\b', output_mode: 'content' }, ['-n', 'file77\\d\\b']],
  ['Grep that matches every file', 'Grep', { pattern: 'value1\\b' }, ['-l', 'value1\\b']],
  ['Glob for a few', 'Glob', { pattern: '**/f77?.ts' }, ['--files', '-g', 'f77?.ts']],
  ['Glob for all', 'Glob', { pattern: '**/*.ts' }, ['--files', '-g', '*.ts']],
];
const SEARCHES = CASES.flatMap((search) => Array.from({ length: search[1] === 'Glob' ? 21 : 7 }, () => search));

async function measure(count: number, staged: number, atMost: number): Promise<void> {
  let bare: number[] = [];
  const server = await startScriptedServer(async ({ turn }) => {
    if (turn === 0) return call('Replace', STAGING);
    if (turn > SEARCHES.length) return say('Done.');
    const [, tool, input, args] = SEARCHES[turn - 1];
    bare.push(await timeRipgrep(folder, ...args));
    return call(tool, input);
  });
  const editor = await openEditor({ env: server.env, files: filesOf(count, staged), settings: { 'baton.budget': 50 } });
  const [folder, home] = [editor.workspace, editor.env.BATON_HOME];
  const library = () => createBaton({ folder, home, env: server.env });
  const interfaces = {
    // First, or it would continue the chat of another.
    async editor() {
      const task = await openChat(editor, 'searcher');
      await sendMessage(task, 'Search.');
      await runStatus(task, 'Complete').waitFor({ timeout: 300_000 });
    },
    library: async () => (await library().coordinate('Search.', { agent: 'searcher', budget: 50 })).result(),
    CLI: () =>
      execute(process.execPath, [CLI, 'run', 'Search.', '--agent', 'searcher', '--budget', '50'], {
        cwd: folder,
        env: cliEnv({ home, server }),
      }),
  };
  try {
    for (const [name, search] of Object.entries(interfaces)) {
      bare = [];
      await search();
      const run = await library().open();
      assert.equal(run.review.files().size, staged);
      const calls = [...[...run.state.transcripts.values()][0].calls.values()].slice(1);
      assert.ok(calls.length === SEARCHES.length && calls.every(({ result }) => !result.isError));
      const ours = calls.map(({ startedAt, endedAt }) => endedAt - startedAt);
      console.log(`  ${count} files with ${staged} staged, in the ${name}`);
      for (const kind of CASES) {
        const [own, theirs] = [ours, bare].map((taken) => median(taken.filter((_, n) => SEARCHES[n] === kind)));
        ratio(`  ${kind[0]}, ${own} ms, over bare ripgrep`, own, theirs, { atMost });
      }
    }
  } finally {
    await editor.close();
    await server.close();
  }
}

const agent = await agentOn(filesOf(300, 40));
await agent.ok('Replace', STAGING);
const together = (search: (pattern: string) => unknown) => () =>
  Promise.all(Array.from({ length: 96 }, (_, n) => search(`file${n}\\b`)));
const ours = await time(together((pattern) => agent.ok('Grep', { pattern })));
figure('96 Greps at once, 300 files with 40 staged', ours);
ratio('  over bare ripgrep', ours, await time(together((pattern) => ripgrep(agent.root, '-l', pattern))));

await measure(10_000, 50, Infinity);
await measure(100_000, 500, 1.3);
