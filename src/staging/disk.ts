/** Reads the workspace as it is, by exact workspace path: no link is followed and no letter case is folded. */
import { lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync, type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../protocol/format';
import type { FileContent, FileMode } from './view';
import { absolutePath, foldersAbove, locate, type Root, type Workspace } from './workspace';

const MAX_FILE_BYTES = 100 * 2 ** 20;

export function checkSize(path: string, size: number): void {
  if (size > MAX_FILE_BYTES)
    throw new Error(
      `${path} has ${Math.ceil(size / 2 ** 20)} MB, and Baton reads and stages files of up to 100 MB. Leave it out.`,
    );
}

export const hasCode = (error: unknown, ...codes: string[]): boolean => codes.includes(codeOf(error) ?? '');

export function lstatOf(absolute: string): Stats | undefined {
  try {
    return lstatSync(absolute, { throwIfNoEntry: false });
  } catch (error) {
    if (hasCode(error, 'ENOTDIR')) return undefined;
    throw error;
  }
}

const caseProbes = new WeakMap<Root, boolean>();

export function ignoresCase(root: Root): boolean {
  let ignores = caseProbes.get(root);
  if (ignores === undefined) {
    const upper = root.path.toUpperCase();
    const other = upper === root.path ? root.path.toLowerCase() : upper;
    ignores = other === root.path ? process.platform !== 'linux' : lstatOf(other)?.ino === lstatOf(root.path)?.ino;
    caseProbes.set(root, ignores);
  }
  return ignores;
}

export const foldCase = (name: string): string => name.normalize().toLowerCase();

/** The same for two paths that the disk cannot tell apart. */
export const nameOnDisk = (workspace: Workspace, path: string): string =>
  ignoresCase(locate(workspace, path).root) ? foldCase(path) : path;

/** How the disk spells an entry that it found under another letter case, or under a short name on Windows. */
export function spellingOf(absolute: string, stats: Stats): string {
  const name = basename(absolute);
  if (!stats.isSymbolicLink()) return basename(realpathSync.native(absolute));
  return readdirSync(dirname(absolute)).find((entry) => foldCase(entry) === foldCase(name)) ?? name;
}

export function statOnDisk(workspace: Workspace, path: string): Stats | undefined {
  if (foldersAbove(path).some((folder) => !lstatOf(absolutePath(workspace, folder))?.isDirectory())) return undefined;
  const absolute = absolutePath(workspace, path);
  const stats = lstatOf(absolute);
  const { root, inner } = locate(workspace, path);
  return stats && inner && ignoresCase(root) && spellingOf(absolute, stats) !== basename(absolute) ? undefined : stats;
}

/** The innermost folder above a path that exists, as an absolute path. */
export const nearestFolder = (workspace: Workspace, path: string): string =>
  foldersAbove(path)
    .filter((folder) => statOnDisk(workspace, folder)?.isDirectory())
    .map((folder) => absolutePath(workspace, folder))
    .at(-1) ?? locate(workspace, path).root.path;

/** Where a lone root lies in its git repository. Below the top, `git apply` silently skips paths that lack this. */
export function gitPrefix({ roots: [root, second] }: Workspace): string {
  if (!root || second) return '';
  let [folder, prefix] = [root.path, ''];
  for (; !lstatOf(join(folder, '.git')); folder = dirname(folder)) {
    if (folder === dirname(folder)) return '';
    prefix = `${basename(folder)}/${prefix}`;
  }
  return prefix;
}

export const modeOnDisk = (stats: Stats): FileMode =>
  stats.isSymbolicLink() ? 'link' : stats.mode & 0o100 ? 'executable' : 'file';

/** A folder reads as no file. */
export function readDisk(workspace: Workspace, path: string): FileContent | undefined {
  const stats = statOnDisk(workspace, path);
  if (!stats || stats.isDirectory()) return undefined;
  const absolute = absolutePath(workspace, path);
  if (stats.isSymbolicLink()) return { bytes: readlinkSync(absolute, 'buffer'), mode: 'link' };
  if (!stats.isFile()) throw new Error(`${path} is a pipe, socket or device, not a file. Leave it out.`);
  checkSize(path, stats.size);
  return { bytes: readFileSync(absolute), mode: modeOnDisk(stats) };
}

export async function readBuffer(workspace: Workspace, path: string): Promise<FileContent | undefined> {
  const bytes = await workspace.buffers?.read(path);
  const stats = bytes && statOnDisk(workspace, path);
  return bytes && { bytes, mode: stats?.isFile() ? modeOnDisk(stats) : 'file' };
}

/** A file as the user sees it: its unsaved document, or else the disk's. */
export const readWorkspace = async (workspace: Workspace, path: string): Promise<FileContent | undefined> =>
  (await readBuffer(workspace, path)) ?? readDisk(workspace, path);
