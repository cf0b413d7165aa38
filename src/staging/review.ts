import { randomUUID } from 'node:crypto';
import { headline } from '../protocol/format';
import type { ReviewComment, ReviewEvent } from '../protocol/review';
import { changesOf, type Change, type Decision, type Version } from '../protocol/review-files';
import { apply, undo, type Written } from './apply';
import { modeOf } from './blobs';
import { feedbackFrom, ownerOf } from './comments';
import { findConflicts, rebase, resolveConflict, type OpenConflict } from './conflicts';
import { decide, type HunkChoice } from './decide';
import { checkSize, gitPrefix } from './disk';
import type { StagedInGit } from './git-index';
import { settle } from './integrate';
import { ownChanges } from './layer';
import { mergeVersions, type Side } from './merge';
import { formatPatch } from './patch';
import { reviewModel, type ReviewFile } from './review-model';
import { within, type Selection } from './selection';
import type { Staging } from './staging';
import { staleSubTasks } from './stale';
import { rollBack } from './transaction';
import type { FileContent } from './view';

/** What the user does with a run's proposal. Actions may be taken while agents work. */
export interface Review {
  readonly staging: Staging;
  /** By path, in order. */
  files(): ReadonlyMap<string, ReviewFile>;
  content(version: Version): FileContent | undefined;
  /** One attempt's own changes, whether or not they merged. */
  changesBy(attempt: string): Change[];
  /** The workspace path of a file or folder that has proposed changes. It throws for any other. */
  resolve(path: string): Promise<string>;
  /** The proposal, without what was rejected, as a patch that `git apply` accepts. */
  patch(): Promise<string>;

  decide(hunks: HunkChoice, decision: Decision | undefined): Promise<void>;
  setViewed(paths: string[], viewed: boolean): Promise<void>;
  /** Takes the user's edit of the proposed version `seen`, and keeps whatever has merged into the file since. */
  edit(path: string, seen: Version, bytes: Uint8Array): Promise<void>;
  conflicts(): Promise<OpenConflict[]>;
  resolveConflict(conflict: OpenConflict, choice: Side | Uint8Array): Promise<void>;
  /** Brings the user's later edits into the proposal's files, where they merge, so that agents see them. */
  refresh(): Promise<void>;

  /** Adds a comment or, given an id, replaces it. It goes to the author of the nearest hunk. */
  comment(comment: Omit<ReviewComment, 'id' | 'owner'> & { id?: string }): Promise<void>;
  removeComment(id: string): Promise<void>;
  /** Hands all comments to `rework`, by sub-task. They are kept if it throws. */
  sendComments(rework: (feedback: Map<string | undefined, string>) => Promise<void>): Promise<void>;
  /** Sub-tasks that built on rejected work, each with the sub-tasks whose work that was. */
  stale(): Map<string, string[]>;
  /** What to tell each stale sub-task when it reruns. */
  staleFeedback(): Map<string, string>;

  /** All or nothing. It throws a `ConflictError` that names the files which do not merge. */
  apply(selection?: Selection): Promise<Written>;
  /** Takes back the last Apply. With `keepConflicting`, lines that were edited since stay instead of stopping it. */
  undo(options?: { keepConflicting?: boolean }): Promise<Written>;
  /** Takes back an Apply or Undo that a crash cut short. Every other action does this first. */
  recover(): Promise<void>;
  /** Stages what was applied in git, and words a commit message. */
  prepareCommit(): Promise<StagedInGit & { message: string }>;
}

