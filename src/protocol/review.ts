/** The proposal, the attempts' layers and the user's review of them, as the journal holds them. */
import { changesOf, summaryOf, withFile, type Revision, type StagedFile, type Version } from './review-files';
import type { Origin, RunEvent } from './events';
import type { ChangeSummary } from './evidence';

/** A file in an attempt's layer. One that was only read has the same three versions. */
export interface LayerFile {
  /** What the workspace held beneath the proposal. */
  base: Version;
  /** What the attempt found. */
  start: Version;
  head: Version;
  from?: string;
  /** The head that was last merged into the proposal. */
  merged?: Version;
  /** A conflict that went back to the agent, which has not touched the file since. */
  unrepaired?: Clash;
}

/** What one tool call changed or pinned in its attempt's layer. */
export type LayerDelta = [path: string, file: LayerFile][];

/** One change to one file, and who made it. Without an agent, it is the user's. */
export interface Step extends Origin {
  call?: string;
  before: Version;
  after: Version;
}

export interface LayerState {
  /** The revision of the proposal beneath it, and that revision's fingerprint. */
  revision: number;
  fingerprint: string;
  files: Map<string, LayerFile>;
  /** Steps that are not merged yet. */
  steps: [path: string, step: Step][];
}

/** A change from `before` to `after` that did not fit the file that it met. */
export interface Clash {
  before: Version;
  after: Version;
  /** The path that the change would have moved the file from. */
  from?: string;
}

type Conflict = Clash & Origin & { id: string; path: string };

export interface ReviewComment {
  id: string;
  path: string;
  /** Lines of the proposed side, from 1, and their text when the comment was written. */
  line: number;
  endLine: number;
  quote: string;
  text: string;
  /** The sub-task that gets it. Without one, the lead does. */
  owner?: string;
}

/** Work that the user turned down. It outlives the hunk, so that agents can be told. */
export interface Rejection {
  path: string;
  subTasks: string[];
  excerpt: string;
  at: number;
}

export interface FileWrite {
  path: string;
  before: Version;
  after: Version;
  from?: string;
  /** The file's permission bits, which a version does not hold in full. */
  permissions?: number;
  /** The write goes to an unsaved document, not to the disk. */
  buffer?: true;
}

/** One Apply, with all that Undo needs. */
interface Application {
  id: string;
  writes: FileWrite[];
  /** What was applied, before it was merged with the user's own edits. */
  files: [path: string, file: StagedFile][];
}

export interface Transaction {
  id: string;
  writes: FileWrite[];
  /** Folders that the writes create, outermost first. */
  folders: string[];
}

export type ReviewEvent =
  /** Puts the attempt's layer on the current proposal or, with `from`, makes it a copy of another attempt's. */
  | { kind: 'branched'; from?: string }
  /** Changes to a layer that no tool call carries. */
  | { kind: 'layerChanged'; staged: LayerDelta; rebased?: true }
  /** `moved` pairs a path of the layer with the path that a sibling renamed it to. */
  | { kind: 'merged'; files: Revision; conflicts: Conflict[]; moved: [string, string][] }
  | {
      kind: 'reviewed';
      files: Revision;
      rejections?: [key: string, rejection: Rejection | null][];
      edit?: [path: string, step: Step];
      resolves?: string;
    }
  | { kind: 'viewed'; files: [path: string, version: Version][]; viewed: boolean }
  | { kind: 'commented'; comment: ReviewComment }
  | { kind: 'commentsRemoved'; ids: string[]; sent?: number }
  /** Until one of the next three events follows, the workspace may be half written. */
  | { kind: 'writing'; transaction: Transaction }
  | { kind: 'rolledBack' }
  | { kind: 'applied'; application: Application; files: Revision }
  | { kind: 'undone'; files: Revision };

export interface ReviewState {
  /** Names the proposal's content, without what was rejected. Equal views have equal fingerprints. */
  fingerprint: string;
  revision: number;
  files: Map<string, StagedFile>;
  /** Every state that a path has had, so a revision is all that a branch needs. */
  history: Map<string, { revision: number; file: StagedFile | null; byAgent: boolean }[]>;
  /** By attempt. */
  layers: Map<string, LayerState>;
  steps: Map<string, Step[]>;
  conflicts: Conflict[];
  rejections: Map<string, Rejection>;
  /** The version of each file that the user last marked as viewed. */
  viewed: Map<string, Version>;
  /** Comments that are not sent yet. */
  comments: Map<string, ReviewComment>;
  /** The revision on which comments were last sent. */
  commentedOn?: number;
  /** The revision that the last Apply or Undo left. */
  writtenAt: number;
  /** What Undo can take back, latest last. */
  applications: Application[];
  writing?: Transaction;
}

export const emptyReview = (): ReviewState => ({
  fingerprint: '',
  revision: 0,
  files: new Map(),
  history: new Map(),
  layers: new Map(),
  steps: new Map(),
  conflicts: [],
  rejections: new Map(),
  viewed: new Map(),
  comments: new Map(),
  writtenAt: 0,
  applications: [],
});

