import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { findBash } from './environment';

export const execute = promisify(execFile);

export interface Launch {
  argv: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** Node gives a child sockets, which `> /dev/stderr` cannot open on Linux. This puts one real pipe in between. */
const THROUGH_PIPE = `trap '' TERM; exec > >(exec cat) 2>&1; trap - TERM; exec "$@"`;
const DRAIN_MS = 2000;
const STOP_MS = 300;

/** Resolves to the exit code, or to null if `signal` ended it. Either way, its children have been ended too. */
export async function runProcess(
  { argv, cwd, env }: Launch,
  options: { input?: string; signal: AbortSignal; onOutput(text: string): void },
): Promise<number | null> {
  const { signal } = options;
  if (signal.aborted) return null;
  const [file = '', ...args] =
    process.platform === 'linux' ? [findBash(), '--norc', '-c', THROUGH_PIPE, 'bash', ...argv] : argv;
  const child = spawn(file, args, { cwd, env, detached: process.platform !== 'win32', windowsHide: true });
  // A command need not read its input.
  child.stdin.on('error', () => {}).end(options.input);
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string) => options.onOutput(text));
  }
  const closed = new Promise((resolve) => child.once('close', resolve));
  const { pid } = child;
  if (pid === undefined) throw (await once(child, 'error'))[0];

  await once(child, 'exit', { signal }).catch(() => killTree(pid));
  // The output ends once all that it left in the background has, and only a stubborn process makes this wait.
  kill(-pid, 'SIGTERM');
  await Promise.race([closed, delay(signal.aborted ? STOP_MS : DRAIN_MS, undefined, { ref: false })]);
  kill(-pid, 'SIGKILL');
  child.stdout.destroy();
  child.stderr.destroy();
  if (signal.aborted) return null;
  return child.exitCode ?? 128 + constants.signals[child.signalCode ?? 'SIGKILL'];
}

function kill(pid: number, signal: NodeJS.Signals): void {
  try {
    if (process.platform !== 'win32') process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}

/** A child may have left the process group, so descendants are looked up while their parents still live. */
export async function killTree(pid: number): Promise<void> {
  if (process.platform === 'win32') {
    await execute('taskkill', ['/pid', String(pid), '/t', '/f'], { windowsHide: true }).catch(() => {});
    return;
  }
  kill(-pid, 'SIGSTOP');
  const listing = await execute('ps', ['-A', '-o', 'pid=,ppid='], { timeout: STOP_MS }).catch(() => undefined);
  const processes = (listing?.stdout ?? '').split('\n').map((line) => line.trim().split(/\s+/).map(Number));
  const tree = new Set([pid]);
  for (const parent of tree) for (const [id, parentId] of processes) if (id && parentId === parent) tree.add(id);
  for (const id of [-pid, ...tree]) kill(id, 'SIGKILL');
}
