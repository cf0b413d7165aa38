import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { breathe, childPath, entriesOf, statOf } from './files';
import { DEPENDENCY_FOLDERS } from './ignored';
import type { Root } from './stack';

interface Folder {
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
  const trees = roots.map((root) => ({ root, tree: { secrets: [], folders: new Map() } }));

  async function visit(folder: Folder, stored: string, path: string, found: string[]): Promise<void> {
    await breathe();
    const stamp = statOf(stored)?.ctimeMs;
    if (stamp === undefined || skipped.includes(stored)) return;
    if (stamp !== folder.stamp) {
      const known = folder.folders;
      folder.stamp = Date.now() - stamp > SETTLED_MS ? stamp : undefined;
      folder.secrets = [];
      folder.folders = new Map();
      for (const entry of entriesOf(stored)) {
        const { name } = entry;
        if (name === '.git' || name === 'site-packages' || DEPENDENCY_FOLDERS.has(name)) continue;
        if (entry.isDirectory()) folder.folders.set(name, known.get(name) ?? { secrets: [], folders: new Map() });
        else if (isSecret(childPath(path, name))) folder.secrets.push(name);
      }
    }
    for (const name of folder.secrets) if (!isHarmless(join(stored, name))) found.push(childPath(path, name));
    for (const [name, inner] of folder.folders) await visit(inner, join(stored, name), childPath(path, name), found);
  }

  return async (): Promise<string[]> => {
    const found: string[] = [];
    for (const { root, tree } of trees) await visit(tree, root.path, root.prefix, found);
    return found;
  };
}
