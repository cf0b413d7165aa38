/** Confines a command on Linux: the machine is read-only, and its keys, sockets and processes are out of sight. */
import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { contains } from '../staging/workspace';
import type { Job, Mount, Places } from './backend';
import { cacheVariables, hostEnvironment, keyPlaces, searchPath } from './environment';
import { hiddenIn } from './git';

/** `args` is the mount without its last argument, `at`. */
export interface MountPoint {
  at: string;
  args: string[];
}

const ISOLATED = ['--unshare-pid', '--unshare-ipc', '--die-with-parent', '--cap-drop', 'ALL'];
/** Root keeps its power over files, which the read-only mounts still limit. */
const ROOT_OVER_FILES = ['CAP_DAC_OVERRIDE', 'CAP_FOWNER', 'CAP_CHOWN'].flatMap((power) => ['--cap-add', power]);

/** The ways to start bubblewrap, best first. Root in a container often lacks the right to mount. */
export const bubblewrapStarts = (): string[][] =>
  process.getuid?.() === 0
    ? [[], ['--unshare-user']].map((user) => ['bwrap', ...user, ...ISOLATED, ...ROOT_OVER_FILES])
    : [['bwrap', ...ISOLATED]];

function realPath(path: string): string | undefined {
  try {
    return existsSync(path) ? realpathSync.native(path) : undefined;
  } catch {
    return undefined;
  }
}

const realPaths = (paths: string[]): string[] => [...new Set(paths.flatMap((path) => realPath(path) ?? []))];

/** A read-only mount does not stop a connection, so each socket that a program listens on must be covered. */
const boundSockets = (): string[] =>
  [...readFileSync('/proc/net/unix', 'utf8').matchAll(/^\S+(?: +\S+){6} (\/.*)$/gm)].map((match) => match[1] ?? '');

export const mountedFolders = (): string[] =>
  readFileSync('/proc/self/mountinfo', 'utf8')
    .split('\n')
    .map((line) => line.split(' ')[4] ?? '/')
    .map((path) => path.replace(/\\(\d{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8))));

/**
 * Unmounting an overlay syncs its whole disk, which can take seconds, and bubblewrap would hold the output open until
 * then. So only the command gets the output, and bubblewrap's own errors go to a file in `scratch`.
 */
export const apartFromOutput = (bubblewrap: string[], scratch: string): string[] => [
  ...['/bin/sh', '-c', 'exec "$@" 3>&1 >/dev/null 2>"$0"', join(scratch, 'errors')],
  ...bubblewrap,
  ...['--', '/bin/sh', '-c', 'exec "$@" >&3 2>&3 3>&-', 'sh'],
];

/** Why the sandbox of the command that used `scratch` did not start, if it did not. */
export const startFailure = (scratch: string): string | undefined =>
  existsSync(join(scratch, 'errors'))
    ? /^bwrap: .*/m.exec(readFileSync(join(scratch, 'errors'), 'utf8'))?.[0]
    : undefined;

/** Covers those files of a root's repository that would give away a secret. `upper` is the root's overlay, if any. */
export async function redactedGit(job: Job, index: number, upper?: string): Promise<MountPoint[]> {
  const [root, folder] = [job.stack.roots[index], join(job.scratch, `git-${index}`)];
  const originals = root && (await job.repositories[index]?.writeRedacted(folder, hiddenIn(root, job.hidden)));
  return [...(originals ?? [])].flatMap(([name, original]) => {
    const copy = join(folder, name);
    if (name !== 'info') return { at: original, args: ['--ro-bind', copy] };
    // Git writes to this folder as it packs, and a mount would keep a command from removing `.git`.
    if (upper && original === join(root?.path ?? '', '.git', name)) {
      mkdirSync(join(upper, '.git'));
      renameSync(copy, join(upper, '.git', name));
      return [];
    }
    return realPaths([original]).map((at) => ({ at, args: ['--bind', copy] }));
  });
}

/** `own` puts the view in place of each root; `writableCaches` are the tool caches that it covers too. */
export function confineWithBubblewrap(
  start: string[],
  job: Job,
  places: Places,
  own: MountPoint[],
  writableCaches?: string[],
): Pick<Mount, 'wrapper' | 'cwd' | 'env' | 'locations' | 'temp'> {
  const roots = job.stack.roots.map(({ path }) => path);
  const emptied = realPaths(['/tmp', '/var/tmp', '/run', '/var/run', tmpdir()]);
  const isEmptied = (path: string) => emptied.some((folder) => path !== folder && contains(folder, path));
  const inWorkspace = (path: string) => roots.some((root) => contains(root, path));

  // Version managers keep links to their tools in /run and /tmp.
  const path = searchPath().map((folder) => (isAbsolute(folder) && realPath(folder)) || folder);
  const needed = realPaths([
    ...path.filter(isEmptied).map((at) => (basename(at) === 'bin' && isEmptied(dirname(at)) ? dirname(at) : at)),
    ...job.repositories.flatMap((repository) => (repository ? [repository.top, repository.common] : [])),
    ...['/etc/resolv.conf', '/run/current-system/sw'],
  ]).filter((at) => isEmptied(at) && !inWorkspace(at));
  const isVisible = (at: string) => !isEmptied(at) || inWorkspace(at) || needed.some((kept) => contains(kept, at));

  const empty = join(job.scratch, 'empty');
  writeFileSync(empty, '');
  const covered = realPaths([
    places.home,
    ...keyPlaces(job.network),
    ...boundSockets().filter((at) => !inWorkspace(at)),
  ])
    .filter((at) => isVisible(at) && !roots.includes(at) && !contains('/dev', at))
    .filter((at) => !inWorkspace(at) || statSync(at).isDirectory())
    .filter((at, _, all) => !all.some((other) => other !== at && contains(other, at)));

  const mounts: MountPoint[] = [
    ...emptied.map((at) => ({ at, args: at === '/tmp' ? ['--bind', job.temp] : ['--tmpfs'] })),
    ...needed.map((at) => ({ at, args: ['--ro-bind', at] })),
    ...covered.map((at) => ({ at, args: statSync(at).isDirectory() ? ['--tmpfs'] : ['--ro-bind', empty] })),
    { at: '/run/baton-caches', args: ['--bind', places.caches] },
    ...own,
  ];
  // A mount hides those that were made below it before.
  mounts.sort((a, b) => a.at.length - b.at.length);
  const [cwd = '/'] = roots;
  return {
    wrapper: apartFromOutput(
      [
        ...start,
        ...(job.network ? [] : ['--unshare-net']),
        ...['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'],
        ...mounts.flatMap(({ at, args }) => [...args, at]),
        ...['--chdir', cwd],
      ],
      job.scratch,
    ),
    cwd,
    locations: roots,
    temp: '/tmp',
    env: {
      ...hostEnvironment(),
      ...cacheVariables('/run/baton-caches', writableCaches),
      PATH: path.join(delimiter),
      TMPDIR: '/tmp',
    },
  };
}
