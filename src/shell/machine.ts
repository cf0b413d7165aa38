/** What is found out once, at a run's first command. */
import { mkdir, mkdtemp, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { absolutePath, workspacePath, contains } from '../staging/workspace';
import type { Backend, Places } from './backend';
import { entriesOf, removeTree } from './files';
import { findRepository, type Repository } from './git';
import { probe } from './probe';
import { secretFinder } from './secret-files';
import type { ShellOptions } from './shell';
import type { Root, Sheet } from './stack';

export interface Machine {
  /** The outermost roots. A root inside another is part of it, to a command. */
  roots: Root[];
  /** From a workspace path to the same file's path by those roots, and back. */
  inward: (path: string) => string;
  outward: (path: string) => string;
  backend: Backend;
  places: Places;
  runFolder: string;
  repositories: (Repository | undefined)[];
  secrets(): Promise<string[]>;
  /** The sheet that takes these paths away. */
  without(paths: string[]): Sheet;
  dispose(): Promise<void>;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export async function startMachine({ workspace, ...options }: ShellOptions): Promise<Machine> {
  const outermost = {
    roots: workspace.roots.filter(
      (root) => !workspace.roots.some((other) => other.path !== root.path && contains(other.path, root.path)),
    ),
  };
  const nested = outermost.roots.length < workspace.roots.length;
  const roots = outermost.roots.map(({ name, path }) => ({ path, prefix: outermost.roots.length > 1 ? name : '' }));

  await mkdir(join(options.folder, 'shell', 'caches'), { recursive: true, mode: 0o700 });
  const runFolder = await realpath(options.folder);
  const folder = join(runFolder, 'shell');
  const scratch = await mkdtemp(join(folder, `scratch-${process.pid}-`));
  let cleaning = Promise.resolve();
  const places: Places = {
    home: await realpath(options.home).catch(() => runFolder),
    folder,
    caches: join(folder, 'caches'),
    makeScratch: (name) => mkdtemp(join(scratch, `${name}-`)),
    later: (cleanUp) => (cleaning = cleaning.then(cleanUp).catch(() => {})),
  };
  for (const { name } of entriesOf(folder)) {
    const owner = /^scratch-(\d+)-/.exec(name)?.[1];
    if (owner && !isRunning(Number(owner))) void places.later(() => removeTree(join(folder, name)));
  }

  const [backend, repositories] = await Promise.all([
    probe(roots, places, options.backend),
    Promise.all(roots.map(({ path }) => findRepository(path))),
  ]);
  let lastWithout: Sheet = { removed: [] };
  return {
    roots,
    inward: (path) => (nested && workspacePath(outermost, absolutePath(workspace, path))) || path,
    outward: (path) => (nested && workspacePath(workspace, absolutePath(outermost, path))) || path,
    backend,
    places,
    runFolder,
    repositories,
    secrets: secretFinder(roots, [places.home, folder]),
    // The backend prepares each list of removals once.
    without: (paths) =>
      paths.join('\0') === lastWithout.removed.join('\0') ? lastWithout : (lastWithout = { removed: paths }),
    dispose: () => places.later(() => removeTree(scratch)),
  };
}
