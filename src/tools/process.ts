import { spawn } from 'node:child_process';

const MAX_OUTPUT_BYTES = 48_000_000;
const MAX_ERROR_CHARACTERS = 2000;
const TIMEOUT_MS = 60_000;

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

/** Runs one of our own helper programs, with no shell, within limits of time and output. */
export function capture(
  program: string,
  args: string[],
  { maxBytes = MAX_OUTPUT_BYTES, ...options }: CaptureOptions,
): Promise<Output> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'], windowsHide: true });
    const timer = setTimeout(() => {
      child.kill();
      reject(new Error(`It took over ${TIMEOUT_MS / 1000} s. Narrow it to a path.`));
    }, TIMEOUT_MS);
    const chunks: Buffer[] = [];
    let [size, stderr] = [0, ''];
    child.stdout.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxBytes) child.kill();
    });
    child.stderr.setEncoding('utf8').on('data', (text) => (stderr = (stderr + text).slice(0, MAX_ERROR_CHARACTERS)));
    child.on('error', (error) => {
      clearTimeout(timer);
      reject(options.signal?.aborted ? error : new Error(`${program} could not be started: ${error.message}`));
    });
    child.on('close', (code) => {
      clearTimeout(timer);
      resolve({ stdout: Buffer.concat(chunks), stderr: stderr.trim(), code, cut: size > maxBytes });
    });
  });
}
