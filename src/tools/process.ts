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
  /** It writes in many small pieces, as ripgrep does for each file that matches. A pipe would wake us for each. */
  piecemeal?: boolean;
  /** Takes the output as it comes, while the program still works. None is then kept, and there is no limit on it. */
  consume?(chunk: Buffer): void;
}

export interface Output {
  stdout: Buffer;
  stderr: string;
  code: number | null;
  /** It was ended early, at the limit of output. */
  cut: boolean;
}

/** Runs one of our own helper programs, with no shell, within limits of time and output. */
export async function capture(
  program: string,
  args: string[],
  { maxBytes = MAX_OUTPUT_BYTES, piecemeal, consume, ...options }: CaptureOptions,
): Promise<Output> {
  const file = piecemeal ? namelessFile() : undefined;
  const chunks: Buffer[] = [];
  let [piped, stderr] = [0, ''];
  const size = () => (file === undefined ? piped : fstatSync(file).size);
  function keep(chunk: Buffer): void {
    if (piped <= maxBytes) chunks.push(chunk);
    piped += chunk.length;
  }
  let watch: NodeJS.Timeout | undefined;
  try {
    const child = spawn(program, args, { ...options, stdio: ['ignore', file ?? 'pipe', 'pipe'], windowsHide: true });
    child.stdout?.on('data', consume ?? keep);
    child.stderr?.setEncoding('utf8').on('data', (text) => (stderr = (stderr + text).slice(0, MAX_ERROR_CHARACTERS)));
    const code = await new Promise<number | null>((resolve, reject) => {
      const deadline = performance.now() + TIMEOUT_MS;
      watch = setInterval(() => {
        const late = performance.now() > deadline;
        if (late || size() > maxBytes) child.kill();
        if (late) reject(new Error(`It took over ${TIMEOUT_MS / 1000} s. Narrow it to a path.`));
      }, SIZE_CHECK_MS);
      child.on('close', resolve).on('error', (error) => {
        reject(options.signal?.aborted ? error : new Error(`${program} could not be started: ${error.message}`));
      });
    });
    const stdout = file === undefined ? Buffer.concat(chunks) : startOf(file, Math.min(size(), maxBytes));
    return { stdout, stderr: stderr.trim(), code, cut: size() > maxBytes };
  } finally {
    clearInterval(watch);
    if (file !== undefined) closeSync(file);
  }
}

/** It is gone once it is closed, even after a crash. */
function namelessFile(): number {
  const path = join(tmpdir(), `baton-output-${randomUUID()}`);
  const file = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return file;
}

function startOf(file: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(file, bytes, 0, length, 0));
}
