import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { openJournal } from '../../src/run/journal';
import { createReview } from '../../src/staging/review';
import { createStaging } from '../../src/staging/staging';
import { folderWorkspace } from '../../src/staging/workspace';
import { scratchFolder, writeFiles, type Files } from './files';

export const numbered = (count: number, changes: Record<number, string> = {}) =>
  Array.from({ length: count }, (_, index) => `${changes[index + 1] ?? `line ${index + 1}`}\n`).join('');

/** A real folder and journal, with attempts that the test plays by hand. */
export function stage(files: Files = {}, buffers?: Map<string, string>) {
  const folder = scratchFolder('staging');
  const root = join(folder, 'project');
  const save = (path: string, content: string | Uint8Array) => writeFiles(root, { [path]: content });
  writeFiles(root, files);
  const workspace = {
    ...folderWorkspace(root),
    buffers: buffers && {
      paths: () => [...buffers.keys()],
      read: async (path) => (buffers.has(path) ? Buffer.from(buffers.get(path)) : undefined),
      edit: async (path, _expected, bytes) => void buffers.set(path, Buffer.from(bytes).toString()),
    },
  };
  const disk = (path: string) => readFileSync(join(root, path), 'utf8');

  function reopen() {
    const journal = openJournal(join(folder, 'run'), 'run');
    const staging = createStaging(workspace, journal);
    let calls = 0;

    async function attempt(subTask: string, options?: { from?: string; id?: string }) {
      const origin = { subTask, attempt: options?.id ?? subTask, agent: 'coder' };
      const layer = await journal.hold(() => staging.layer(origin, options));
      const call = <T>(work: () => Promise<T>) =>
        journal.hold(async () => {
          const value = await work();
          const result = { content: '' };
          journal.emit({ ...origin, kind: 'toolEnded', call: `call-${++calls}`, result, staged: layer.takeDelta() });
          return value;
        });
      return {
        layer,
        origin,
        read: (path: string) => call(() => textIn(layer, path)),
        write: (path: string, content: string | Uint8Array, mode?) =>
          call(() => layer.write(path, Buffer.from(content), mode)),
        remove: (path: string) => call(() => layer.remove(path)),
        move: (from: string, to: string) => call(() => layer.move(from, to)),
        merge: (final = true) => journal.hold(() => staging.merge(origin, { final })),
      };
    }

    /** One sub-task that writes these files, or deletes those that are null, and merges. */
    async function propose(subTask: string, changes: Record<string, string | Uint8Array | null>) {
      const worker = await attempt(subTask);
      for (const [path, content] of Object.entries(changes))
        await (content === null ? worker.remove(path) : worker.write(path, content));
      await worker.merge();
    }

    const review = createReview(staging);
    /** Decides on some of a file's hunks, by their place in it, or on all. */
    const decide = (path: string, decision, ...places: number[]) => {
      const hunks = review
        .files()
        .get(path)
        .hunks.filter((_, place) => !places.length || places.includes(place));
      return review.decide([[path, hunks.map(({ key }) => key)]], decision);
    };
    const proposed = (path: string) => textIn(staging.proposal, path);
    return {
      folder,
      root,
      save,
      disk,
      journal,
      state: journal.state.review,
      staging,
      review,
      decide,
      attempt,
      propose,
      proposed,
      reopen,
    };
  }
  return reopen();
}

export async function textIn(view, path: string) {
  const content = await view.read(path);
  return content && Buffer.from(content.bytes).toString();
}

/** Everything in a folder but git's data: names, permissions, link targets and bytes. */
export function snapshot(root: string, folder = ''): Record<string, string> {
  const names = readdirSync(join(root, folder)).filter((name) => name !== '.git');
  const entries = names.flatMap((name): [string, string][] => {
    const [path, absolute] = [join(folder, name), join(root, folder, name)];
    const stats = lstatSync(absolute);
    if (stats.isDirectory()) return [[path, 'folder'], ...Object.entries(snapshot(root, path))];
    if (stats.isSymbolicLink()) return [[path, `-> ${readlinkSync(absolute)}`]];
    return [[path, `${(stats.mode & 0o777).toString(8)} ${readFileSync(absolute, 'latin1')}`]];
  });
  return Object.fromEntries(entries);
}
