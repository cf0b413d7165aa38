/** Sorts what a command changed into edits to stage, and ignored output to keep aside. */
import { readFileSync, readlinkSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { FileContent } from '../staging/view';
import type { Delta, Job } from './backend';
import { breathe, childPath, statOf } from './files';
import { createIgnored, DEPENDENCY_FOLDERS, withTheirFolders } from './ignored';
import type { OutputKind } from './side-layers';
import { createStack, pathInRoot, rootOf, type Entry, type Root, type Stack } from './stack';
import { sameContent, type Overlay } from './staged-sheet';

const MAX_FILES = 10_000;
const MAX_MB = 256;

export interface Change {
  path: string;
  /** What the command found, and what it left. */
  before?: FileContent;
  after?: FileContent;
}

export interface Sorted {
  changes: Change[];
  /** Changes that cannot be staged, and why. */
  refused: Map<string, string>;
  output: Record<OutputKind, Delta>;
}

export const CHANGED_MEANWHILE = 'the user changed it while the command ran. Run the command again';
const INSTALLED = new Set([...DEPENDENCY_FOLDERS, 'venv', 'vendor', 'Pods', '.yarn']);

function contentOf({ source, kind }: Entry): FileContent {
  if (kind === 'link') return { bytes: readlinkSync(source, 'buffer'), mode: 'link' };
  return { bytes: readFileSync(source), mode: (statOf(source)?.mode ?? 0) & 0o100 ? 'executable' : 'file' };
}

/** `staged` is the view's overlay, and `startedAt` the time when the stack was last true. */
export async function sortChanges(job: Job, delta: Delta, staged: Overlay, startedAt: number): Promise<Sorted> {
  const before = job.stack;
  const written = createStack([{ path: delta.folder, prefix: '' }], []);
  const none = (): Delta => ({ folder: delta.folder, written: [], removed: [] });
  const sorted: Sorted = { changes: [], refused: new Map(), output: { installed: none(), built: none() } };
  const edits = new Map<string, { old?: Entry; now?: Entry }>();
  const hidden = new Set(job.hidden);

  async function sortRoot(root: Root, index: number): Promise<void> {
    const [removed, added] = [delta.removed, delta.written].map((paths) =>
      paths.filter((path) => rootOf([root], path)),
    );
    if (!removed?.length && !added?.length) return;
    const repository = job.repositories[index];
    const ignoredAs = createIgnored(root, repository, (path) => (written.find(path) ?? before.find(path))?.source);
    let kept: Set<string> | undefined;
    /** Whatever a pattern says, a file that is tracked or staged is reviewed. */
    async function holdsReviewed(path: string): Promise<boolean> {
      if (!kept) {
        const tracked = [...((await repository?.tracked()) ?? [])].map((inner) => childPath(root.prefix, inner));
        kept = withTheirFolders([...tracked, ...staged.keys()]);
      }
      return kept.has(path);
    }

    async function sort(stack: Stack, entry: Entry | undefined, side: 'removed' | 'written'): Promise<void> {
      if (!entry || posix.basename(entry.path).toLowerCase() === '.git') return;
      await breathe();
      const { path, kind } = entry;
      const ignored = ignoredAs(path, kind === 'folder');
      if (ignored !== undefined && !(await holdsReviewed(path))) {
        sorted.output[INSTALLED.has(posix.basename(ignored)) ? 'installed' : 'built'][side].push(path);
      } else if (kind !== 'folder') {
        edits.set(path, { ...edits.get(path), ...(side === 'removed' ? { old: entry } : { now: entry }) });
      } else {
        const children = stack.list(path);
        // A view holds only files, so an empty folder lasts as output.
        if (!children.size) sorted.output.built[side].push(path);
        for (const child of children.values()) await sort(stack, child, side);
      }
    }
    for (const path of removed ?? []) await sort(before, before.find(path), 'removed');
    for (const path of added ?? []) await sort(written, written.find(path), 'written');
  }
  for (const [index, root] of before.roots.entries()) await sortRoot(root, index);

  let bytes = 0;
  for (const [path, { now, old = before.find(path) }] of edits) {
    await breathe();
    const root = rootOf(before.roots, path);
    const onDisk = root && !staged.has(path) ? statOf(join(root.path, pathInRoot(root, path))) : undefined;
    const size = (now && statOf(now.source)?.size) ?? 0;
    if (bytes + size > MAX_MB * 2 ** 20 || sorted.changes.length >= MAX_FILES) throw tooMuch([...edits.keys()]);
    // A side layer's file is no part of the view.
    const inView = old && old.kind !== 'folder' && (!old.sheet || staged.has(path));
    const change = {
      path,
      before: inView ? (staged.get(path) ?? contentOf(old)) : undefined,
      after: now && contentOf(now),
    };
    // Windows has no bit that says executable.
    if (process.platform === 'win32' && change.before?.mode === 'executable' && change.after?.mode === 'file')
      change.after.mode = 'executable';
    if (old?.sheet && !inView && !now) sorted.output.built.removed.push(path);
    if (sameContent(change.before, change.after)) continue;
    if (hidden.has(path)) sorted.refused.set(path, 'it is a secret file, which the command could not see');
    else if (onDisk && onDisk.ctimeMs > startedAt) sorted.refused.set(path, CHANGED_MEANWHILE);
    else {
      bytes += size;
      sorted.changes.push(change);
    }
  }
  return sorted;
}

const tooMuch = (paths: string[]): Error =>
  new Error(
    `it changed more than ${MAX_FILES} files or ${MAX_MB} MB that git does not ignore, such as ${paths.at(-1)}. ` +
      'Add generated output to .gitignore, or change fewer files at a time',
  );
