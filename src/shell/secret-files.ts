import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isSecret } from '../protocol/secrets';
import { breathe, childPath, entriesOf, statOf } from './files';
import { GIT_LOGINS } from './git';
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

const GIT_CONFIG = /(^|\/)\.git\/(modules\/.+\/)?config$/;
/** In git's data, only the way to a submodule's config is walked. */
const OTHER_GIT_DATA = /(^|\/)\.git\/((?!modules(\/|$))|.+\/(objects|refs|logs|hooks|lfs)$)/;

/** Installs and git depend on these files, so one with no login in it is left in sight. */
function isHarmless(path: string, file: string): boolean {
  const login = path.endsWith('.npmrc') ? NPM_LOGIN : GIT_CONFIG.test(path) && GIT_LOGINS;
  return login && statOf(file)?.isFile() === true && readFileSync(file, 'utf8').search(login) < 0;
}

/** Lists the workspace's secret files. After the first call, it reads only the folders that changed. */
export function secretFinder(roots: readonly Root[], skipped: string[]) {
  const unread = (stored: string, path: string): Folder => ({ stored, path, secrets: [], folders: new Map() });
  // Commands get a copy of these without the logins.
  const redacted = new Set(roots.map(({ prefix }) => childPath(prefix, '.git/config')));
  const tops = roots.map(({ path, prefix }) => unread(path, prefix));

  function read(folder: Folder, stamp: number): void {
    const known = folder.folders;
    folder.stamp = Date.now() - stamp > SETTLED_MS ? stamp : undefined;
    folder.secrets = [];
    folder.folders = new Map();
    for (const entry of skipped.includes(folder.stored) ? [] : entriesOf(folder.stored)) {
      const { name } = entry;
      const path = childPath(folder.path, name);
      if (!entry.isDirectory()) {
        if (isSecret(path) && !redacted.has(path)) folder.secrets.push(name);
      } else if (name !== 'site-packages' && !DEPENDENCY_FOLDERS.has(name) && !OTHER_GIT_DATA.test(path))
        folder.folders.set(name, known.get(name) ?? unread(join(folder.stored, name), path));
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
      for (const name of folder.secrets) {
        const path = childPath(folder.path, name);
        if (!isHarmless(path, join(folder.stored, name))) found.push(path);
      }
      for (const inner of folder.folders.values()) folders.push(inner);
    }
    return found;
  };
}
