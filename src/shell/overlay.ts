/** Mounts the sheets over the workspace, in place, for one command. Nothing is copied until it is written. */
import { mkdirSync } from 'node:fs';
import { link, mkdir, realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { contains } from '../staging/workspace';
import type { Backend, Delta, Job, Mount, Places } from './backend';
import { apartFromOutput, confineWithBubblewrap, mountedFolders, redactedGit, type MountPoint } from './bubblewrap';
import { findBash, TOOL_CACHES } from './environment';
import { breathe, childPath, entriesOf, moveOver, parentPath, statOf } from './files';
import { execute } from './process';
import { kindOf, pathInRoot, type Root, type Sheet, type Stack } from './stack';

const sources = (folders: string[]): string[] => folders.flatMap((folder) => ['--overlay-src', folder]);

export function overlayBackend(start: string[], places: Places): Backend {
  const markerFolders = new WeakMap<readonly string[], Promise<string>>();
  /** Commands cannot reach this folder itself, so its paths are safe to mount and to write to. */
  const downloads = join(places.folder, 'downloads');
  let cacheUpdate = Promise.resolve();
  let usable: Promise<string[]> | undefined;

  /** To the kernel a deletion is a character device. Node cannot make one, but it can link to one. */
  async function writeMarkers(removed: readonly string[]): Promise<string> {
    const base = await places.makeScratch('removed');
    const all = new Set(removed);
    let count = 0;
    for (const path of all) {
      let above = parentPath(path);
      while (above && !all.has(above)) above = parentPath(above);
      if (above) continue;
      // File systems limit the number of links to one file.
      const marker = join(base, `marker-${Math.floor(count / 30_000)}`);
      if (count++ % 30_000 === 0) await execute('mknod', [marker, 'c', '0', '0']);
      await mkdir(dirname(join(base, 'files', path)), { recursive: true });
      await link(marker, join(base, 'files', path));
    }
    return join(base, 'files');
  }

  async function foldersOf({ folder, removed }: Sheet): Promise<(string | undefined)[]> {
    if (removed.length && !markerFolders.has(removed)) markerFolders.set(removed, writeMarkers(removed));
    return [await markerFolders.get(removed), folder];
  }

  /** The user's package caches appear writable, so that they need not be fetched again. */
  async function usableCaches(roots: readonly Root[]): Promise<string[]> {
    const mounted = mountedFolders();
    const home = await realpath(homedir()).catch(() => undefined);
    if (home !== homedir()) return [];
    const taken = [places.caches, places.home, ...roots.map(({ path }) => path)];
    const caches = TOOL_CACHES.map(({ folder }) => folder).filter((folder) => {
      const at = join(home, folder);
      const stats = statOf(at);
      if (!stats?.isDirectory() || stats.uid !== process.getuid?.()) return false;
      return (
        !mounted.some((other) => other !== at && contains(at, other)) &&
        !taken.some((path) => contains(at, path) || contains(path, at))
      );
    });
    for (const name of caches) await mkdir(join(downloads, name), { recursive: true });
    return caches;
  }

  async function mount(job: Job): Promise<Mount> {
    const { stack, scratch } = job;
    const upper = join(scratch, 'upper');
    const sheetFolders = (await Promise.all(stack.sheets.map(foldersOf))).flat();
    const lowersOf = ({ path, prefix }: Root) => [
      path,
      ...sheetFolders.flatMap((folder) =>
        folder && entriesOf(join(folder, prefix)).length ? join(folder, prefix) : [],
      ),
    ];

    const mounts: MountPoint[] = [];
    function overlay(at: string, lowers: string[], written: string): void {
      const work = join(scratch, `work-${mounts.length}`);
      mounts.push({ at, args: [...sources(lowers), '--overlay', written, work] });
      for (const folder of [written, work]) mkdirSync(folder, { recursive: true });
    }
    const caches = await (usable ??= usableCaches(stack.roots));
    const fetched = (name: string): string => join(scratch, `cache-${caches.indexOf(name)}`);
    for (const root of stack.roots) overlay(root.path, lowersOf(root), join(upper, root.prefix));
    for (const name of caches)
      overlay(join(homedir(), name), [join(homedir(), name), join(downloads, name)], fetched(name));
    for (const [index, { prefix }] of stack.roots.entries())
      mounts.push(...(await redactedGit(job, index, join(upper, prefix))));

    return {
      ...confineWithBubblewrap(start, job, places, mounts, caches),
      gitFolders: stack.roots.map(({ prefix }) => join(upper, prefix, '.git')),
      async collect() {
        const delta: Delta = { folder: upper, written: [], removed: [] };
        for (const root of stack.roots) {
          const touched = await findWritten(stack, root.prefix, delta);
          await findRemoved(start, stack, root, touched, [...lowersOf(root), join(upper, root.prefix)], delta);
        }
        // Two mounts must not share an upper folder, so downloads join a lower one afterwards, one command at a time.
        const update = cacheUpdate.then(async () => {
          for (const name of caches)
            if (entriesOf(fetched(name)).length) await moveOver(fetched(name), join(downloads, name));
        });
        cacheUpdate = update.catch(() => {});
        await update;
        return delta;
      },
      release() {},
    };
  }

  return { info: { name: 'overlay', confined: true, label: 'confined (bubblewrap overlay)' }, inPlace: true, mount };
}

/** Returns the folders below `path` that were there before, and that the command touched. */
async function findWritten(stack: Stack, path: string, delta: Delta, touched: string[] = []): Promise<string[]> {
  await breathe();
  for (const entry of entriesOf(join(delta.folder, path))) {
    if (entry.name === '.git') continue;
    const child = childPath(path, entry.name);
    const [before, after] = [stack.list(path).get(entry.name)?.kind, kindOf(entry)];
    if (before === 'folder' && after === 'folder') {
      touched.push(child);
      await findWritten(stack, child, delta, touched);
      continue;
    }
    if (before && (!after || before === 'folder' || after === 'folder')) delta.removed.push(child);
    if (after) delta.written.push(child);
  }
  return touched;
}

const LIST_FOLDERS = `shopt -s dotglob nullglob
while IFS= read -rd '' folder; do printf '%s\\0' "$folder"/*; done`;

/**
 * A folder that was removed and made again has no markers, only an attribute that Node cannot read. So the kernel is
 * asked what is left in each folder that was touched.
 */
async function findRemoved(
  start: string[],
  stack: Stack,
  root: Root,
  touched: string[],
  layers: string[],
  delta: Delta,
): Promise<void> {
  const unwritten = touched.flatMap((folder) => {
    const written = new Set(entriesOf(join(delta.folder, folder)).map(({ name }) => name));
    return [...stack.list(folder)].flatMap(([name, { path }]) => (written.has(name) ? [] : path));
  });
  if (!unwritten.length) return;
  const view = ['--ro-bind', '/', '/', ...sources(layers), '--ro-overlay', root.path, '--chdir', root.path];
  const [file = '', ...args] = apartFromOutput([...start, ...view], dirname(delta.folder));
  const listing = execute(file, [...args, findBash(), '--norc', '-c', LIST_FOLDERS], {
    env: { PATH: process.env.PATH, LC_ALL: 'C' },
    maxBuffer: Infinity,
  });
  const folders = new Set(unwritten.map((path) => `${pathInRoot(root, parentPath(path))}\0`));
  listing.child.stdin?.on('error', () => {}).end([...folders].join(''));
  const left = new Set((await listing).stdout.split('\0'));
  for (const path of unwritten) if (!left.has(pathInRoot(root, path))) delta.removed.push(path);
}
