import { randomUUID } from 'node:crypto';
import type { Origin } from '../protocol/events';
import type { Journal } from '../protocol/journal';
import { isUnmerged, type LayerState, type ReviewState } from '../protocol/review';
import { isSecret } from '../protocol/secrets';
import { openBlobs, type Blobs } from './blobs';
import { describeClashes } from './conflict-text';
import { filesOf } from './hunks';
import { integrate } from './integrate';
import { AttemptLayer, ownChanges } from './layer';
import { formatPatch } from './patch';
import { selectedParts, type Selection } from './selection';
import { StagedView } from './staged-view';
import type { Layer, View } from './view';
import type { Workspace } from './workspace';

/** A run's proposal and its attempts' layers. Call `layer`, `catchUp` and `merge` inside `journal.hold`. */
export interface Staging {
  readonly workspace: Workspace;
  readonly journal: Journal;
  readonly blobs: Blobs;
  /** Always the current proposal, without the hunks that the user rejected. */
  readonly proposal: StagedView;
  /** What an Apply of `selection` takes. Without one: the accepted hunks or, if there are none, all but the rejected. */
  accepted(selection?: Selection): StagedView;
  base(): View;
  /** Branches for the attempt, or reopens its layer. `from` carries on another attempt's layer. */
  layer(origin: Origin, options?: { from?: string }): Layer;
  /** Puts a layer on the current proposal. Its unmerged changes stay. */
  catchUp(origin: Origin): void;
  /**
   * Merges what the layer has not merged yet. A conflict is recorded for the user if the merge is `final`. If not,
   * nothing merges, the layer is rebased, and the result tells its agent what to repair.
   */
  merge(origin: Origin, options: { final: boolean }): Promise<string | undefined>;
  /** One attempt's own diff, whether or not it merged. */
  patchOf(attempt: string, include?: (path: string) => boolean): Promise<string>;
  /** What the user rejected of a sub-task's work, for its specialist. Without an id, all of it, for the lead. */
  rejected(subTask?: string, since?: number): string | undefined;
  /** Runs `work` while nothing else revises the proposal. */
  exclusive<T>(work: () => T | Promise<T>): Promise<T>;
}

const MAX_REJECTED_CHARS = 12_000;

export function createStaging(workspace: Workspace, journal: Journal): Staging {
  const blobs = openBlobs(journal.folder);
  const review = (): ReviewState => journal.state.review;
  const layers = new Map<string | undefined, AttemptLayer>();
  // Another process may have driven the run since these were loaded.
  journal.subscribe(({ kind }) => kind === 'runResumed' && layers.clear());
  let queue: Promise<unknown> = Promise.resolve();

  function exclusive<T>(work: () => T | Promise<T>): Promise<T> {
    const result = queue.then(work);
    queue = result.catch(() => undefined);
    return result;
  }

  const stateOf = ({ attempt = '' }: Origin): LayerState | undefined => review().layers.get(attempt);

  function reload(origin: Origin): void {
    const state = stateOf(origin);
    if (state) layers.get(origin.attempt)?.load(state);
  }

  function flush(origin: Origin): void {
    const staged = layers.get(origin.attempt)?.takeDelta();
    if (staged) journal.emit({ ...origin, kind: 'layerChanged', staged });
  }

  function layer(origin: Origin, { from }: { from?: string } = {}): Layer {
    const open = layers.get(origin.attempt);
    if (open) return open;
    if (!stateOf(origin)) journal.emit({ ...origin, kind: 'branched', from });
    const opened = new AttemptLayer(workspace, blobs, review);
    layers.set(origin.attempt, opened);
    reload(origin);
    return opened;
  }

  function catchUp(origin: Origin): void {
    flush(origin);
    journal.emit({ ...origin, kind: 'branched' });
    reload(origin);
  }

  async function merge(origin: Origin, final: boolean): Promise<string | undefined> {
    flush(origin);
    const state = stateOf(origin);
    if (!state || ![...state.files.values()].some(isUnmerged)) return undefined;
    const { files, clashes, moved, rebased } = await integrate(workspace, blobs, review(), state);
    if (clashes.length && !final) {
      journal.emit({ ...origin, kind: 'layerChanged', staged: rebased, rebased: true });
      reload(origin);
      return describeClashes(blobs, review(), clashes);
    }
    const conflicts = clashes.map(({ path, from, before, after }) => ({
      ...origin,
      id: randomUUID(),
      path,
      from,
      before,
      after,
    }));
    journal.emit({ ...origin, kind: 'merged', files, conflicts, moved });
    reload(origin);
    return undefined;
  }

  function accepted(selection?: Selection): StagedView {
    const taken = selectedParts(blobs, review(), selection ?? { onlyAccepted: true });
    const parts = [...taken.values()].flatMap((part) => (part ? filesOf(part) : []));
    const files = new Map(parts.length || selection ? parts : review().files);
    return new StagedView(workspace, blobs, () => files);
  }

  function patchOf(attempt: string, include: (path: string) => boolean = () => true): Promise<string> {
    const files = [...(stateOf({ attempt })?.files ?? [])].filter(
      ([path, file]) => file.start !== file.head && include(path),
    );
    return formatPatch(blobs, ownChanges(new Map(files)), 'readable');
  }

  function rejected(subTask?: string, since = 0): string | undefined {
    let text = '';
    for (const { path, subTasks, excerpt, at } of review().rejections.values()) {
      if (at < since || (subTask !== undefined && !subTasks.includes(subTask))) continue;
      if (text.length > MAX_REJECTED_CHARS) text += text.includes(`\n\n${path}`) ? '' : `\n\n${path}`;
      else text += `\n\n${path}:\n${isSecret(path) ? excerpt.split('\n')[0] : excerpt}`;
    }
    return text
      ? `The user rejected these changes, so they are not in the files. Do not make them again unless asked.${text}`
      : undefined;
  }

  return {
    workspace,
    journal,
    blobs,
    proposal: new StagedView(workspace, blobs, () => review().files),
    base: () => new StagedView(workspace, blobs, () => new Map()),
    merge: (origin, { final }) => exclusive(() => merge(origin, final)),
    accepted,
    layer,
    catchUp,
    patchOf,
    rejected,
    exclusive,
  };
}
