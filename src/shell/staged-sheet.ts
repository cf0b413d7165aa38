import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { FileContent } from '../staging/view';
import { foldersAbove } from '../staging/workspace';
import { breathe, parentPath, removeTree } from './files';
import { createStack, type Root, type Sheet } from './stack';

export type Overlay = ReadonlyMap<string, FileContent | null>;

export const sameContent = (a?: FileContent | null, b?: FileContent | null): boolean =>
  a && b ? a.mode === b.mode && (a.bytes === b.bytes || Buffer.compare(a.bytes, b.bytes) === 0) : !a && !b;

/** Reuses the list while it is the same, as a backend may have prepared something for it. */
const stable = (last: readonly string[], next: string[]): readonly string[] =>
  last.length === next.length && last.every((path, index) => path === next[index]) ? last : next;

/**
 * Keeps a view's staged files in `folder`. A file that is the same as last time keeps its time, so builds stay
 * incremental. `deleted` goes right over the disk, and `staged` over the side layers.
 */
export function stagedSheets(roots: readonly Root[], folder: string) {
  const written = new Map<string, FileContent>();
  let removed: readonly string[] = [];
  let emptied: readonly string[] = [];

  return async (overlay: Overlay): Promise<{ deleted: Sheet; staged: Sheet }> => {
    for (const [path, content] of written) {
      if (sameContent(content, overlay.get(path))) continue;
      written.delete(path);
      let top = path;
      while (parentPath(top) && readdirSync(join(folder, parentPath(top))).length === 1) top = parentPath(top);
      await removeTree(join(folder, top));
    }
    for (const [path, content] of overlay) {
      if (!content || written.has(path)) continue;
      await breathe();
      if (foldersAbove(path).some((above) => overlay.get(above))) throw new Error(`${path} is staged inside a file.`);
      const file = join(folder, path);
      mkdirSync(dirname(file), { recursive: true });
      if (content.mode === 'link') symlinkSync(Buffer.from(content.bytes), file);
      else writeFileSync(file, content.bytes, { mode: content.mode === 'executable' ? 0o755 : 0o644, flag: 'wx' });
      written.set(path, content);
    }
    const deletions = [...overlay].flatMap(([path, content]) => (content ? [] : path));
    emptied = stable(emptied, emptiedFolders(roots, deletions));
    const gone = new Set(emptied);
    removed = stable(
      removed,
      deletions.filter((path) => !gone.has(parentPath(path))),
    );
    return { deleted: { removed: emptied }, staged: { folder, removed } };
  };
}

/** Only files are staged, so a folder goes with its last file, as in git. */
function emptiedFolders(roots: readonly Root[], deletions: string[]): string[] {
  const disk = createStack(roots, []);
  const gone = new Set(deletions);
  const folders = [...new Set(deletions.flatMap(foldersAbove))].sort((a, b) => b.length - a.length);
  return folders.filter((folder) => {
    if (roots.some(({ prefix }) => prefix === folder) || disk.find(folder)?.kind !== 'folder') return false;
    return [...disk.list(folder).values()].every(({ path }) => gone.has(path)) && gone.add(folder);
  });
}
