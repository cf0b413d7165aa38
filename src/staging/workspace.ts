import { realpathSync } from 'node:fs';
import { basename, isAbsolute, join, relative, sep } from 'node:path';

export interface Root {
  /** Unique in the workspace, and without a slash. */
  name: string;
  /** Absolute, with links resolved. */
  path: string;
}

/** The host's documents with unsaved changes. Paths are workspace paths; bytes are what saving would write. */
interface UnsavedBuffers {
  paths(): string[];
  read(path: string): Promise<Uint8Array | undefined>;
  /** Changes a document and leaves it unsaved. It throws if the document no longer holds `expected`. */
  edit(path: string, expected: Uint8Array, bytes: Uint8Array): Promise<void>;
}

/**
 * A workspace path is relative and has forward slashes. With several roots, it starts with a root's name.
 * The empty path is the workspace itself.
 */
export interface Workspace {
  readonly roots: readonly Root[];
  readonly buffers?: UnsavedBuffers;
  /** The editor's `files.encoding` for a workspace path. */
  encoding?(path: string): string | undefined;
}

export function folderWorkspace(...folders: string[]): Workspace {
  const roots: Root[] = [];
  for (const path of new Set(folders.map((folder) => realpathSync.native(folder)))) {
    const stem = basename(path) || 'root';
    let name = stem;
    for (let n = 2; roots.some((root) => root.name === name); n++) name = `${stem}-${n}`;
    roots.push({ name, path });
  }
  return { roots };
}

/** The root that holds a workspace path, and the rest of the path. */
export function locate({ roots }: Workspace, path: string): { root: Root; inner: string } {
  if (roots.length === 1 && roots[0]) return { root: roots[0], inner: path };
  const [name, ...rest] = path.split('/');
  const root = roots.find((candidate) => candidate.name === name);
  if (root) return { root, inner: rest.join('/') };
  if (!roots.length) throw new Error('No folder is open. Open a folder and try again.');
  const names = roots.map((candidate) => `${candidate.name}/`).join(', ');
  throw new Error(`"${path}" is in none of the workspace's folders. Start the path with one of: ${names}`);
}

export function absolutePath(workspace: Workspace, path: string): string {
  const { root, inner } = locate(workspace, path);
  return join(root.path, inner);
}

/** Whether an absolute path is this folder or lies in it. It follows no links. */
export function contains(folder: string, path: string): boolean {
  const rest = relative(folder, path);
  return rest !== '..' && !rest.startsWith(`..${sep}`) && !isAbsolute(rest);
}

/** The workspace path of an absolute one, if it is inside. It follows no links; `View.resolve` does. */
export function workspacePath({ roots }: Workspace, absolute: string): string | undefined {
  // The innermost root wins, so that a file has one name even where roots nest.
  const root = roots.toSorted((a, b) => b.path.length - a.path.length).find(({ path }) => contains(path, absolute));
  if (!root) return undefined;
  const parts = relative(root.path, absolute).split(sep).filter(Boolean);
  return (roots.length > 1 ? [root.name, ...parts] : parts).join('/');
}

/** The folders above a workspace path, outermost first. */
export function foldersAbove(path: string): string[] {
  const folders: string[] = [];
  for (let end = -1; (end = path.indexOf('/', end + 1)) >= 0;) folders.push(path.slice(0, end));
  return folders;
}
