import { readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { codeOf } from '../protocol/format';
import { decodeText } from '../staging/text';
import { contains } from '../staging/workspace';

const MAX_FILE_BYTES = 4 * 1024 * 1024;

/** A workspace folder, or the per-user folder. */
export interface Place {
  kind: 'workspace' | 'user';
  folder: string;
  /** Every workspace folder, after links are resolved. A workspace file may read nothing outside them. */
  boundary: string[];
  /** Unsaved text by path, which is read in place of the disk. */
  buffers?: ReadonlyMap<string, string>;
}

const isMissing = (error: unknown): boolean => codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR';

/** A definitions file, in its place. */
export interface Origin {
  file: string;
  place: Pick<Place, 'kind' | 'folder'>;
}

/** What a path written in a file may mean: beside that file, or else in its workspace folder. */
export function meanings(written: string, { file, place }: Origin): string[] {
  const portable = written.replaceAll('\\', '/').replace(/^~(?=\/)/, homedir);
  return [path.dirname(file), place.folder].map((folder) => path.resolve(folder, portable));
}

/** The real path of a file or folder, or undefined if there is none. It throws if `place` may not read it. */
export function confine(place: Place, file: string): string | undefined {
  try {
    const real = realpathSync.native(file);
    if (place.kind === 'user' || place.boundary.some((folder) => contains(folder, real))) return real;
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
  throw new Error('It is outside the workspace. Copy it in, or use it from your personal agents.yaml.');
}

/** A file's text, or undefined if there is none. It throws an error that is fit to show. */
export async function readText(place: Place, file: string): Promise<string | undefined> {
  const unsaved = place.buffers?.get(file);
  if (unsaved !== undefined) {
    checkSize(unsaved.length);
    return unsaved;
  }
  const real = confine(place, file);
  if (!real) return undefined;
  // Otherwise a link named AGENTS.md could send `.env` to a model.
  if (place.kind === 'workspace' && isProse(file) && !isProse(real)) {
    throw new Error('It links to a file that is not Markdown or text.');
  }
  const stats = statSync(real);
  if (!stats.isFile()) throw new Error('It is not a file.');
  checkSize(stats.size);
  // Over a thousand small files, this takes a fraction of the time of the thread pool.
  const decoded = await decodeText(readFileSync(real));
  if (!decoded) throw new Error('It is not text.');
  return decoded.text.replaceAll(/\r(?!\n)/g, '\n');
}

export const isProse = (file: string): boolean => /\.(md|mdc|markdown|txt)$/i.test(file);

function checkSize(bytes: number): void {
  if (bytes > MAX_FILE_BYTES) throw new Error(`It is over the limit of ${MAX_FILE_BYTES / 2 ** 20} MB. Split it up.`);
}
