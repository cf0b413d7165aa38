import type { ReviewState } from '../protocol/review';
import { nameOnDisk } from './disk';
import { foldersAbove, type Workspace } from './workspace';

/**
 * Gives the proposed files that leave no room for a file at a path: one where it needs a folder, those in a folder of
 * its name, or one that the disk cannot tell from it.
 */
export function obstaclesIn(workspace: Workspace, { files }: ReviewState): (path: string) => string[] {
  const [at, below] = [new Map<string, string>(), new Map<string, string[]>()];
  for (const [path, { head }] of files) {
    if (head === null) continue;
    const name = nameOnDisk(workspace, path);
    at.set(name, path);
    for (const folder of foldersAbove(name)) {
      const inside = below.get(folder) ?? [];
      below.set(folder, inside);
      inside.push(path);
    }
  }
  return (path) => {
    const name = nameOnDisk(workspace, path);
    const above = [...foldersAbove(name), name].flatMap((other) => at.get(other) ?? []);
    return [...above, ...(below.get(name) ?? [])].filter((other) => other !== path);
  };
}
