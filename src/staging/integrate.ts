/** Works out what an attempt's layer makes of the proposal. It changes nothing. */
import {
  ancestorOf,
  isUnmerged,
  type Clash,
  type LayerDelta,
  type LayerFile,
  type LayerState,
  type ReviewState,
} from '../protocol/review';
import {
  changesOf,
  pathsOf,
  type Change,
  type Revision,
  type StagedFile,
  type Version,
} from '../protocol/review-files';
import type { Blobs } from './blobs';
import { readWorkspace } from './disk';
import { originOf } from './layer';
import { mergeChange, mergeVersions } from './merge';
import { obstaclesIn } from './name-clashes';
import type { Workspace } from './workspace';

export interface Integration {
  /** The proposal's new files. Where the two sides collide, they keep the proposal's. */
  files: Revision;
  /** An `obstacle` is another file that leaves no room for this one. */
  clashes: (Clash & { path: string; current: Version; obstacle?: string })[];
  moved: [string, string][];
  /** The same result as a layer over the current proposal. */
  rebased: LayerDelta;
}

export async function integrate(
  workspace: Workspace,
  blobs: Blobs,
  review: ReviewState,
  layer: LayerState,
): Promise<Integration> {
  const { changes, moved } = followRenames(review, unmergedChanges(layer));
  const found = new Map<string, StagedFile>();
  for (const path of changes.flatMap(pathsOf))
    found.set(path, await currentFile(workspace, blobs, review, path, layer.files.get(path)));

  const next = new Map<string, StagedFile>();
  const rebased = new Map([...layer.files].filter(([path, file]) => !review.history.has(path) && !isUnmerged(file)));
  const clashes: Integration['clashes'] = [];
  const headOf = (path: string): Version => (next.get(path) ?? found.get(path))?.head ?? null;
  let obstaclesTo: ReturnType<typeof obstaclesIn> | undefined;
  const vacated = new Set(changes.flatMap(({ path, from, after }) => from ?? (after === null ? path : [])));
  for (const change of changes) {
    const { path, ...clash } = change;
    const current = headOf(change.from ?? path) ?? headOf(path);
    const isNew = change.after !== null && headOf(path) === null;
    const obstacles = isNew ? (obstaclesTo ??= obstaclesIn(workspace, review))(path) : [];
    const obstacle = obstacles.find((other) => !vacated.has(other));
    const merged =
      obstacle !== undefined || deletesUnseenRename(review, layer, change)
        ? { versions: new Map(pathsOf(change).map((at) => [at, headOf(at)])), clean: false }
        : mergeChange(blobs, change, headOf);
    if (!merged.clean) clashes.push({ ...change, current, obstacle });
    for (const [at, head] of merged.versions) {
      const file = found.get(at) ?? { base: null, head: null };
      const from = at === path && head !== file.head ? change.from : undefined;
      const unrepaired = at === path && !merged.clean ? clash : undefined;
      rebased.set(at, { base: file.base, start: file.head, head, from, unrepaired });
      if (head !== file.head)
        next.set(at, { ...file, head, from: originOf(from, (old) => found.get(old)) ?? file.from });
    }
  }
  return { files: settle(review, next), clashes, moved, rebased: [...rebased] };
}

function unmergedChanges({ files }: LayerState): Change[] {
  const added = new Set([...files.values()].flatMap(({ start, head }) => (start === null && head) || []));
  /** A new name that cannot be had is repaired elsewhere: at the file that was to move, or by adding it under another. */
  function isRepaired({ head, unrepaired }: LayerFile): boolean {
    const source = files.get(unrepaired?.from ?? '');
    if (source) return source.head !== ancestorOf(source);
    return head === null && unrepaired?.before === null && added.has(unrepaired.after ?? '');
  }
  const unrepaired = [...files].flatMap(([path, file]) =>
    file.unrepaired && !isRepaired(file) ? [{ path, ...file.unrepaired }] : [],
  );
  const taken = new Set(unrepaired.flatMap(({ path, from }) => [path, from]));
  const rest = new Map([...files].filter(([path]) => !taken.has(path)));
  return [...changesOf(rest, (file) => [ancestorOf(file), file.head]), ...unrepaired];
}

/** A change to a file that a sibling has renamed goes to the new path. */
function followRenames(review: ReviewState, changes: Change[]): { changes: Change[]; moved: [string, string][] } {
  const moved: [string, string][] = [];
  const followed = changes.map((change) => {
    if (change.from !== undefined || change.before === null || review.files.get(change.path)?.head !== null)
      return change;
    const path = [...review.files].find(([, file]) => file.from === change.path && file.head !== null)?.[0];
    if (path === undefined) return change;
    moved.push([change.path, path]);
    return { ...change, path };
  });
  return { changes: followed, moved };
}

function deletesUnseenRename(review: ReviewState, layer: LayerState, { path, after }: Change): boolean {
  const [staged, own] = [review.files.get(path), layer.files.get(path)];
  return after === null && staged?.from !== undefined && staged.head !== null && (!own || own.unrepaired !== undefined);
}

async function currentFile(
  workspace: Workspace,
  blobs: Blobs,
  review: ReviewState,
  path: string,
  own: LayerFile | undefined,
): Promise<StagedFile> {
  const staged = review.files.get(path);
  if (staged && (!own || own.base === staged.base)) return staged;
  if (own && !review.history.has(path)) return { base: own.base, head: own.base };
  // The workspace has changed between the two sides' first reads, by a save or an Apply.
  const base = blobs.put(await readWorkspace(workspace, path));
  if (!staged) return { base, head: base };
  const { version: head, clean } = mergeVersions(blobs, { before: staged.base, after: staged.head }, base);
  return clean ? { ...staged, base, head } : staged;
}

/** New content for some paths, as a revision. Hunks that were rejected there go for good, and accepted ones stay so. */
export function settle(review: ReviewState, next: ReadonlyMap<string, StagedFile>): Revision {
  const files = new Map(next);
  for (const [path, file] of review.files) {
    if (file.offered === undefined || file.from === undefined) continue;
    const source = review.files.get(file.from);
    if (next.has(file.from) && !next.has(path)) files.set(path, file);
    if (next.has(path) && !next.has(file.from) && source) files.set(file.from, source);
  }
  return [...files].map(([path, { base, head, from, decisions = {} }]) => {
    const accepted = Object.entries(decisions).filter(([, decision]) => decision === 'accepted');
    const kept = accepted.length ? Object.fromEntries(accepted) : undefined;
    return [path, base === head ? null : { base, head, from: base === null ? from : undefined, decisions: kept }];
  });
}
