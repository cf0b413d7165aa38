/** What commands need of the user's repository. Git itself is only ever asked to read it. */
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { copyFile, cp, mkdir, readFile, realpath, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { SECRET_FILES, SECRET_TEMPLATES } from '../protocol/secrets';
import { hostEnvironment } from './environment';
import { statOf } from './files';
import { execute } from './process';
import { pathInRoot, rootOf, type Root } from './stack';

export interface Repository {
  /** The top of the working tree, which is the root or a folder above it. */
  top: string;
  /** The folder of `HEAD` and the index, and the one of the objects and refs. They differ in a linked worktree. */
  own: string;
  common: string;
  /** The files of patterns that hold for the whole tree, weakest first. */
  excludeFiles: string[];
  /** By path in the root. */
  tracked(): Promise<ReadonlySet<string>>;
  /**
   * Writes to `folder` those of git's files that would give away a secret, and lists the originals by name: the config
   * without its logins, an index in which the `hidden` files do not look deleted, as a diff would print them, and an
   * `info` folder by which no patch shows a secret file's lines.
   */
  writeRedacted(folder: string, hidden: readonly string[]): Promise<Map<string, string>>;
}

export const GIT_LOGINS = /(?<=:\/\/)(?<!ssh:\/\/)[^\s/@]+@|^\s*extraheader\s*=.*$/gim;

const attribute = (setting: string) => (glob: string) =>
  `**/${glob.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`)} ${setting}\n`;
/** Git takes these files for binary, so a log or a diff names them and prints none of their lines, in any commit. */
const NO_SECRET_PATCHES = [...SECRET_FILES.map(attribute('-diff')), ...SECRET_TEMPLATES.map(attribute('!diff'))].join(
  '',
);

/** Attributes here outrank the project's own, such as a driver that decrypts files for a diff. */
function writeInfo(original: string, copy: string): void {
  mkdirSync(copy, { recursive: true });
  for (const name of ['exclude', 'sparse-checkout', 'grafts'])
    if (existsSync(join(original, name))) copyFileSync(join(original, name), join(copy, name));
  const own = existsSync(join(original, 'attributes')) ? readFileSync(join(original, 'attributes'), 'utf8') : '';
  writeFileSync(join(copy, 'attributes'), `${own}\n${NO_SECRET_PATCHES}`);
}

export async function findRepository(root: string): Promise<Repository | undefined> {
  const git = async (args: string[], env?: NodeJS.ProcessEnv) => {
    const options = { cwd: root, env: { ...hostEnvironment(), ...env }, maxBuffer: Infinity, windowsHide: true };
    const plain = ['-c', 'core.fsmonitor=false', '-c', 'core.splitIndex=false', '-c', 'core.hooksPath=/dev/null'];
    return (await execute('git', [...plain, ...args], options)).stdout;
  };
  const [found, userExcludes] = await Promise.all([
    git(['rev-parse', '--show-toplevel', '--git-dir', '--git-common-dir']).catch(() => ''),
    git(['config', '--path', 'core.excludesFile']).catch(() => ''),
  ]);
  const folders = found.split('\n').filter(Boolean);
  const [top, own, common] = await Promise.all(folders.map((path) => realpath(resolve(root, path))));
  if (!top || !own || !common) return undefined;

  const index = join(own, 'index');
  let listed: { stamp?: number; files: Promise<Set<string>> } | undefined;
  function tracked(): Promise<Set<string>> {
    const stamp = statOf(index)?.ctimeMs;
    if (!listed || listed.stamp !== stamp) {
      listed = { stamp, files: git(['ls-files', '-z']).then((names) => new Set(names.split('\0').filter(Boolean))) };
    }
    return listed.files;
  }

  const xdg = process.env.XDG_CONFIG_HOME ?? join(process.env.HOME ?? '', '.config');
  return {
    top,
    own,
    common,
    excludeFiles: [userExcludes.trim() || join(xdg, 'git', 'ignore'), join(common, 'info', 'exclude')],
    tracked,
    async writeRedacted(folder, hidden) {
      const originals = new Map([['info', join(common, 'info')]]);
      writeInfo(join(common, 'info'), join(folder, 'info'));
      const config = readFileSync(join(common, 'config'), 'utf8');
      if (config.search(GIT_LOGINS) >= 0) {
        await writeFile(join(folder, 'config'), config.replace(GIT_LOGINS, ''));
        originals.set('config', join(common, 'config'));
      }
      const files = hidden.length ? await tracked() : new Set();
      const missing = hidden.filter((path) => files.has(path));
      if (missing.length) {
        await cp(index, join(folder, 'index'), { preserveTimestamps: true });
        await git(['update-index', '--skip-worktree', '--', ...missing], { GIT_INDEX_FILE: join(folder, 'index') });
        originals.set('index', index);
      }
      return originals;
    },
  };
}

export const hiddenIn = (root: Root, hidden: readonly string[]): string[] =>
  hidden.filter((path) => rootOf([root], path)).map((path) => pathInRoot(root, path));

/** Makes `folder` a repository of its own, which starts from the user's refs and only borrows the objects. */
export async function writePrivateGit(
  repository: Repository,
  folder: string,
  objects: string,
  hidden: string[],
): Promise<void> {
  const { own, common } = repository;
  await mkdir(join(folder, 'objects', 'info'), { recursive: true });
  await mkdir(join(folder, 'refs'));
  await writeFile(join(folder, 'objects', 'info', 'alternates'), `${objects}\n`);
  await copyFile(join(common, 'config'), join(folder, 'config'));
  const copies = [
    ...['HEAD', 'index'].map((name) => [own, name] as const),
    ...['refs', 'packed-refs', 'reftable', 'shallow'].map((name) => [common, name] as const),
  ];
  for (const [from, name] of copies.filter((path) => existsSync(join(...path)))) {
    await cp(join(from, name), join(folder, name), { recursive: true, dereference: true, preserveTimestamps: true });
  }
  await repository.writeRedacted(folder, hidden);
  // A submodule's config names the real working tree.
  const config = await readFile(join(folder, 'config'), 'utf8');
  await writeFile(join(folder, 'config'), config.replace(/^\s*(worktree|bare)\s*=.*$/gim, ''));
}

/** Whether a command, whose writes to `.git` are in `folder`, left work in a stash. */
export async function leftStash({ common }: Repository, folder: string): Promise<boolean> {
  const stashIn = async (git: string) => {
    const ref = join(git, 'refs', 'stash');
    return statOf(ref)?.isFile() ? (await readFile(ref, 'utf8')).trim() : undefined;
  };
  const left = await stashIn(folder);
  if (!left || left === (await stashIn(common))) return false;
  const packed = await readFile(join(common, 'packed-refs'), 'utf8').catch(() => '');
  return !packed.includes(`${left} refs/stash`);
}
