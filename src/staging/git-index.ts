/** Puts applied changes into git's index, and none of the user's own edits to the same files. */
import { execFile } from 'node:child_process';
import { dirname, relative, sep } from 'node:path';
import { changesOf, pathsOf, type Version } from '../protocol/review-files';
import { hasCode, lstatOf } from './disk';
import { mergeChange } from './merge';
import { GIT_MODES } from './patch';
import type { Staging } from './staging';
import { absolutePath } from './workspace';

export interface StagedInGit {
  /** The folders of the repositories whose index holds the changes. */
  repositories: string[];
  staged: string[];
  /** Outside a repository, ignored, or inseparable from changes that the index does not have. */
  skipped: string[];
}

function git(cwd: string, args: string[], input?: Uint8Array | string): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const child = execFile('git', args, { cwd, encoding: 'buffer', maxBuffer: Infinity }, (error, out, complaint) => {
      if (!error) resolve(out);
      else if (hasCode(error, 'ENOENT')) reject(new Error('Git is not installed, or not on the PATH.'));
      else reject(Object.assign(new Error(`git ${args[0]} failed: ${complaint.toString().trim()}`), { code: 'GIT' }));
    });
    child.stdin?.on('error', () => undefined).end(input);
  });
}

const gitLine = async (...args: Parameters<typeof git>): Promise<string> => (await git(...args)).toString().trimEnd();

function unlessRefused(error: unknown): undefined {
  if (!hasCode(error, 'GIT')) throw error;
}

export async function stageInGit({ workspace, blobs, journal }: Staging): Promise<StagedInGit> {
  const repositoryOf = new Map<string, string | undefined>();
  const entries = new Map<string, { repository: string; name: string; was: Version; now: Version }>();

  async function load(path: string): Promise<boolean> {
    if (entries.has(path)) return true;
    const absolute = absolutePath(workspace, path);
    let folder = dirname(absolute);
    while (!lstatOf(folder)?.isDirectory()) folder = dirname(folder);
    if (!repositoryOf.has(folder))
      repositoryOf.set(folder, await gitLine(folder, ['rev-parse', '--show-toplevel']).catch(unlessRefused));
    const repository = repositoryOf.get(folder);
    if (repository === undefined) return false;
    const name = relative(repository, absolute).replaceAll(sep, '/');
    const [bits, id, stage] = (await gitLine(repository, ['--literal-pathspecs', 'ls-files', '-s', '--', name])).split(
      /\s/,
    );
    if (id ? stage !== '0' : await git(repository, ['check-ignore', '--', `./${name}`]).catch(unlessRefused))
      return false;
    const mode = bits === GIT_MODES.link ? 'link' : bits === GIT_MODES.executable ? 'executable' : 'file';
    const was = id ? blobs.put({ bytes: await git(repository, ['cat-file', 'blob', id]), mode }) : null;
    entries.set(path, { repository, name, was, now: was });
    return true;
  }

  /** A version as git stores it, after its line-end and other filters. */
  async function filtered(path: string, version: Version): Promise<Version> {
    const [entry, content] = [entries.get(path), blobs.get(version)];
    if (!entry || !content || content.mode === 'link') return version;
    const id = await gitLine(entry.repository, ['hash-object', '-w', '--stdin', `--path=${entry.name}`], content.bytes);
    return blobs.put({ ...content, bytes: await git(entry.repository, ['cat-file', 'blob', id]) });
  }

  const fits = new Map<string, boolean>();
  for (const { files } of journal.state.review.applications) {
    for (const change of changesOf(new Map(files), (file) => [file.base, file.head])) {
      const { path, from } = change;
      const isTracked = (await Promise.all(pathsOf(change).map(load))).every(Boolean);
      const [before, after] = await Promise.all([filtered(from ?? path, change.before), filtered(path, change.after)]);
      const { versions, clean } = mergeChange(
        blobs,
        { path, from, before, after },
        (at) => entries.get(at)?.now ?? null,
      );
      fits.set(path, isTracked && clean && (fits.get(path) !== false || entries.get(path)?.now === after));
      for (const [at, now] of isTracked && clean ? versions : []) Object.assign(entries.get(at) ?? {}, { now });
    }
  }

  const updates = new Map<string, string>();
  for (const [path, { repository, name, was, now }] of entries) {
    let update = updates.get(repository) ?? '';
    if (now !== was && fits.get(path) !== false) {
      const { bytes, mode } = blobs.get(now) ?? { bytes: '' };
      const id = await gitLine(repository, ['hash-object', '-w', '--stdin'], bytes);
      update += `${mode ? GIT_MODES[mode] : 0} ${id}\t${name}\0`;
    }
    updates.set(repository, update);
  }
  for (const [repository, update] of updates) await git(repository, ['update-index', '-z', '--index-info'], update);
  const paths = (wanted: boolean): string[] => [...fits].flatMap(([path, fit]) => (fit === wanted ? [path] : []));
  return { repositories: [...updates.keys()], staged: paths(true), skipped: paths(false) };
}
