/** Opens changes in the editor's own diff editors. */
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { fileAt, isUnmerged, isViewed } from '../../protocol/review';
import { type Change, type Version } from '../../protocol/review-files';
import type { Run } from '../../run/api';
import type { ReviewFile } from '../../staging/review-model';
import type { App } from '../app';
import { addressOf, CONFLICT, FIXED, PROPOSED, uriOf, uriOfTab } from './uris';
import type { ReviewWatcher } from './watcher';
import { fileUri } from './workspace';

type Sides = [left: vscode.Uri | undefined, right: vscode.Uri | undefined];

const OVERVIEW = 'Proposed changes';
const { executeCommand } = vscode.commands;

export const fixedUri = (run: Run, path: string, version: Version): vscode.Uri =>
  uriOf(FIXED, { run: run.state.id, path, version });

const baseUri = (run: Run, { path, from }: ReviewFile): vscode.Uri =>
  uriOf(FIXED, { run: run.state.id, path: from ?? path, baseOf: path });

export const proposedUri = (run: Run, path: string, offered?: true): vscode.Uri =>
  uriOf(PROPOSED, { run: run.state.id, path, offered });

const caretAt = (line: number | undefined): vscode.Range | undefined =>
  line === undefined ? undefined : new vscode.Range(line, 0, line, 0);

/** `line` counts from 0. With `offered`, the right side has the rejected hunks too, and cannot be edited. */
export async function openDiff(
  run: Run,
  file: ReviewFile,
  { line, offered, preserveFocus }: { line?: number; offered?: true; preserveFocus?: boolean } = {},
): Promise<void> {
  offered ??= file.decision === 'rejected' || undefined;
  const title = `${posix.basename(file.path)} (${offered ? 'with rejected changes' : 'proposed'})`;
  const options = { selection: caretAt(line), preserveFocus };
  await executeCommand('vscode.diff', baseUri(run, file), proposedUri(run, file.path, offered), title, options);
}

const openMany = (title: string, files: [path: string, ...Sides][]): Thenable<unknown> =>
  executeCommand(
    'vscode.changes',
    title,
    files.map(([path, ...sides]) => [vscode.Uri.from({ scheme: FIXED, path: `/${path}` }), ...sides]),
  );

export async function openOverview(run: Run, files: ReviewFile[], of?: string): Promise<void> {
  if (!files.length) throw new Error('There are no proposed changes to show.');
  await openMany(
    of === undefined ? OVERVIEW : `${OVERVIEW} in ${of}`,
    files.map((file) => [
      file.path,
      file.change.before === null ? undefined : baseUri(run, file),
      file.head === null ? undefined : proposedUri(run, file.path),
    ]),
  );
}

/** What the user last saw of a file that has changed since: when they marked it viewed, or else sent comments. */
export function earlierVersion({ state: { review } }: Run, file: ReviewFile): Version | undefined {
  if (isViewed(review, file.path)) return undefined;
  const { commentedOn = Infinity, writtenAt } = review;
  const isReworked = review.history.get(file.path)?.some(({ revision, byAgent }) => byAgent && revision > commentedOn);
  let earlier = review.viewed.get(file.path);
  if (earlier === undefined && isReworked && commentedOn >= writtenAt)
    earlier = (fileAt(review, file.path, commentedOn) ?? { head: file.change.before }).head;
  return earlier === file.head ? undefined : earlier;
}

export async function openChangedSince(run: Run, files: ReviewFile[]): Promise<void> {
  const changed = files.flatMap((file): [string, ...Sides][] => {
    const earlier = earlierVersion(run, file);
    return earlier === undefined ? [] : [[file.path, fixedUri(run, file.path, earlier), proposedUri(run, file.path)]];
  });
  const [first, second] = changed;
  if (!first) throw new Error('Nothing has changed since you viewed it or sent comments.');
  if (second) await openMany('Changes since your review', changed);
  else await executeCommand('vscode.diff', first[1], first[2], `${posix.basename(first[0])} (since your review)`);
}

const fixedSides = (run: Run, { path, from, before, after }: Change): Sides => [
  before === null ? undefined : fixedUri(run, from ?? path, before),
  after === null ? undefined : fixedUri(run, path, after),
];

async function showAttemptChanges(run: Run, target: { subTask?: string; attempt?: string }): Promise<void> {
  const id = target.attempt ?? run.state.subTasks.get(target.subTask ?? '')?.attempts.at(-1) ?? '';
  const attempt = run.state.attempts.get(id);
  const changes = run.review.changesBy(id);
  if (!changes.length) throw new Error('This attempt changed no file.');
  await openMany(
    `Changes by ${attempt?.subTask ?? attempt?.agent ?? id}`,
    changes.map((change) => [change.path, ...fixedSides(run, change)]),
  );
}

/** A path from a transcript: its proposed change, or else an attempt's unmerged one, or else the file itself. */
async function openChange(run: Run, given: string, line: number | undefined, offered?: true): Promise<void> {
  const { proposal } = run.review.staging;
  const files = run.review.files();
  const path = files.has(given) ? given : await proposal.resolve(given);
  const file = files.get(path) ?? [...files.values()].find(({ from }) => from === path);
  if (file) return openDiff(run, file, { line, offered });
  const options = { selection: caretAt(line) };
  const own = [...run.state.review.layers.values()]
    .map((layer) => layer.files.get(path))
    .findLast((at) => at && isUnmerged(at));
  if (own) {
    const title = `${posix.basename(path)} (not in the proposal)`;
    await executeCommand('vscode.diff', fixedUri(run, path, own.start), fixedUri(run, path, own.head), title, options);
  } else if (await proposal.stat(path)) await executeCommand('vscode.open', fileUri(path), options);
  else throw new Error(`${path} is neither in the workspace nor in the proposal.`);
}

/** Closes the diffs of what has been applied or resolved. */
function closeSettled(run: Run, watcher: ReviewWatcher, isCurrent: boolean): void {
  const settled = vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter((tab) => {
      const uri = uriOfTab(tab);
      const address = addressOf(uri);
      if (tab.isDirty) return false;
      if (!uri) return isCurrent && tab.label.startsWith(OVERVIEW) && !run.state.review.files.size;
      if (address?.run !== run.state.id) return false;
      if (uri.scheme === CONFLICT) return !watcher.conflicts(run).some(({ id }) => id === address.conflict);
      return uri.scheme === PROPOSED && !run.review.files().has(address.path);
    });
  if (settled.length) void vscode.window.tabGroups.close(settled, true);
}

export function registerDiffs(app: App, watcher: ReviewWatcher): void {
  app.command('baton.openChange', async (to: { run?: string; path: string; line?: number; offered?: true }) =>
    openChange(await app.run(to.run), to.path, to.line ? to.line - 1 : undefined, to.offered),
  );
  app.command('baton.showAttemptChanges', async (target: { run?: string; subTask?: string; attempt?: string }) =>
    showAttemptChanges(await app.run(target.run), target),
  );
  app.context.subscriptions.push(watcher.onDidChange((run) => closeSettled(run, watcher, run === app.current)));
}
