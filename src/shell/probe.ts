import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { headline, messageOf } from '../protocol/format';
import { contains } from '../staging/workspace';
import type { Backend, Places } from './backend';
import { bubblewrapStarts, mountedFolders, startFailure } from './bubblewrap';
import { copyBackend } from './copy';
import { entriesOf, statOf } from './files';
import { overlayBackend } from './overlay';
import { execute } from './process';
import { confineWithSeatbelt } from './seatbelt';
import { createStack, type Root } from './stack';

/** Leaves out the backends that come before it. */
export type BackendChoice = 'overlay' | 'copy' | 'unconfined';

/** Why the program failed, if it did. */
async function failureOf([file = '', ...args]: string[]): Promise<string | undefined> {
  try {
    await execute(file, args, { timeout: 30_000 });
    return undefined;
  } catch (error) {
    const said = error instanceof Error && 'stderr' in error ? String(error.stderr) : '';
    return messageOf(error).endsWith('ENOENT') ? `${file} is not installed` : headline(said || messageOf(error), 200);
  }
}

/** Finds the best backend that works here, by trying it on this workspace. */
export async function probe(roots: Root[], places: Places, choice: BackendChoice = 'overlay'): Promise<Backend> {
  if (choice === 'unconfined') return copyBackend(undefined, places);
  if (process.platform === 'darwin') {
    const failure = await failureOf([...confineWithSeatbelt({ writable: [], unreadable: [], network: false }), 'true']);
    return copyBackend(failure ? undefined : { name: 'sandbox-exec' }, places, failure);
  }
  if (process.platform !== 'linux') return copyBackend(undefined, places, 'Baton has no sandbox for this system');

  let failure: string | undefined;
  for (const start of bubblewrapStarts()) {
    failure = await failureOf([
      ...start,
      '--unshare-net',
      '--ro-bind',
      '/',
      '/',
      '--dev',
      '/dev',
      '--proc',
      '/proc',
      'true',
    ]);
    if (failure) continue;
    if (choice === 'copy') return copyBackend({ name: 'bubblewrap', start }, places);
    const overlay = overlayBackend(start, places);
    const cause = obstacle(roots, places, start) ?? (await tryOverlay(overlay, roots, places).catch(messageOf));
    return cause ? copyBackend({ name: 'bubblewrap', start }, places, cause) : overlay;
  }
  return copyBackend(undefined, places, failure?.replace(/^bwrap is/, 'bubblewrap is'));
}

/** What would let an overlay mount, and then go wrong. */
function obstacle(roots: Root[], places: Places, start: string[]): string | undefined {
  const mounted = mountedFolders();
  const mapsAllUsers = process.getuid?.() === 0 && !start.includes('--unshare-user');
  for (const { path } of roots) {
    if (contains(path, places.folder)) return "Baton's own folder is inside the workspace";
    const inner = mounted.find((folder) => folder !== path && contains(path, folder));
    if (inner) return `${inner} is a mount of its own, which an overlay would not show`;
    const foreign = entriesOf(path).find(({ name }) => {
      const stats = statOf(join(path, name));
      return stats && !mapsAllUsers && (stats.uid !== process.getuid?.() || stats.gid !== process.getgid?.());
    });
    if (foreign) return `${foreign.name} belongs to another user or group, so an overlay could not change it`;
  }
  return undefined;
}

async function tryOverlay(overlay: Backend, roots: Root[], places: Places): Promise<string | undefined> {
  const [scratch, temp] = await Promise.all([places.makeScratch('probe'), places.makeScratch('probe')]);
  await writeFile(join(temp, 'try'), 'for root; do mkdir "$root/.baton-probe" || exit; done');
  const stack = createStack(roots, [{ removed: ['.baton-probe'] }]);
  const { wrapper, locations } = await overlay.mount({
    stack,
    repositories: [],
    hidden: [],
    scratch,
    temp,
    network: false,
  });
  const failure = await failureOf([...wrapper, 'sh', '/tmp/try', ...locations]);
  return failure && (startFailure(scratch) ?? failure);
}
