/** Ripgrep reads UTF-8, so a pattern with letters beyond ASCII would miss files in other encodings. */
import { isUtf8 } from 'node:buffer';
import { readFile, stat } from 'node:fs/promises';
import { setImmediate as breathe } from 'node:timers/promises';
import type { FileContent, View } from '../../staging/view';
import { absolutePath } from '../../staging/workspace';
import { decodeFile, MAX_FILE_BYTES } from '../files';

/** A byte that cannot start a UTF-8 character, or a first byte with nothing to continue it. */
export const NOT_UTF8 = String.raw`(?-u)(^|[\x01-\x7f])[\x80-\xc1\xf5-\xff]|[\xc2-\xf4]([^\x80-\xbf]|$)`;

/** Lays a UTF-8 copy over each of `paths` that is in another encoding. It reads the disk itself, to pin no base. */
export async function overlayAsUtf8(
  view: View,
  overlay: Map<string, FileContent | null>,
  paths: string[],
  signal: AbortSignal,
): Promise<void> {
  for (const path of new Set(paths)) {
    const bytes = overlay.has(path) ? overlay.get(path)?.bytes : await fromDisk(absolutePath(view.workspace, path));
    if (!bytes || isUtf8(bytes)) continue;
    const file = await decodeFile(view, path, bytes);
    if (file) overlay.set(path, { bytes: Buffer.from(file.text), mode: 'file' });
    await breathe(undefined, { signal });
  }
}

const fromDisk = (file: string): Promise<Uint8Array | undefined> =>
  stat(file)
    .then(({ size }) => (size > MAX_FILE_BYTES ? undefined : readFile(file)))
    .catch(() => undefined);
