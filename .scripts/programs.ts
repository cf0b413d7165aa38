import { spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { join } from 'node:path';
import which from 'which';

export const checkout = join(import.meta.dirname, '..');

/** The path of the first of `names` that is installed. */
export const findProgram = (...names: string[]): string | undefined =>
  names.map((name) => which.sync(name, { nothrow: true })).find((path) => path !== null);

export const hasDisplay = (): boolean =>
  process.platform === 'linux'
    ? Boolean(process.env['DISPLAY'] || process.env['WAYLAND_DISPLAY'])
    : !process.env['SSH_CONNECTION'];

/** Chromium, and the editors that are built on it, refuse to start as root with their sandbox on. */
export const SANDBOX_ARGUMENTS = process.getuid?.() === 0 ? ['--no-sandbox'] : [];

/** Runs a program to its end, and shows its output only if it fails. */
export function run(program: string, args: string[], options: SpawnSyncOptions = {}): void {
  // Windows runs npm and VS Code's command line, which are batch files, only through a shell.
  const shell = process.platform === 'win32';
  const quote = (word: string) => (shell && /\s/.test(word) ? `"${word}"` : word);
  const { error, status, stdout, stderr } = spawnSync(quote(program), args.map(quote), {
    cwd: checkout,
    maxBuffer: Infinity,
    shell,
    ...options,
    encoding: 'utf8',
  });
  if (status !== 0) throw new Error(`\`${program} ${args.join(' ')}\` failed.\n${error?.message ?? stdout + stderr}`);
}

/** Installs Debian packages as root. Anyone else is told what to install. */
export function installPackages(packages: string[]): void {
  const names = packages.join(', ');
  if (process.getuid?.() !== 0 || !findProgram('apt-get')) {
    throw new Error(`Missing: ${names}. On Debian, run \`sudo apt-get install ${packages.join(' ')}\`.`);
  }
  console.error(`Running as root, so installing the missing system packages with apt-get: ${names}.`);
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  run('apt-get', ['update'], { env });
  run('apt-get', ['install', '-y', '--no-install-recommends', ...packages], { env });
}

/** Builds baton.vsix, and returns its path. */
export function packageExtension(): string {
  run('npm', ['run', 'package']);
  return join(checkout, 'baton.vsix');
}
