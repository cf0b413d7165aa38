/** Writes a set of files to the workspace, all or none. Nothing else in Baton writes there. */
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '../protocol/format';
import type { FileWrite, ReviewEvent, Transaction } from '../protocol/review';
import { versionOf } from './blobs';
import { foldCase, hasCode, ignoresCase, lstatOf, readBuffer, readDisk, statOnDisk } from './disk';
import { mergeVersions } from './merge';
import { checkStageable } from './resolve';
import type { Staging } from './staging';
import type { FileContent } from './view';
import { absolutePath, foldersAbove, locate, type Workspace } from './workspace';

/** Journals the intent, writes, and journals `outcome`. Whatever fails on the way, the workspace is put back. */
export async function transact(staging: Staging, id: string, writes: FileWrite[], outcome: ReviewEvent): Promise<void> {
  const { workspace, journal } = staging;
  const deleted = new Set(writes.filter(({ after }) => after === null).map(({ path }) => path));
  for (const write of writes) checkWrite(workspace, write, deleted);
  checkNames(workspace, writes);
  const above = new Set(writes.flatMap(({ path, after }) => (after === null ? [] : foldersAbove(path))));
  const folders = [...above].filter((folder) => !statOnDisk(workspace, folder)?.isDirectory());
  const transaction = { id, writes, folders };

  journal.emit({ kind: 'writing', transaction });
  journal.flush();
  try {
    await perform(staging, transaction);
    journal.emit(outcome);
  } catch (error) {
    const cause = hasCode(error, 'ENOSPC', 'EDQUOT') ? 'The disk is full. Free some space.' : messageOf(error);
    await rollBack(staging).catch((failure: unknown) => {
      throw new Error(`${cause} Putting the files back failed too (${messageOf(failure)}). Fix that and try again.`);
    });
    throw new Error(`Nothing was changed. ${cause}`, { cause: error });
  }
}

/** Takes back a transaction that a failure or a crash cut short. Edits that were made since then stay. */
export async function rollBack(staging: Staging): Promise<void> {
  const { workspace, journal, blobs } = staging;
  const transaction = journal.state.review.writing;
  if (!transaction) return;
  removeDrafts(workspace, transaction);
  const writes: FileWrite[] = [];
  for (const write of transaction.writes) {
    const buffer = write.buffer && (await readBuffer(workspace, write.path));
    const before = blobs.put(buffer ?? readDisk(workspace, write.path));
    const { version: after, clean } = isTorn(staging, write)
      ? { version: write.before, clean: true }
      : mergeVersions(blobs, { before: write.after, after: write.before }, before);
    if (clean && after !== before) writes.push({ ...write, before, after, buffer: buffer && true });
  }
  await perform(staging, { ...transaction, writes });
  for (const folder of transaction.folders.toReversed()) removeIfEmpty(workspace, folder);
  journal.emit({ kind: 'rolledBack' });
}

/** Only a file with hard links is written in place, and so can be left with just the start of its new content. */
function isTorn({ workspace, blobs }: Staging, { path, after, buffer }: FileWrite): boolean {
  const [wanted, found] = [blobs.get(after)?.bytes, readDisk(workspace, path)?.bytes];
  if (buffer || !wanted || !found || statOnDisk(workspace, path)?.nlink === 1) return false;
  return Buffer.compare(wanted.subarray(0, found.length), found) === 0;
}

function checkWrite(workspace: Workspace, { path, after, buffer }: FileWrite, deleted: Set<string>): void {
  const refusal = (cause: string): Error => new Error(`Nothing was changed. ${cause}`);
  checkStageable(workspace, path);
  if (buffer && after === null) throw refusal(`${path} would go, but it has unsaved changes. Save or revert it first.`);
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

/** Two agents may have added names that the disk cannot tell apart. */
function checkNames(workspace: Workspace, writes: FileWrite[]): void {
  const nameOf = (path: string): string => (ignoresCase(locate(workspace, path).root) ? foldCase(path) : path);
  const written = new Map<string, string>();
  for (const { path, after } of writes.toSorted((a, b) => a.path.length - b.path.length)) {
    if (after === null) continue;
    const other = [...foldersAbove(path), path].map((name) => written.get(nameOf(name))).find(Boolean);
    if (other) throw new Error(`Nothing was changed. ${other} and ${path} cannot both exist. Reject one of them.`);
    written.set(nameOf(path), path);
  }
}

function isWritable(absolute: string): boolean {
  try {
    fs.accessSync(absolute, fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

const nearestFolder = (workspace: Workspace, path: string): string =>
  foldersAbove(path)
    .filter((folder) => statOnDisk(workspace, folder)?.isDirectory())
    .map((folder) => absolutePath(workspace, folder))
    .at(-1) ?? locate(workspace, path).root.path;

const draftPrefix = ({ id }: Transaction): string => `.baton-${id}-`;

function removeDrafts(workspace: Workspace, transaction: Transaction): void {
  const above = transaction.writes.flatMap(({ path }) => foldersAbove(path));
  const folders = [...new Set(above)].filter((folder) => statOnDisk(workspace, folder)?.isDirectory());
  for (const folder of [
    ...workspace.roots.map(({ path }) => path),
    ...folders.map((at) => absolutePath(workspace, at)),
  ])
    for (const name of fs.readdirSync(folder))
      if (name.startsWith(draftPrefix(transaction))) fs.rmSync(join(folder, name), { force: true });
}

async function perform({ workspace, blobs }: Staging, transaction: Transaction): Promise<void> {
  for (const { path, before, after, buffer } of transaction.writes)
    if (buffer && before !== null && after !== null)
      await workspace.buffers?.edit(path, blobs.get(before).bytes, blobs.get(after).bytes);

  // All content is written beside its target first, so a full disk shows before any file has changed.
  const writes = transaction.writes.filter(({ buffer }) => !buffer);
  const drafts = writes.flatMap(({ path, before, after, permissions }, index) => {
    if (after === null) return [];
    const draft = join(nearestFolder(workspace, path), draftPrefix(transaction) + index);
    writeDraft(draft, blobs.get(after), permissions, statOnDisk(workspace, path));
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

function replace(target: string, draft: string): void {
  const old = lstatOf(target);
  // Renaming over a file would part it from its other hard links.
  if (old?.isFile() && old.nlink > 1 && fs.lstatSync(draft).isFile()) {
    const [bytes, { mode }] = [fs.readFileSync(draft), fs.statSync(draft)];
    fs.unlinkSync(draft);
    fs.writeFileSync(target, bytes);
    if (mode !== old.mode) fs.chmodSync(target, mode);
    return;
  }
  if (!old) fs.mkdirSync(dirname(target), { recursive: true });
  fs.renameSync(draft, target);
}

function removeIfEmpty(workspace: Workspace, folder: string): void {
  if (!locate(workspace, folder).inner || !statOnDisk(workspace, folder)?.isDirectory()) return;
  try {
    fs.rmdirSync(absolutePath(workspace, folder));
  } catch (error) {
    if (!hasCode(error, 'ENOTEMPTY', 'EEXIST', 'EBUSY', 'EPERM', 'EACCES')) throw error;
  }
}
