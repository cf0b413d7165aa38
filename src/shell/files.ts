import { lstatSync, readdirSync, type Dirent, type Stats } from 'node:fs';
import { chmod, mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';

export const childPath = (folder: string, name: string): string => (folder ? `${folder}/${name}` : name);
export const parentPath = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));

/** Undefined for what is missing or out of reach. Never follows a link in the last place. */
export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Empty for a folder that is missing or out of reach. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

let lastBreath = 0;

/** Walks use blocking calls, which are several times faster, and call this so that the editor stays responsive. */
export async function breathe(): Promise<void> {
  if (performance.now() - lastBreath < 8) return;
  await setImmediate();
  lastBreath = performance.now();
}

/** Removes a tree without following links, also where a command or an overlay left folders that are locked. */
export async function removeTree(path: string): Promise<void> {
  const remove = () => rm(path, { recursive: true, force: true, maxRetries: 3 });
  await remove().catch(() => unlock(path).then(remove));
}

async function unlock(path: string): Promise<void> {
  if (!statOf(path)?.isDirectory()) return;
  await chmod(path, 0o700).catch(() => {});
  for (const entry of entriesOf(path)) if (entry.isDirectory()) await unlock(join(path, entry.name));
}

/** Makes the folder `base/path`, replacing any file or link on the way, so that nothing is written through a link. */
export async function makeFolder(base: string, path: string): Promise<void> {
  let folder = base;
  for (const name of path.split('/')) {
    folder = join(folder, name);
    if (statOf(folder)?.isDirectory()) continue;
    await rm(folder, { force: true });
    await mkdir(folder, { recursive: true });
  }
}

/** Moves a file or tree over whatever is at `to`. Folders merge, and an overlay's deletion markers stay behind. */
export async function moveOver(from: string, to: string): Promise<void> {
  const [source, target] = [statOf(from), statOf(to)];
  if (!source || source.isCharacterDevice()) return;
  if (source.isDirectory()) await chmod(from, source.mode | 0o700);
  if (source.isDirectory() && target?.isDirectory()) {
    await chmod(to, target.mode | 0o700);
    for (const { name } of entriesOf(from)) await moveOver(join(from, name), join(to, name));
    return;
  }
  if (target && (source.isDirectory() || target.isDirectory())) await removeTree(to);
  await chmod(dirname(from), 0o700);
  await rename(from, to);
}
