/** What the checks run on, and whether the workspace beneath it has changed since. */
import type { CheckedView, ChecksStarted } from '../protocol/checks';
import { changesOf, pathsOf, type Version } from '../protocol/review-files';
import { breathe } from '../shell/files';
import { readCurrent } from '../staging/apply';
import { versionOf } from '../staging/blobs';
import { lstatOf, nearestFolder, readBuffer, readWorkspace, statOnDisk } from '../staging/disk';
import { mergeChange } from '../staging/merge';
import type { StagedView } from '../staging/staged-view';
import type { Staging } from '../staging/staging';
import type { Workspace } from '../staging/workspace';

/** One file is enough to make a result stale, so a switch of branch need not fill the journal. */
const MOST_LISTED = 100;

export interface Site {
  staging: Staging;
  /** Baton's per-user folder, which may lie in the workspace. */
  home: string;
}

/** The view's files as Apply would write them: merged with what the user has changed in them. */
export async function freezeView({ staging, home }: Site, view: StagedView, names: string[]) {
  const { workspace, blobs } = staging;
  const fingerprint = view.fingerprint();
  const changes = changesOf(view.staged(), ({ base, head }) => [base, head]);
  const heads = [...view.staged()].flatMap(([path, { base, head }]): [string, Version][] =>
    base === head ? [] : [[path, head]],
  );
  const since = Date.now();
  const [files, current, listing] = await Promise.all([
    view.overlay(),
    readCurrent(staging, changes),
    import('./workspace-listing').then(({ storeListing }) => storeListing(staging, home)),
  ]);
  const overlay = new Map(files);
  for (const change of changes) {
    if (current.at(change.from ?? change.path) === change.before) continue;
    const { versions, clean } = mergeChange(blobs, change, current.at);
    for (const [path, version] of clean ? versions : []) overlay.set(path, blobs.get(version) ?? null);
  }
  const found = new Map(changes.flatMap(pathsOf).map((path) => [path, current.at(path)]));
  for (const path of workspace.buffers?.paths() ?? [])
    if (!found.has(path)) found.set(path, versionOf(overlay.get(path) ?? undefined));
  const started: ChecksStarted = {
    kind: 'checksStarted',
    view: fingerprint,
    since,
    listing,
    names,
    heads,
    found: [...found],
  };
  return { started, overlay };
}

async function hasChanged(workspace: Workspace, { since, found, heads }: CheckedView, path: string): Promise<boolean> {
  // A file that holds what the checks saw staged has only been applied.
  if (found.has(path))
    return ![found.get(path), heads.get(path)].includes(versionOf(await readWorkspace(workspace, path)));
  if (await readBuffer(workspace, path)) return true;
  // A deletion leaves its time on the folder.
  const stats = statOnDisk(workspace, path) ?? lstatOf(nearestFolder(workspace, path));
  return !stats || Math.floor(stats.ctimeMs) > since;
}

/** Journals which files differ from what the latest checks saw, among `reported` or else in the whole workspace. */
export async function noticeChanges(site: Site, reported?: readonly string[]): Promise<void> {
  const { staging, home } = site;
  const { workspace, journal } = staging;
  const { checked } = journal.state;
  if (!checked) return;
  const { found, listing, since } = checked;
  const { changesAfter, outputFilter } = await import('./workspace-listing');
  const isOutput = await outputFilter(staging, home);
  const scanned = reported || !listing ? [] : await changesAfter(staging, listing, since, isOutput);
  const suspects = new Set(reported ?? [...scanned, ...found.keys(), ...(workspace.buffers?.paths() ?? [])]);
  const candidates = [...new Set([...checked.changed, ...suspects])].toSorted();
  // A file in a moved folder keeps its times, so what a scan has found stands until that file is reported.
  const certain = new Set(reported ? checked.changed.filter((path) => !suspects.has(path)) : scanned);
  const differs = (path: string) => hasChanged(workspace, checked, path).catch(() => true);
  // Those that cannot be seen to change back come first, so that the cut never loses them all.
  const paths: string[] = [];
  for (const path of candidates) {
    if (paths.length === MOST_LISTED) break;
    await breathe();
    if (!found.has(path) && !isOutput(path) && (certain.has(path) || (await differs(path)))) paths.push(path);
  }
  for (const path of candidates)
    if (paths.length < MOST_LISTED && found.has(path) && (await differs(path))) paths.push(path);
  if (paths.join('\0') === checked.changed.join('\0')) return;
  await journal.hold(async () => {
    if (journal.state.checked === checked) journal.emit({ kind: 'workspaceChanged', paths });
    else await noticeChanges(site, reported);
  });
}
