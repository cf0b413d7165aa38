import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export type Files = Record<string, string | Uint8Array>;

/** A new folder among the temporary files, by its real path. The caller removes it. */
export const temporaryFolder = (name: string): string => realpathSync(mkdtempSync(join(tmpdir(), `baton-${name}-`)));

export const removeFolder = (folder: string): void => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });

const scratch: string[] = [];
process.once('exit', () => scratch.forEach(removeFolder));

/** A temporary folder that is removed when the process ends. */
export function scratchFolder(name: string): string {
  const folder = temporaryFolder(name);
  scratch.push(folder);
  return folder;
}

export function writeFiles(root: string, files: Files): void {
  mkdirSync(root, { recursive: true });
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}
