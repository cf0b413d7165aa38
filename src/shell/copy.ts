/** Runs a command in a scratch copy, inside the system's sandbox where there is one. */
import { basename, join } from 'node:path';
import type { Backend, Job, Mount, Places } from './backend';
import { confineWithBubblewrap, redactedGit, type MountPoint } from './bubblewrap';
import { cacheVariables, hostEnvironment } from './environment';
import { hiddenIn, writePrivateGit } from './git';
import { createMirror, type Mirror } from './mirror';
import { confineWithSeatbelt } from './seatbelt';
import { pathInRoot, rootOf } from './stack';

export type Sandbox = { name: 'bubblewrap'; start: string[] } | { name: 'sandbox-exec' };

export function copyBackend(sandbox: Sandbox | undefined, places: Places, cause?: string): Backend {
  /** There are as many copies as commands have run at once. */
  const idle: Mirror[] = [];
  const inPlace = sandbox?.name === 'bubblewrap';

  async function confine(job: Job, copies: string[]): Promise<Omit<Mount, 'gitFolders' | 'collect' | 'release'>> {
    const { roots } = job.stack;
    if (sandbox?.name === 'bubblewrap') {
      const mounts: MountPoint[] = [];
      for (const [index, { path }] of roots.entries()) {
        mounts.push({ at: path, args: ['--bind', copies[index] ?? ''] });
        const repository = job.repositories[index];
        // The copy covers the objects that its git borrows.
        if (repository) mounts.push({ at: borrowed(index), args: ['--ro-bind', join(repository.common, 'objects')] });
        if (repository?.top !== path) mounts.push(...(await redactedGit(job, index)));
      }
      return confineWithBubblewrap(sandbox.start, job, places, mounts);
    }
    const env = { ...hostEnvironment(), TMPDIR: job.temp, TMP: job.temp, TEMP: job.temp };
    const plain = { wrapper: [], cwd: copies[0] ?? '', locations: copies, temp: job.temp, env };
    if (!sandbox) return plain;
    const secrets = job.hidden.flatMap((path) => {
      const root = rootOf(roots, path);
      return root ? join(root.path, pathInRoot(root, path)) : [];
    });
    const writable = [...copies, job.temp, places.caches];
    return {
      ...plain,
      wrapper: confineWithSeatbelt({ writable, unreadable: [places.home, ...secrets], network: job.network }),
      env: { ...env, ...cacheVariables(places.caches) },
    };
  }

  async function mount(job: Job): Promise<Mount> {
    const { stack } = job;
    // Some tools name things after the project's folder.
    const name = stack.roots.length > 1 ? 'roots' : basename(stack.roots[0]?.path ?? '');
    const mirror = idle.pop() ?? createMirror(join(await places.makeScratch('copy'), name));
    const copies = stack.roots.map(({ prefix }) => join(mirror.folder, prefix));
    const skipped = [places.home, places.folder];
    await mirror.sync(stack, inPlace ? stack.roots.map(({ path }) => path) : copies, skipped, job.signal);
    for (const [index, root] of stack.roots.entries()) {
      const repository = job.repositories[index];
      if (repository?.top !== root.path) continue;
      const objects = inPlace ? borrowed(index) : join(repository.common, 'objects');
      await writePrivateGit(repository, join(mirror.folder, root.prefix, '.git'), objects, hiddenIn(root, job.hidden));
    }
    const confined = await confine(job, copies);
    // Git must not find its way from the copy up into a repository that holds Baton's own folder.
    if (!inPlace) confined.env.GIT_CEILING_DIRECTORIES = places.folder;

    return {
      ...confined,
      gitFolders: copies.map((copy) => join(copy, '.git')),
      collect: () => mirror.collect(),
      release: () => void idle.push(mirror),
    };
  }

  const label = sandbox ? `confined (scratch copy in ${sandbox.name})` : 'unconfined (scratch copy)';
  return { info: { name: 'copy', confined: sandbox !== undefined, label, cause }, inPlace, mount };
}

const borrowed = (root: number): string => `/run/baton-git-objects-${root}`;
