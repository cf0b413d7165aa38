import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import PQueue from 'p-queue';
import { capture, type CaptureOptions, type Output } from '../process';

/** Ripgrep takes one a core, up to 12. One more keeps a small machine busy while the others wait on their output. */
const THREADS = Math.min(12, availableParallelism() + 1);
const processes = new PQueue({ concurrency: availableParallelism() + 1 });

const inRepository = (folder: string): boolean =>
  existsSync(join(folder, '.git')) || (dirname(folder) !== folder && inRepository(dirname(folder)));

/** Runs ripgrep over what a developer would call the project's files: hidden ones too, but none that are ignored. */
export function runRipgrep(binary: string, args: string[], options: CaptureOptions): Promise<Output> {
  const common = [
    '--no-config',
    '--no-messages',
    '--null',
    '--path-separator=/',
    '--hidden',
    // Plain names are looked up, whereas one glob for them all would be run on every path.
    ...['.git', '.hg', '.svn', '.jj'].map((name) => `--glob=!${name}`),
  ];
  // Inside a repository this flag would also let ignore files above it apply.
  if (!inRepository(options.cwd)) common.push('--no-require-git');
  const run = async () => {
    options.signal?.throwIfAborted();
    // While others wait, the cores are busy, and threads would only add their start-up.
    const threads = processes.size ? 1 : THREADS;
    const output = await capture(binary, [...common, `--threads=${threads}`, ...args], options);
    if (
      output.code === 2 &&
      output.stderr &&
      !output.stdout.length &&
      !output.stderr.startsWith('rg: No files were searched')
    ) {
      throw new Error(
        output.stderr.replace(/^rg: /, '').replace(/\n+Consider enabling multiline[^]*/, '. Set multiline.'),
      );
    }
    return output;
  };
  return processes.add(run);
}