export function applyReviewEvent(review: ReviewState, event: RunEvent): void {
  if (event.attempt !== undefined) applyLayerEvent(review, event, event.attempt);
  switch (event.kind) {
    case 'merged':
      revise(review, event.files, true);
      review.conflicts.push(...event.conflicts);
      break;
    case 'reviewed':
      // What the user does to a file is no news to them.
      for (const [path, file] of event.files) if (file && isViewed(review, path)) review.viewed.set(path, file.head);
      revise(review, event.files);
      for (const [key, rejection] of event.rejections ?? []) {
        if (rejection) review.rejections.set(key, rejection);
        else review.rejections.delete(key);
      }
      if (event.edit) append(review.steps, ...event.edit);
      review.conflicts = review.conflicts.filter(({ id }) => id !== event.resolves);
      break;
    case 'viewed':
      for (const [path, version] of event.files) {
        if (event.viewed) review.viewed.set(path, version);
        else review.viewed.delete(path);
      }
      break;
    case 'commented':
      review.comments.set(event.comment.id, event.comment);
      break;
    case 'commentsRemoved':
      for (const id of event.ids) review.comments.delete(id);
      review.commentedOn = event.sent ?? review.commentedOn;
      break;
    case 'writing':
      review.writing = event.transaction;
      break;
    case 'rolledBack':
      review.writing = undefined;
      break;
    case 'applied':
    case 'undone':
      review.writing = undefined;
      revise(review, event.files);
      review.writtenAt = review.revision;
      if (event.kind === 'applied') review.applications.push(event.application);
      else review.applications.pop();
      break;
    default:
  }
}

function applyLayerEvent(review: ReviewState, event: RunEvent, attempt: string): void {
  const { revision, fingerprint } = review;
  const layer = review.layers.get(attempt);
  if (event.kind === 'branched') {
    const source = event.from === undefined ? undefined : review.layers.get(event.from);
    const unmerged = [...(layer?.files ?? [])].filter(([, file]) => isUnmerged(file));
    review.layers.set(
      attempt,
      source
        ? { ...source, files: new Map(source.files), steps: [...source.steps] }
        : { revision, fingerprint, files: new Map(unmerged), steps: layer?.steps ?? [] },
    );
  }
  if (!layer) return;
  if (event.kind === 'layerChanged' && event.rebased) Object.assign(layer, { revision, fingerprint, files: new Map() });
  if ('staged' in event) {
    const author = { subTask: event.subTask, attempt, agent: event.agent };
    const call = event.kind === 'toolEnded' ? event.call : undefined;
    for (const [path, file] of event.staged ?? []) {
      const earlier = layer.files.get(path);
      const before = earlier ? earlier.head : file.start;
      layer.files.set(path, file);
      if (before === file.head || 'rebased' in event) continue;
      const isMove = file.from !== undefined && before === null;
      layer.steps.push([path, { ...author, call, before: isMove ? file.head : before, after: file.head }]);
    }
  }
  if (event.kind === 'merged') {
    const moved = new Map(event.moved);
    for (const [path, step] of layer.steps.splice(0)) append(review.steps, moved.get(path) ?? path, step);
    for (const [path, file] of layer.files)
      if (isUnmerged(file)) layer.files.set(path, { ...file, merged: file.head, unrepaired: undefined });
  }
}

function revise(review: ReviewState, files: Revision, byAgent = false): void {
  if (files.length) review.revision++;
  for (const [path, file] of files) {
    review.fingerprint = withFile(review.fingerprint, path, review.files.get(path), file);
    append(review.history, path, { revision: review.revision, file, byAgent });
    if (file) review.files.set(path, file);
    else for (const byPath of [review.files, review.viewed]) byPath.delete(path);
  }
}

function append<Item>(lists: Map<string, Item[]>, key: string, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** The version that a layer's file and the proposal last had in common. */
export const ancestorOf = (file: LayerFile): Version => (file.merged === undefined ? file.start : file.merged);

export const isUnmerged = (file: LayerFile): boolean => file.head !== ancestorOf(file) || file.unrepaired !== undefined;

export const isViewed = (review: ReviewState, path: string): boolean =>
  review.viewed.has(path) && review.viewed.get(path) === review.files.get(path)?.head;

export const fileAt = (review: ReviewState, path: string, revision: number): StagedFile | undefined =>
  review.history.get(path)?.findLast((entry) => entry.revision <= revision)?.file ?? undefined;

export function filesAt(review: ReviewState, revision: number): Map<string, StagedFile> {
  const files = new Map<string, StagedFile>();
  for (const path of review.history.keys()) {
    const file = fileAt(review, path, revision);
    if (file) files.set(path, file);
  }
  return files;
}

/** The changes that are proposed, and neither rejected nor applied. */
export const pendingChanges = (review: ReviewState): ChangeSummary[] =>
  changesOf(review.files, (file) => [file.base, file.head]).map(summaryOf);
