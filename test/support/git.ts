import { execFileSync } from 'node:child_process';

const SETTINGS = ['user.name=Test', 'user.email=test@example.com', 'commit.gpgSign=false'];

/** Gives what git prints. Arguments in one string are split at spaces. */
export const git = (cwd: string, args: string | string[], input?: string): string =>
  execFileSync(
    'git',
    [...SETTINGS.flatMap((setting) => ['-c', setting]), ...(typeof args === 'string' ? args.split(' ') : args)],
    { cwd, input, encoding: 'utf8', stdio: 'pipe' },
  );

/** Makes a repository of a folder. It names an author, so that the commands under test can commit too. */
export function commitAll(folder: string): void {
  git(folder, 'init -q');
  git(folder, 'config user.name Test');
  git(folder, 'config user.email test@example.com');
  git(folder, 'add -A');
  git(folder, 'commit -qm Start');
}
