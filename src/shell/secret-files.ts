import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { breathe, childPath, entriesOf, statOf } from './files';
import { DEPENDENCY_FOLDERS } from './ignored';
import type { Root } from './stack';

interface Folder {
  stored: string;
  path: string;
  stamp?: number;
  secrets: string[];
  folders: Map<string, Folder>;
}

/** File times are coarse, so a folder that changed this lately may change again with the same time. */
const SETTLED_MS = 50;
const NPM_LOGIN = /(_auth|_authToken|_password|key)\s*=\s*(?!["']?\$\{)\S|:\/\/[^\s/@]+@/i;

/** An `.npmrc` decides how packages install, so one with no login in it is left in sight. */
const isHarmless = (file: string): boolean =>
  file.endsWith('.npmrc') && statOf(file)?.isFile() === true && !NPM_LOGIN.test(readFileSync(file, 'utf8'));

/** Lists the workspace's secret files. After the first call, it reads only the folders that changed. */
export function secretFinder(roots: readonly Root[], isSecret: (path: string) => boolean, skipped: string[]) {
  const unread = (stored: string, path: string): Folder => ({ stored, path, secrets: [], folders: new Map() });
  const tops = roots.map(({ path, prefix }) => unread(path, prefix));

  function read(folder: Folder, stamp: number): void {
    const known = folder.folders;
    folder.stamp = Date.now() - stamp > SETTLED_MS ? stamp : undefined;
    folder.secrets = [];
    folder.folders = new Map();
    for (const entry of skipped.includes(folder.stored) ? [] : entriesOf(folder.stored)) {
      const { name } = entry;
      if (name === '.git' || name === 'site-packages' || DEPENDENCY_FOLDERS.has(name)) continue;
      const path = childPath(folder.path, name);
      if (entry.isDirectory()) folder.folders.set(name, known.get(name) ?? unread(join(folder.stored, name), path));
      else if (isSecret(path)) folder.secrets.push(name);
    }
  }

  return async (): Promise<string[]> => {
    const found: string[] = [];
    const folders = [...tops];
    for (const [index, folder] of folders.entries()) {
      if (index % 64 === 63) await breathe();
      const stamp = statOf(folder.stored)?.ctimeMs;
      if (stamp === undefined) continue;
      if (stamp !== folder.stamp) read(folder, stamp);
      for (const name of folder.secrets)
        if (!isHarmless(join(folder.stored, name))) found.push(childPath(folder.path, name));
      for (const inner of folder.folders.values()) folders.push(inner);
    }
    return found;
  };
}
