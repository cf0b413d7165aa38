import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { closeSync, fstatSync, openSync, readSync, unlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const MAX_OUTPUT_BYTES = 48_000_000;
const MAX_ERROR_CHARACTERS = 2000;
const TIMEOUT_MS = 60_000;
const SIZE_CHECK_MS = 20;

export interface CaptureOptions {
  cwd: string;
  signal?: AbortSignal;
  env?: NodeJS.ProcessEnv;
  maxBytes?: number;
}

export interface Output {
  stdout: Buffer;
  stderr: string;
  code: number | null;
  /** It was ended early, at the limit of output. */
  cut: boolean;
}

/**
 * Runs one of our own helper programs, with no shell, within limits of time and output. Ripgrep writes once for each
 * file, and a pipe would wake this process every time, so the output goes to a private file that has no name.
 */
export async function capture(
  program: string,
  args: string[],
  { maxBytes = MAX_OUTPUT_BYTES, ...options }: CaptureOptions,
): Promise<Output> {
  const path = join(tmpdir(), `baton-output-${randomUUID()}`);
  const file = openSync(path, 'wx+', 0o600);
  let watch: NodeJS.Timeout | undefined;
  try {
    unlinkSync(path);
    const child = spawn(program, args, { ...options, stdio: ['ignore', file, 'pipe'], windowsHide: true });
    let stderr = '';
    child.stderr?.setEncoding('utf8').on('data', (text) => (stderr = (stderr + text).slice(0, MAX_ERROR_CHARACTERS)));
    const code = await new Promise<number | null>((resolve, reject) => {
      const deadline = performance.now() + TIMEOUT_MS;
      watch = setInterval(() => {
        const late = performance.now() > deadline;
        if (late || fstatSync(file).size > maxBytes) child.kill();
        if (late) reject(new Error(`It took over ${TIMEOUT_MS / 1000} s. Narrow it to a path.`));
      }, SIZE_CHECK_MS);
      child.on('close', resolve).on('error', (error) => {
        reject(options.signal?.aborted ? error : new Error(`${program} could not be started: ${error.message}`));
      });
    });
    const { size } = fstatSync(file);
    const bytes = Buffer.allocUnsafe(Math.min(size, maxBytes));
    const stdout = bytes.subarray(0, readSync(file, bytes, 0, bytes.length, 0));
    return { stdout, stderr: stderr.trim(), code, cut: size > maxBytes };
  } finally {
    clearInterval(watch);
    closeSync(file);
  }
}
