/**
 * Staged and unsaved content, written to a private folder for as long as searches need it. That lets one ripgrep
 * process search it together with the disk, by the same rules. Agents share the copies of what they have in common.
 */
import { hash } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const SPILLED_NAMES = '*.baton-staged';
const IDLE_MS = 10_000;
/** Every search reads every copy, so a folder is retired once it holds this many that a search does not need. */
const MAX_STALE_COPIES = 1000;
const WRITES_AT_ONCE = 32;

interface Spill {
  folder: string;
  copies: Map<string, Promise<void>>;
  users: number;
  idle?: NodeJS.Timeout;
  removeNow(): void;
}

let current: Spill | undefined;
const names = new WeakMap<Uint8Array, string>();

function nameOf(bytes: Uint8Array): string {
  const name = names.get(bytes) ?? SPILLED_NAMES.replace('*', hash('sha256', bytes));
  names.set(bytes, name);
  return name;
}

function open(): Spill {
  const folder = mkdtempSync(join(tmpdir(), 'baton-search-'));
  // Overrides ignore files further up, such as one in the home folder.
  writeFileSync(join(folder, '.rgignore'), `!${SPILLED_NAMES}\n`);
  const removeNow = () => rmSync(folder, { recursive: true, force: true });
  process.once('exit', removeNow);
  return { folder, copies: new Map(), users: 0, removeNow };
}

function close(spill: Spill): void {
  if (current === spill) current = undefined;
  rm(spill.folder, { recursive: true, force: true }).then(
    () => process.off('exit', spill.removeNow),
    () => {}, // It is tried again on exit.
  );
}

/** `search` gets the folder, and the workspace paths that each file name in it stands for. */
export async function withSpilled<T>(
  files: [path: string, bytes: Uint8Array][],
  search: (folder: string, paths: ReadonlyMap<string, string[]>) => Promise<T>,
): Promise<T> {
  if (current && current.copies.size > files.length + MAX_STALE_COPIES) current = undefined;
  const spill = (current ??= open());
  clearTimeout(spill.idle);
  spill.users++;
  try {
    const paths = new Map<string, string[]>();
    const writes: Promise<void>[] = [];
    for (const [path, bytes] of files) {
      const name = nameOf(bytes);
      const written = spill.copies.get(name) ?? writeFile(join(spill.folder, name), bytes);
      spill.copies.set(name, written);
      writes.push(written);
      paths.set(name, [...(paths.get(name) ?? []), path]);
      if (writes.length === WRITES_AT_ONCE) await Promise.all(writes.splice(0));
    }
    await Promise.all(writes);
    return await search(spill.folder, paths);
  } catch (error) {
    // A failed write, or a folder that was cleaned away, must not fail later searches too.
    if (current === spill) current = undefined;
    throw error;
  } finally {
    if (--spill.users === 0) spill.idle = setTimeout(close, IDLE_MS, spill).unref();
  }
}
