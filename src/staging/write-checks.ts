/** What can be known to stop an Apply or Undo before it writes anything. */
import { accessSync, constants } from 'node:fs';
import type { FileWrite } from '../protocol/review';
import { modeOf } from './blobs';
import { nameOnDisk, nearestFolder, statOnDisk } from './disk';
import { checkStageable } from './resolve';
import { absolutePath, foldersAbove, type Workspace } from './workspace';

const refusal = (cause: string): Error => new Error(`Nothing was changed. ${cause}`);

export function checkWrites(workspace: Workspace, writes: FileWrite[]): void {
  const deleted = new Set(writes.filter(({ after }) => after === null).map(({ path }) => path));
  for (const write of writes) checkWrite(workspace, write, deleted);
  checkNames(workspace, writes);
}

function checkWrite(workspace: Workspace, { path, before, after, buffer }: FileWrite, deleted: Set<string>): void {
  checkStageable(workspace, path);
  if (buffer && after === null) throw refusal(`${path} would go, but it has unsaved changes. Save or revert it first.`);
  if (buffer && modeOf(before ?? '') !== modeOf(after ?? ''))
    throw refusal(`${path} would change its mode, but it has unsaved changes. Save or revert it first.`);
  if (buffer) return;
  for (const folder of foldersAbove(path))
    if (statOnDisk(workspace, folder)?.isDirectory() === false && !deleted.has(folder))
      throw refusal(`${folder} is not a folder, so it cannot hold ${path}. Move it, or reject that change.`);
  const stats = statOnDisk(workspace, path);
  if (stats?.isDirectory() && ![...deleted].some((other) => other.startsWith(`${path}/`)))
    throw refusal(`${path} is a folder. Move it, or reject that change.`);
  if (stats?.isFile() && !(stats.mode & 0o200 && isWritable(absolutePath(workspace, path))))
    throw refusal(`${path} is read-only. Make it writable, or reject its changes.`);
  const folder = nearestFolder(workspace, path);
  if (!isWritable(folder)) throw refusal(`The folder ${folder} is read-only. Make it writable, or reject ${path}.`);
}

/** Taking back a rejection can bring together names that the disk cannot hold. */
function checkNames(workspace: Workspace, writes: FileWrite[]): void {
  const written = new Map<string, string>();
  for (const { path, after } of writes.toSorted((a, b) => a.path.length - b.path.length)) {
    if (after === null) continue;
    const other = [...foldersAbove(path), path].map((name) => written.get(nameOnDisk(workspace, name))).find(Boolean);
    if (other) throw refusal(`${other} and ${path} cannot both exist. Reject one of them.`);
    written.set(nameOnDisk(workspace, path), path);
  }
}

function isWritable(absolute: string): boolean {
  try {
    accessSync(absolute, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
