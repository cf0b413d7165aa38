import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

export const cliEnv = ({ home, server }, env: object = {}) => ({
  PATH: process.env.PATH,
  HOME: home,
  BATON_HOME: home,
  ...server.env,
  ...env,
});

/** Starts the built CLI in a scenario's workspace. */
export function spawnBaton(
  scenario,
  args: string[],
  { env, input = '' }: { env?: object; input?: string | Buffer } = {},
) {
  const child = spawn(process.execPath, [CLI, ...args], { cwd: scenario.root, env: cliEnv(scenario, env) });
  child.stdin.on('error', () => {}).end(input);
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { child, result: ended.then(([stdout, stderr, [code]]) => ({ stdout, stderr, code })) };
}

export const baton = (...args: Parameters<typeof spawnBaton>) => spawnBaton(...args).result;
