/** What a command sees: the workspace's folders, with sheets laid over them. */
import type { Dirent } from 'node:fs';
import { join } from 'node:path';
import { childPath, entriesOf, parentPath } from './files';

export interface Root {
  /** Its real path on disk. */
  path: string;
  /** What its workspace paths start with. Empty when it is the only root. */
  prefix: string;
}

/** First takes the paths in `removed` away from all below it, then adds the files in `folder`, by workspace path. */
export interface Sheet {
  folder?: string;
  removed: readonly string[];
}

export interface Entry {
  path: string;
  kind: 'file' | 'link' | 'folder';
  /** Where the topmost version is stored. */
  source: string;
  /** The sheet that holds that version. Without one, it is the user's own. */
  sheet?: Sheet;
  /** For a folder: which levels add to it, the disk being the first. */
  levels: boolean[];
}

export interface Stack {
  readonly roots: readonly Root[];
  /** Bottom first. */
  readonly sheets: readonly Sheet[];
  find(path: string): Entry | undefined;
  /** The entries of a folder, by name. */
  list(path: string): ReadonlyMap<string, Entry>;
}

export const rootOf = (roots: readonly Root[], path: string): Root | undefined =>
  roots.find(({ prefix }) => !prefix || path === prefix || path.startsWith(`${prefix}/`));

export const pathInRoot = ({ prefix }: Root, path: string): string => (prefix ? path.slice(prefix.length + 1) : path);

export const kindOf = (entry: Pick<Dirent, 'isDirectory' | 'isSymbolicLink' | 'isFile'>): Entry['kind'] | undefined =>
  entry.isDirectory() ? 'folder' : entry.isSymbolicLink() ? 'link' : entry.isFile() ? 'file' : undefined;

/** Each folder is read once, when it is first asked for. */
export function createStack(roots: readonly Root[], sheets: readonly Sheet[]): Stack {
  const removals = sheets.map(({ removed }) => new Set(removed));
  const listings = new Map<string, Map<string, Entry>>();

  function find(path: string): Entry | undefined {
    const root = roots.find(({ prefix }) => prefix === path);
    if (root) return { path, kind: 'folder', source: root.path, levels: [true, ...sheets.map(() => true)] };
    return path ? list(parentPath(path)).get(path.slice(path.lastIndexOf('/') + 1)) : undefined;
  }

  function list(path: string): Map<string, Entry> {
    let entries = listings.get(path);
    if (entries) return entries;
    entries = new Map();
    listings.set(path, entries);
    const root = rootOf(roots, path);
    const folder = find(path);
    if (!root || folder?.kind !== 'folder') return entries;

    for (let level = 0; level <= sheets.length; level++) {
      const [sheet, removed] = [sheets[level - 1], removals[level - 1]];
      if (removed?.size) for (const [name, entry] of entries) if (removed.has(entry.path)) entries.delete(name);
      const stored = sheet ? sheet.folder && join(sheet.folder, path) : join(root.path, pathInRoot(root, path));
      if (!stored || !folder.levels[level]) continue;
      for (const found of entriesOf(stored)) {
        const kind = kindOf(found);
        if (!kind) continue;
        const below = entries.get(found.name);
        const levels = kind === 'folder' && below?.kind === 'folder' ? below.levels : [];
        if (kind === 'folder') levels[level] = true;
        const source = join(stored, found.name);
        entries.set(found.name, { path: childPath(path, found.name), kind, source, sheet, levels });
      }
    }
    return entries;
  }

  return { roots, sheets, find, list };
}
