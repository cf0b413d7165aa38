import { readdir } from 'node:fs/promises';
import { posix } from 'node:path';
import { isWithin } from '../protocol/paths';
import { absolutePath } from '../staging/workspace';
import type { Searcher } from './search/searcher';
import type { ToolContext } from './tool';

const MAX_FILES = 5000;

/** The file at `given`, or the files and links in that folder but for ignored ones. A link is taken as itself. */
export async function filesAt(searcher: Searcher, context: ToolContext, given: string) {
  const { layer } = context;
  const base = await layer.resolve(given, { keepLink: true });
  if (!base || layer.workspace.roots.some((root) => root.path === absolutePath(layer.workspace, base))) {
    throw new Error('That is the root of the workspace. Name a file or folder inside it.');
  }
  const stat = await layer.stat(base);
  if (!stat) throw new Error(`${base} does not exist. Find the right path with Glob.`);
  if (stat.mode !== 'folder') return { base, isFolder: false, paths: [base] };

  const paths = new Set<string>();
  const scope = { base, isFile: false, includes: (path: string) => isWithin(base, path) };
  await searcher.list(scope, context, (path) => paths.add(path));
  if (paths.size > MAX_FILES) throw new Error(`${base} holds ${paths.size} files, and the limit is ${MAX_FILES}.`);
  // Ripgrep lists no links. The set grows as it is walked, to take in the folders between.
  const folders = new Set([base, ...[...paths].map(posix.dirname)]);
  for (const folder of folders) {
    if (folder !== base) folders.add(posix.dirname(folder));
    const entries = await readdir(absolutePath(layer.workspace, folder), { withFileTypes: true }).catch(() => []);
    const links = entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => `${folder}/${name}`);
    for (const link of links) if (await layer.stat(link)) paths.add(link);
  }
  if (!paths.size) throw new Error(`${base} holds no files but ignored ones.`);
  return { base, isFolder: true, paths: [...paths].sort() };
}
