/** Finds what has changed in the workspace while nothing watched it. It reads names and times, never a file. */
import { deflateSync, inflateSync } from 'node:zlib';
import { breathe, childPath, entriesOf, statOf } from '../shell/files';
import { ignoredOnDisk } from '../shell/ignored';
import type { Staging } from '../staging/staging';
import { absolutePath, contains } from '../staging/workspace';

type IsOutput = (path: string) => boolean;

/** Builds, logs and git's own data change all the time, and are no edit. */
export async function outputFilter({ workspace, journal }: Staging): Promise<IsOutput> {
  const isIgnored = await ignoredOnDisk(workspace);
  return (path) =>
    /(^|\/)\.git(\/|$)/.test(path) || isIgnored(path) || contains(journal.folder, absolutePath(workspace, path));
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
export async function storeListing(staging: Staging): Promise<string | null> {
  const files = await listFiles(staging, await outputFilter(staging));
  return staging.blobs.put({ bytes: deflateSync(files.join('\0'), { level: 1 }), mode: 'file' });
}

/** The files that were added, deleted or written to after that listing, which was begun at `since`. */
export async function changesAfter(staging: Staging, listing: string, since: number, isOutput: IsOutput) {
  const before = new Set(inflateSync(staging.blobs.get(listing).bytes).toString().split('\0').filter(Boolean));
  const changed: string[] = [];
  for (const [index, path] of (await listFiles(staging, isOutput)).entries()) {
    if (index % 256 === 0) await breathe();
    const isNew = !before.delete(path);
    if (isNew || Math.floor(statOf(absolutePath(staging.workspace, path))?.ctimeMs ?? 0) > since) changed.push(path);
  }
  return changed.concat([...before]);
}
