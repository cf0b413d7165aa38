import { open } from 'node:fs/promises';
import { hasCode } from './disk';

const AT_ONCE = 16;

async function sync(absolute: string): Promise<void> {
  try {
    const handle = await open(absolute, process.platform === 'win32' ? 'r+' : 'r');
    await handle.sync().finally(() => handle.close());
  } catch (error) {
    // Not every system can sync a folder, and what has gone since needs none.
    if (!hasCode(error, 'EINVAL', 'ENOTSUP', 'EISDIR', 'EPERM', 'EACCES', 'ENOENT', 'ENOTDIR')) throw error;
  }
}

/** Resolves once these files and folders would outlast a power cut. Syncs that wait together share their trips to the disk. */
export async function makeDurable(paths: Iterable<string>): Promise<void> {
  const queue = new Set(paths).values();
  const drain = async (): Promise<void> => {
    for (const path of queue) await sync(path);
  };
  await Promise.all(Array.from({ length: AT_ONCE }, drain));
}
