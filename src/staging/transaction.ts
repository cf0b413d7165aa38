/** Writes a set of files to the workspace, all or none. */
import { messageOf } from '../protocol/format';
import type { FileWrite, ReviewEvent } from '../protocol/review';
import { hasCode, readBuffer, readDisk, statOnDisk } from './disk';
import { mergeVersions } from './merge';
import type { Staging } from './staging';
import { foldersAbove } from './workspace';
import { checkWrites } from './write-checks';
import { removeDrafts, removeIfEmpty, writeFiles } from './write-files';

/** Journals the intent, writes, and journals `outcome`. Whatever fails on the way, the workspace is put back. */
export async function transact(staging: Staging, id: string, writes: FileWrite[], outcome: ReviewEvent): Promise<void> {
  const { workspace, journal, blobs } = staging;
  // What puts the files back must be on the disk before any of them changes.
  await blobs.sync(writes.flatMap(({ before, after }) => [before, after]));
  checkWrites(workspace, writes);
  const above = new Set(writes.flatMap(({ path, after }) => (after === null ? [] : foldersAbove(path))));
  const folders = [...above].filter((folder) => !statOnDisk(workspace, folder)?.isDirectory());
  const transaction = { id, writes, folders };

  journal.emit({ kind: 'writing', transaction });
  journal.flush();
  try {
    await writeFiles(staging, transaction);
    journal.emit(outcome);
  } catch (error) {
    const cause = hasCode(error, 'ENOSPC', 'EDQUOT') ? 'The disk is full. Free some space.' : messageOf(error);
    await rollBack(staging).catch((failure: unknown) => {
      throw new Error(`${cause} Putting the files back failed too (${messageOf(failure)}). Fix that and try again.`);
    });
    throw new Error(`Nothing was changed. ${cause}`, { cause: error });
  }
  journal.flush();
}

/** Takes back a transaction that a failure or a crash cut short. Edits that were made since then stay. */
export async function rollBack(staging: Staging): Promise<void> {
  const { workspace, journal, blobs } = staging;
  const transaction = journal.state.review.writing;
  if (!transaction) return;
  const stranded = removeDrafts(workspace, transaction);
  const renames = renamesOf(transaction.writes);
  const writes: FileWrite[] = [];
  for (const write of transaction.writes) {
    const buffer = write.buffer && (await readBuffer(workspace, write.path));
    const before = blobs.put(buffer ?? readDisk(workspace, write.path));
    const rename = renames.get(write.path);
    const torn = isTorn(staging, write) || (rename && isTorn(staging, { ...write, ...rename.content }));
    const { version: after, clean } = torn
      ? { version: write.before, clean: true }
      : mergeVersions(blobs, { before: write.after, after: write.before }, before);
    const from = before === null ? rename?.otherPath : undefined;
    if (clean && after !== before) writes.push({ ...write, from, before, after, buffer: buffer && true });
  }
  await writeFiles(staging, { ...transaction, writes }, stranded);
  for (const folder of transaction.folders.toReversed()) removeIfEmpty(workspace, folder);
  journal.emit({ kind: 'rolledBack' });
}

/** By each of a renamed file's two paths: the other one, and the content that is written over on the way. */
function renamesOf(writes: FileWrite[]) {
  const found = new Map(writes.map(({ path, before }) => [path, before]));
  const renames = new Map<string, { otherPath: string; content: Pick<FileWrite, 'before' | 'after'> }>();
  for (const { path, from, after } of writes) {
    if (from === undefined) continue;
    const content = { before: found.get(from) ?? null, after };
    renames.set(path, { otherPath: from, content }).set(from, { otherPath: path, content });
  }
  return renames;
}

/** Whether a write stopped part of the way: each byte of the file is the old one, the new one, or not on the disk yet. */
function isTorn({ workspace, blobs }: Staging, { path, before, after, buffer }: FileWrite): boolean {
  const found = readDisk(workspace, path)?.bytes;
  const [old = new Uint8Array(), next] = [blobs.get(before)?.bytes, blobs.get(after)?.bytes];
  if (buffer || !next || !found || found.length < Math.min(old.length, next.length)) return false;
  return found.every((byte, at) => byte === next[at] || byte === old[at] || byte === 0);
}