export function createReview(staging: Staging): Review {
  const { journal, blobs } = staging;
  const { state } = journal;
  const { review } = state;
  const files = reviewModel(blobs, review);
  const stale = (): Map<string, string[]> =>
    review.rejections.size ? staleSubTasks(state, files().values()) : new Map();
  const alone = <T>(work: () => T | Promise<T>): Promise<T> => journal.hold(() => staging.exclusive(work));
  const act = <T>(work: () => T | Promise<T>): Promise<T> => alone(() => rollBack(staging).then(work));
  const record = (event: ReviewEvent): Promise<void> => journal.hold(() => journal.emit(event));

  async function resolve(given: string): Promise<string> {
    const known = [...review.files.keys(), ...review.conflicts.map(({ path }) => path)];
    for (const keepLink of [true, false]) {
      const scope = await staging.proposal.resolve(given, { keepLink });
      if (known.some(within([scope]))) return scope;
    }
    throw new Error(`This run proposes no change to ${given}. Check the path against its diff.`);
  }

  function patch(): Promise<string> {
    const changes = changesOf(review.files, (file) => [file.base, file.head]);
    const prefix = gitPrefix(staging.workspace);
    const placed = changes.map(({ path, from, ...sides }) => ({
      ...sides,
      path: prefix + path,
      from: from && prefix + from,
    }));
    return formatPatch(blobs, placed, 'exact');
  }

  function edit(path: string, seen: Version, bytes: Uint8Array): void {
    checkSize(path, bytes.length);
    const file = review.files.get(path);
    if (!file) throw new Error(`${path} is no longer in the proposal. Copy your edit to the file in the workspace.`);
    const after = blobs.put({ bytes, mode: modeOf(seen ?? '') });
    const { version: head, clean } = mergeVersions(blobs, { before: seen, after }, file.head);
    if (!clean)
      throw new Error(
        `The same lines of ${path} changed while you typed. Copy your edit, revert the editor and make it again.`,
      );
    if (head === file.head) return;
    const revision = settle(review, new Map([[path, { ...file, head }]]));
    journal.emit({ kind: 'reviewed', files: revision, edit: [path, { before: file.head, after: head }] });
  }

  async function sendComments(rework: Parameters<Review['sendComments']>[0]): Promise<void> {
    const [comments, sent] = [[...review.comments.values()], review.revision];
    if (!comments.length) throw new Error('There are no comments to send. Add one on a line of a proposed file.');
    await record({ kind: 'commentsRemoved', ids: comments.map(({ id }) => id), sent });
    await rework(feedbackFrom(comments)).catch(async (error: unknown) => {
      for (const comment of comments) await record({ kind: 'commented', comment });
      throw error;
    });
  }

  function staleFeedback(): Map<string, string> {
    const feedback = [...stale()].map(([id, sources]) => {
      const rejected = sources.map((source) => `From ${source}: ${staging.rejected(source)}`).join('\n\n');
      return [
        id,
        `Work that yours built on is gone. Check your work against the files as they are now, and fix what relied on it.\n\n${rejected}`,
      ] as const;
    });
    return new Map(feedback);
  }

  async function undoLast(keepConflicting = false): Promise<Written> {
    const cutShort = review.writing;
    await rollBack(staging);
    // Taking back half an Apply is the undo that was asked for.
    if (cutShort && cutShort.id !== review.applications.at(-1)?.id)
      return { paths: cutShort.writes.map(({ path }) => path), unsaved: [] };
    return undo(staging, keepConflicting);
  }

  async function prepareCommit(): Promise<StagedInGit & { message: string }> {
    if (!review.applications.length) throw new Error('Nothing of this run is applied yet. Apply first.');
    const result = await (await import('./git-index')).stageInGit(staging);
    const authors = new Set(
      result.staged.flatMap((path) => review.steps.get(path)?.map(({ subTask }) => subTask) ?? []),
    );
    const reports = [...state.subTasks.values()].flatMap(({ id, report }) =>
      report && authors.has(id) ? [report] : [],
    );
    const body = [...new Set(reports.map(({ summary }) => `- ${headline(summary, 200)}`))].join('\n');
    return { ...result, message: `${headline(state.task, 72)}\n\n${body}`.trim() };
  }

  return {
    staging,
    files,
    content: (version) => blobs.get(version),
    changesBy: (attempt) => ownChanges(review.layers.get(attempt)?.files ?? new Map()),
    resolve,
    patch,
    decide: (hunks, decision) => act(() => decide(staging, files(), hunks, decision)),
    setViewed: (paths, viewed) =>
      record({ kind: 'viewed', files: paths.map((path) => [path, review.files.get(path)?.head ?? null]), viewed }),
    edit: (path, seen, bytes) => act(() => edit(path, seen, bytes)),
    conflicts: () => staging.exclusive(() => findConflicts(staging)),
    resolveConflict: (conflict, choice) => act(() => resolveConflict(staging, conflict, choice)),
    refresh: () => act(() => rebase(staging)),
    comment: ({ id = randomUUID(), ...comment }) =>
      record({
        kind: 'commented',
        comment: { ...comment, id, owner: ownerOf(files().get(comment.path)?.hunks ?? [], comment) },
      }),
    removeComment: (id) => record({ kind: 'commentsRemoved', ids: [id] }),
    sendComments,
    stale,
    staleFeedback,
    apply: (selection = {}) => act(() => apply(staging, selection)),
    undo: (options) => alone(() => undoLast(options?.keepConflicting)),
    recover: () => act(() => undefined),
    prepareCommit: () => act(prepareCommit),
  };
}
