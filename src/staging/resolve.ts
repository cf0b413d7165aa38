import { readlinkSync } from 'node:fs';
import { basename, isAbsolute, join, parse, posix, resolve, sep } from 'node:path';
import { foldCase, ignoresCase, lstatOf, spellingOf } from './disk';
import { absolutePath, foldersAbove, locate, workspacePath, type Workspace } from './workspace';

const MAX_LINKS = 40;
const MAX_NAME_BYTES = 255;
const UNFIT_ON_WINDOWS = /[<>:"|?*\\]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

/** What a view lays over the disk. */
export interface StagedPaths {
  paths(): Iterable<string>;
  /** The target of a staged link, null for anything else that is staged, and undefined where the disk decides. */
  link(path: string): string | null | undefined;
}

export function resolvePath(workspace: Workspace, staged: StagedPaths, given: string, keepLink = false): string {
  if (given.includes('\0')) throw new Error('A path cannot hold a NUL character.');
  const tidy = posix.normalize(given.replaceAll(sep, '/'));
  if (tidy === '.' || tidy === './') return '';
  const outside = (how: string): Error => {
    const roots = workspace.roots.map((root) => root.path).join(', ');
    return new Error(`${given} ${how} the workspace (${roots}). Use a path inside it.`);
  };
  const start = resolve(isAbsolute(given) ? given : absolutePath(workspace, tidy));
  // Merely looking at a network path makes Windows sign in to its host.
  if (start.startsWith('\\\\') && workspacePath(workspace, start) === undefined) throw outside('is outside');

  let [current, rest] = split(workspace, start);
  let links = 0;
  for (let name = rest.shift(); name !== undefined; name = rest.shift()) {
    const next = join(current, spell(workspace, staged, current, name));
    const target = keepLink && !rest.length ? null : linkAt(workspace, staged, next);
    if (target === null) current = next;
    else if (++links > MAX_LINKS) throw new Error(`${given} is a loop of links. Use the path of a real file.`);
    else [current, rest] = split(workspace, resolve(current, target, ...rest));
  }
  const path = workspacePath(workspace, current);
  if (path !== undefined) return path;
  throw outside(workspacePath(workspace, start) === undefined ? 'is outside' : 'is a link that leads outside');
}

/** A folder that holds no link to resolve, and the names below it. */
function split(workspace: Workspace, absolute: string): [string, string[]] {
  const root = workspace.roots.find(({ path }) => absolute.startsWith(path + sep))?.path ?? parse(absolute).root;
  return [root, absolute.slice(root.length).split(sep).filter(Boolean)];
}

function linkAt(workspace: Workspace, staged: StagedPaths, absolute: string): string | null {
  const path = workspacePath(workspace, absolute);
  const target = path ? staged.link(path) : undefined;
  if (target !== undefined) return target;
  if (path && foldersAbove(path).some((folder) => staged.link(folder) !== undefined)) return null;
  return lstatOf(absolute)?.isSymbolicLink() ? readlinkSync(absolute) : null;
}

/** Where the disk ignores letter case, a file must still have one workspace path. */
function spell(workspace: Workspace, staged: StagedPaths, folder: string, name: string): string {
  if (Buffer.byteLength(name) > MAX_NAME_BYTES)
    throw new Error(`A file's name can have up to ${MAX_NAME_BYTES} bytes. Use a shorter one.`);
  const absolute = join(folder, name);
  const path = workspacePath(workspace, absolute);
  if (!path) return name;
  const { root, inner } = locate(workspace, path);
  if (!inner || !ignoresCase(root)) return name;
  const wanted = `${foldCase(path)}/`;
  for (const other of staged.paths())
    if (`${foldCase(other)}/`.startsWith(wanted)) return other.split('/')[foldersAbove(path).length] ?? name;
  const stats = lstatOf(absolute);
  return stats ? spellingOf(absolute, stats) : basename(absolute);
}

/** Throws unless a change to this workspace path could be staged and applied. */
export function checkStageable(workspace: Workspace, path: string): void {
  const names = locate(workspace, path).inner.split('/');
  if (names.some((name) => name === '' || name === '.' || name === '..'))
    throw new Error(`"${path}" is not the path of a file in the workspace.`);
  if (names.some((name) => foldCase(name) === '.git'))
    throw new Error(`${path} is git's own data, which Baton never changes. Change the working files instead.`);
  if (process.platform === 'win32' && names.some((name) => UNFIT_ON_WINDOWS.test(name)))
    throw new Error(`Windows does not allow the name ${path}. Choose another.`);
}
