/** The file operations of a transaction. Nothing else in Baton writes to the workspace. */
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import type { Transaction } from '../protocol/review';
import { modeOf, versionOf } from './blobs';
import { hasCode, lstatOf, nearestFolder, readDisk, statOnDisk } from './disk';
import { makeDurable } from './durable';
import type { Staging } from './staging';
import type { FileContent } from './view';
import { absolutePath, foldersAbove, locate, type Workspace } from './workspace';

const draftPrefix = ({ id }: Transaction): string => `.baton-${id}-`;

export function removeDrafts(workspace: Workspace, transaction: Transaction): void {
  const above = transaction.writes.flatMap(({ path }) => foldersAbove(path));
  const folders = [...new Set(above)].filter((folder) => statOnDisk(workspace, folder)?.isDirectory());
  for (const folder of [
    ...workspace.roots.map(({ path }) => path),
    ...folders.map((at) => absolutePath(workspace, at)),
  ])
    for (const name of fs.readdirSync(folder))
      if (name.startsWith(draftPrefix(transaction))) fs.rmSync(join(folder, name), { force: true });
}

export async function writeFiles({ workspace, blobs }: Staging, transaction: Transaction): Promise<void> {
  for (const { path, before, after, buffer } of transaction.writes)
    if (buffer && before !== null && after !== null)
      await workspace.buffers?.edit(path, blobs.get(before).bytes, blobs.get(after).bytes);

  // All content is written beside its target first, so a full disk shows before any file has changed.
  const writes = transaction.writes.filter(({ buffer }) => !buffer);
  const drafts = writes.flatMap(({ path, from, before, after, permissions }, index) => {
    if (after === null) return [];
    const draft = join(nearestFolder(workspace, path), draftPrefix(transaction) + index);
    writeDraft(draft, blobs.get(after), permissions, statOnDisk(workspace, from ?? path));
    return [{ path, draft, isNew: before === null }];
  });
  const changed = writes.find(({ path, before }) => versionOf(readDisk(workspace, path)) !== before);
  if (changed) throw new Error(`${changed.path} was saved at the same moment. Try again.`);

  // Deletions go first, as a new name may differ from an old one only in letter case.
  const deleted = writes.filter(({ after }) => after === null).map(({ path }) => path);
  for (const path of deleted) fs.unlinkSync(absolutePath(workspace, path));
  const emptied = new Set(deleted.flatMap(foldersAbove));
  for (const folder of [...emptied].toSorted((a, b) => b.length - a.length)) removeIfEmpty(workspace, folder);
  for (const { path, draft, isNew } of drafts) {
    const target = absolutePath(workspace, path);
    if (isNew && lstatOf(target))
      throw new Error(`Something else has the name ${path}. Move it, or reject that change.`);
    replace(target, draft);
  }
  await makeDurable(
    writes.flatMap(({ path, after }) => {
      const files = after === null || modeOf(after) === 'link' ? [] : [path];
      return [
        locate(workspace, path).root.path,
        ...[...foldersAbove(path), ...files].map((at) => absolutePath(workspace, at)),
      ];
    }),
  );
}

function writeDraft(draft: string, { bytes, mode }: FileContent, permissions?: number, old?: fs.Stats): void {
  if (mode === 'link') return fs.symlinkSync(Buffer.from(bytes), draft);
  const isExecutable = mode === 'executable';
  fs.writeFileSync(draft, bytes, {
    flag: 'wx',
    mode: permissions === undefined ? (isExecutable ? 0o777 : 0o666) : 0o600,
  });
  if (old?.isFile() && process.getuid?.() === 0) fs.chownSync(draft, old.uid, old.gid);
  if (permissions === undefined) return;
  const flipped = isExecutable ? permissions | ((permissions & 0o444) >> 2) : permissions & ~0o111;
  fs.chmodSync(draft, isExecutable === Boolean(permissions & 0o100) ? permissions : flipped);
}

/**
 * A file that stays a file is written over, as the editor does when it saves. A new file in its place would lose its
 * owner, access control list, extended attributes and hard links. Its draft has only held the room for it.
 */
function replace(target: string, draft: string): void {
  const [old, next] = [lstatOf(target), fs.lstatSync(draft)];
  if (!old) fs.mkdirSync(dirname(target), { recursive: true });
  if (!old?.isFile() || !next.isFile()) return fs.renameSync(draft, target);
  const bytes = fs.readFileSync(draft);
  fs.unlinkSync(draft);
  fs.writeFileSync(target, bytes, { flag: 'r+' });
  if (bytes.length < old.size) fs.truncateSync(target, bytes.length);
  if (next.mode !== fs.statSync(target).mode) fs.chmodSync(target, next.mode);
}

export function removeIfEmpty(workspace: Workspace, folder: string): void {
  if (!locate(workspace, folder).inner || !statOnDisk(workspace, folder)?.isDirectory()) return;
  try {
    fs.rmdirSync(absolutePath(workspace, folder));
  } catch (error) {
    if (!hasCode(error, 'ENOTEMPTY', 'EEXIST', 'EBUSY', 'EPERM', 'EACCES')) throw error;
  }
}
