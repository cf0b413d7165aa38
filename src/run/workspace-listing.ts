/** Finds what has changed in the workspace while nothing watched it. It reads names and times, never a file. */
import { realpath } from 'node:fs/promises';
import { deflateSync, inflateSync } from 'node:zlib';
import { isWithin } from '../protocol/paths';
import { breathe, childPath, entriesOf, statOf } from '../shell/files';
import { ignoredOnDisk } from '../shell/ignored';
import type { Staging } from '../staging/staging';
import { absolutePath, workspacePath } from '../staging/workspace';

type IsOutput = (path: string) => boolean;

/** Builds, logs, and git's and Baton's own data change all the time, and are no edit. */
export async function outputFilter({ workspace }: Staging, home: string): Promise<IsOutput> {
  const [isIgnored, realHome] = await Promise.all([ignoredOnDisk(workspace), realpath(home)]);
  const own = workspacePath(workspace, realHome);
  return (path) => /(^|\/)\.git(\/|$)/.test(path) || (own ? isWithin(own, path) : false) || isIgnored(path);
}

/** Only folders are filtered. Matching every file against the ignore rules would cost more than the walk. */
async function listFiles({ workspace }: Staging, isOutput: IsOutput): Promise<string[]> {
  const files: string[] = [];
  const folders = workspace.roots.length > 1 ? workspace.roots.map(({ name }) => name) : [''];
  for (const folder of folders) {
    await breathe();
    const stored = absolutePath(workspace, folder);
    // A root inside another is listed under its own name.
    if (folder && workspace.roots.some(({ name, path }) => path === stored && name !== folder)) continue;
    for (const entry of entriesOf(stored)) {
      const path = childPath(folder, entry.name);
      if (!entry.isDirectory()) files.push(path);
      else if (!isOutput(path)) folders.push(path);
    }
  }
  return files;
}

/** Stores the names of the workspace's files among the run's blobs. */
export async function storeListing(staging: Staging, home: string): Promise<string | null> {
  const files = await listFiles(staging, await outputFilter(staging, home));
  return staging.blobs.put({ bytes: deflateSync(files.join('\0'), { level: 1 }), mode: 'file' });
}

/** If it was lost, every file counts as new, and the checks run again. */
function readListing({ blobs }: Staging, listing: string): string[] {
  try {
    return inflateSync(blobs.get(listing).bytes).toString().split('\0').filter(Boolean);
  } catch {
    return [];
  }
}

/** The files that were added, deleted or written to after that listing, which was begun at `since`. */
export async function changesAfter(staging: Staging, listing: string, since: number, isOutput: IsOutput) {
  const before = new Set(readListing(staging, listing));
  const changed: string[] = [];
  for (const [index, path] of (await listFiles(staging, isOutput)).entries()) {
    if (index % 256 === 0) await breathe();
    const isNew = !before.delete(path);
    if (isNew || Math.floor(statOf(absolutePath(staging.workspace, path))?.ctimeMs ?? 0) > since) changed.push(path);
  }
  return changed.concat([...before]);
}
