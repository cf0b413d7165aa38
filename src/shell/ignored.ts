import { readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { locate, type Workspace } from '../staging/workspace';
import { childPath, parentPath, statOf } from './files';
import { findRepository, type Repository } from './git';
import { pathInRoot, type Root } from './stack';

/** What installers fill. */
export const DEPENDENCY_FOLDERS = new Set(['node_modules', '.venv', '.pnpm-store', '.tox']);
/** Ignored even where no `.gitignore` says so. */
const ALWAYS = [...DEPENDENCY_FOLDERS, '__pycache__', '.DS_Store'].join('\n');

const readPatterns = (file?: string): string => (file && statOf(file)?.isFile() ? readFileSync(file, 'utf8') : '');

/**
 * Gives, for a path in `root`, the outermost part of it that git would ignore, if there is one. It needs no git.
 * `sourceOf` says where a workspace path is stored.
 */
export function createIgnored(
  root: Root,
  repository: Repository | undefined,
  sourceOf: (path: string) => string | undefined,
): (path: string, isFolder: boolean) => string | undefined {
  const compile = (patterns: string) => ignore({ ignorecase: process.platform !== 'linux' }).add(patterns);
  const from = (folder: string) => relative(folder, root.path).split(sep).join('/');
  // Strongest first. Each is matched against `lead` and the path in the root.
  const outer: { rules: Ignore; lead: string }[] = [];
  for (let folder = root.path; repository && folder !== repository.top && folder !== dirname(folder);) {
    folder = dirname(folder);
    outer.push({ rules: compile(readPatterns(join(folder, '.gitignore'))), lead: from(folder) });
  }
  const everywhere = [ALWAYS, ...(repository?.excludeFiles ?? []).map(readPatterns)].join('\n');
  outer.push({ rules: compile(everywhere), lead: from(repository?.top ?? root.path) });
  // A workspace that the repository around it ignores as a whole still has work to review.
  const applicable = outer.filter(({ rules, lead }) => !lead || !rules.ignores(`${lead}/`));
  applicable.push({ rules: compile(ALWAYS), lead: '' });

  const inner = new Map<string, Ignore>();
  function matches(path: string, suffix: string): boolean {
    for (let folder = path; folder !== root.prefix;) {
      folder = parentPath(folder);
      const rules = inner.get(folder) ?? compile(readPatterns(sourceOf(childPath(folder, '.gitignore'))));
      inner.set(folder, rules);
      const { ignored, unignored } = rules.test((folder ? path.slice(folder.length + 1) : path) + suffix);
      if (ignored || unignored) return ignored;
    }
    return applicable.some(({ rules, lead }) => rules.ignores(childPath(lead, pathInRoot(root, path)) + suffix));
  }

  const folders = new Map<string, string | undefined>();
  return function ignoredAs(path, isFolder): string | undefined {
    if (path === root.prefix) return undefined;
    if (isFolder && folders.has(path)) return folders.get(path);
    const found = ignoredAs(parentPath(path), true) ?? (matches(path, isFolder ? '/' : '') ? path : undefined);
    if (isFolder) folders.set(path, found);
    return found;
  };
}

const repositories = new WeakMap<object, Promise<Repository | undefined>>();

const withFolders = new WeakMap<ReadonlySet<string>, ReadonlySet<string>>();

/** These files, and the folders above them. */
export function withTheirFolders(files: Iterable<string>): Set<string> {
  const paths = new Set(files);
  for (const path of paths) paths.add(parentPath(path));
  return paths;
}

async function trackedPaths(repository: Repository | undefined): Promise<ReadonlySet<string>> {
  const files = (await repository?.tracked().catch(() => undefined)) ?? new Set();
  const paths = withFolders.get(files) ?? withTheirFolders(files);
  withFolders.set(files, paths);
  return paths;
}

/** Tells whether git would ignore a path of the workspace, by the rules that are on the disk now. */
export async function ignoredOnDisk(workspace: Workspace): Promise<(path: string) => boolean> {
  const rules = new Map<string, { ignoredAs: ReturnType<typeof createIgnored>; tracked: ReadonlySet<string> }>();
  for (const root of workspace.roots) {
    const finding = repositories.get(root) ?? findRepository(root.path);
    repositories.set(root, finding);
    const repository = await finding;
    const ignoredAs = createIgnored({ path: root.path, prefix: '' }, repository, (path) => join(root.path, path));
    rules.set(root.name, { ignoredAs, tracked: await trackedPaths(repository) });
  }
  return (path) => {
    const { root, inner } = locate(workspace, path);
    const own = rules.get(root.name);
    if (!own || own.tracked.has(inner)) return false;
    const stats = statOf(join(root.path, inner));
    // What is gone may have been either.
    const forms = stats ? [stats.isDirectory()] : [false, true];
    return forms.some((isFolder) => own.ignoredAs(inner, isFolder) !== undefined);
  };
}
