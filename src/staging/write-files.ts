/** The file operations of a transaction. Nothing else in Baton writes to the workspace. */
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import type { Transaction } from '../protocol/review';
import { modeOf, versionOf } from './blobs';
import { hasCode, lstatOf, nearestFolder, readDisk, statOnDisk } from './disk';
import { makeDurable } from './durable';
import type { Staging } from './staging';
import type { FileContent } from './view';
import { absolutePath, foldersAbove, locate, type Workspace } from './workspace';

const IN_TRANSIT = '.moving';

const draftPrefix = ({ id }: Transaction): string => `.baton-${id}-`;

/** A renamed file has this name between its two others, on its way there or back. */
function transitName(transaction: Transaction, paths: string[]): string {
  const pair = createHash('sha256').update(paths.toSorted().join('\0')).digest('hex').slice(0, 16);
  return draftPrefix(transaction) + pair + IN_TRANSIT;
}

/** Clears up after a transaction that was cut short, but for the user's own files, whose absolute paths it gives by name. */
export function removeDrafts(workspace: Workspace, transaction: Transaction): Map<string, string> {
  const inTransit = new Map<string, string>();
  const above = transaction.writes.flatMap(({ path }) => foldersAbove(path));
  const folders = [...new Set(above)].filter((folder) => statOnDisk(workspace, folder)?.isDirectory());
  for (const folder of [
    ...workspace.roots.map(({ path }) => path),
    ...folders.map((at) => absolutePath(workspace, at)),
  ])
    for (const name of fs.readdirSync(folder).filter((entry) => entry.startsWith(draftPrefix(transaction)))) {
      if (name.endsWith(IN_TRANSIT)) inTransit.set(name, join(folder, name));
      else fs.rmSync(join(folder, name), { force: true });
    }
  return inTransit;
}

/** `stranded` is what `removeDrafts` gave. */
export async function writeFiles(
  { workspace, blobs }: Staging,
  transaction: Transaction,
  stranded: ReadonlyMap<string, string> = new Map(),
): Promise<void> {
  for (const { path, before, after, buffer } of transaction.writes)
    if (buffer && before !== null && after !== null)
      await workspace.buffers?.edit(path, blobs.get(before).bytes, blobs.get(after).bytes);

  // All content is written beside its target first, so a full disk shows before any file has changed.
  const writes = transaction.writes.filter(({ buffer }) => !buffer);
  const drafts = writes.flatMap(({ path, from, before, after, permissions }, index) => {
    if (after === null) return [];
    const draft = join(nearestFolder(workspace, path), draftPrefix(transaction) + index);
    writeDraft(draft, blobs.get(after), permissions, statOnDisk(workspace, from ?? path));
    return [{ path, from, draft, isNew: before === null }];
  });
  const changed = writes.find(({ path, before }) => versionOf(readDisk(workspace, path)) !== before);
  if (changed) throw new Error(`${changed.path} was saved at the same moment. Try again.`);

  // Old names go first, as a new name may differ from an old one only in letter case.
  const deleted = new Set(writes.filter(({ after }) => after === null).map(({ path }) => path));
  const emptied = new Set([...deleted].flatMap(foldersAbove));
  // A renamed file takes the place of its draft, so it keeps all that a file which is written over keeps.
  for (const entry of drafts) {
    const { path, from, draft } = entry;
    if (from === undefined || !fs.lstatSync(draft).isFile()) continue;
    const name = transitName(transaction, [from, path]);
    const original = stranded.get(name) ?? join(dirname(draft), name);
    if (!stranded.has(name)) {
      if (!deleted.has(from) || !tryMove(absolutePath(workspace, from), original)) continue;
      deleted.delete(from);
    }
    replace(original, draft);
    entry.draft = original;
  }
  for (const path of deleted) fs.unlinkSync(absolutePath(workspace, path));
  for (const folder of [...emptied].toSorted((a, b) => b.length - a.length)) removeIfEmpty(workspace, folder);
  for (const { path, draft, isNew } of drafts) {
    const target = absolutePath(workspace, path);
    if (isNew && lstatOf(target))
      throw new Error(`Something else has the name ${path}. Move it, or reject that change.`);
    replace(target, draft);
  }
  for (const unclaimed of stranded.values()) fs.rmSync(unclaimed, { force: true });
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

/** Only a plain file is moved, and only within its disk. */
function tryMove(from: string, to: string): boolean {
  if (!lstatOf(from)?.isFile()) return false;
  try {
    fs.renameSync(from, to);
    return true;
  } catch (error) {
    if (hasCode(error, 'EXDEV')) return false;
    throw error;
  }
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
