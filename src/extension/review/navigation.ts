import * as vscode from 'vscode';
import { isViewed } from '../../protocol/review';
import type { Run } from '../../run/api';
import type { ReviewFile, ReviewHunk } from '../../staging/review-model';
import type { App } from '../app';
import { cursorOf, inTurn, requireCursor, spanIn, type Cursor } from './cursor';
import { openChangedSince, openDiff, openOverview } from './diffs';
import { filesInOrder } from './file-rows';
import { selectionOf, type Row } from './row';
import { groupingOf } from './tree';
import { PROPOSED } from './uris';
import { fileUri } from './workspace';

const STATUS_MS = 4000;
const RELOAD_MS = 3000;

/** The other files in the tree's order, starting next to this one and going round. */
function filesAfter(app: App, run: Run, path: string | undefined, backwards = false): ReviewFile[] {
  const files = filesInOrder(run, groupingOf(app));
  if (backwards) files.reverse();
  const place = files.findIndex((file) => file.path === path);
  return [...files.slice(place + 1), ...files.slice(0, Math.max(0, place))];
}

async function reveal(run: Run, file: ReviewFile, hunk: ReviewHunk, from?: Cursor): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor || editor.document.uri.scheme !== PROPOSED || from?.file.path !== file.path)
    return openDiff(run, file, { line: hunk.line });
  const [line] = spanIn(from.address, hunk);
  editor.selection = new vscode.Selection(line, 0, line, 0);
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

async function step(app: App, backwards: boolean): Promise<void> {
  const cursor = await cursorOf(app);
  const run = cursor?.run ?? (await app.run());
  const inOrder = ({ hunks }: ReviewFile): ReviewHunk[] =>
    (backwards ? hunks.toReversed() : hunks).filter(({ decision }) => decision !== 'rejected');
  if (cursor) {
    const next = inOrder(cursor.file).find((hunk) => {
      const [first] = spanIn(cursor.address, hunk);
      return !cursor.hunks.includes(hunk) && (backwards ? first < cursor.line : first > cursor.line);
    });
    if (next) return reveal(run, cursor.file, next, cursor);
  }
  for (const file of [...filesAfter(app, run, cursor?.file.path, backwards), ...(cursor ? [cursor.file] : [])]) {
    const [hunk] = inOrder(file);
    if (hunk) return reveal(run, file, hunk, cursor);
  }
  vscode.window.setStatusBarMessage('There are no proposed changes.', STATUS_MS);
}

/** After a decision: the next hunk that has none, in this file or another. */
export async function goToUndecided(app: App, cursor: Cursor): Promise<void> {
  const { run } = cursor;
  const file = run.review.files().get(cursor.file.path);
  const open = file?.hunks.filter(({ decision }) => !decision) ?? [];
  const here = open.find(({ start }) => start >= (cursor.hunks[0]?.start ?? 0)) ?? open[0];
  if (file && here) {
    if (cursor.hunks.some(({ kind, isBlank }) => kind === 'lines' && !isBlank)) await documentCaughtUp(cursor, file);
    return reveal(run, file, here, cursor);
  }
  for (const other of filesAfter(app, run, cursor.file.path)) {
    const hunk = other.hunks.find(({ decision }) => !decision);
    if (hunk) return reveal(run, other, hunk);
  }
  vscode.window.setStatusBarMessage('Every change is accepted or rejected.', STATUS_MS);
}

/** A rejection changes the document, and a caret that is placed before that lands on the wrong line. */
async function documentCaughtUp({ address, file: before }: Cursor, file: ReviewFile): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  if (file.head === before.head || address.offered || document?.uri.scheme !== PROPOSED) return;
  let listener: vscode.Disposable | undefined;
  await new Promise<void>((resolve) => {
    listener = vscode.workspace.onDidChangeTextDocument((change) => change.document === document && resolve());
    setTimeout(resolve, RELOAD_MS);
  });
  listener?.dispose();
}

async function markViewedAndNext(app: App): Promise<void> {
  const { run, file } = await requireCursor(app);
  await run.review.setViewed([file.path], true);
  const next = filesAfter(app, run, file.path).find(({ path }) => !isViewed(run.state.review, path));
  if (next) await openDiff(run, next, { line: next.hunks[0]?.line });
  else vscode.window.setStatusBarMessage('Every file is viewed.', STATUS_MS);
}

export function registerNavigation(app: App): void {
  const filesOf = (run: Run, row?: Row): ReviewFile[] =>
    row?.parts?.map(({ file }) => file) ?? filesInOrder(run, groupingOf(app));
  app.command(
    'baton.nextChange',
    inTurn(() => step(app, false)),
  );
  app.command(
    'baton.previousChange',
    inTurn(() => step(app, true)),
  );
  app.command(
    'baton.markViewedAndNext',
    inTurn(() => markViewedAndNext(app)),
  );
  app.command('baton.openAllChanges', async () => {
    const run = await app.run();
    const files = filesOf(run).filter(({ decision }) => decision !== 'rejected');
    const written = files.filter(({ nature }) => nature !== 'generated');
    await openOverview(run, written.length ? written : files);
  });
  app.command('baton.openGroupChanges', async (row?: Row) => {
    const { run, label, parts } = selectionOf(row);
    await openOverview(
      await app.run(run),
      parts.map(({ file }) => file),
      label,
    );
  });
  app.command('baton.showChangedSince', async (row?: Row) => {
    const run = await app.run(row?.run);
    await openChangedSince(run, filesOf(run, row));
  });
  app.command('baton.openWorkspaceFile', async (row?: Row) => {
    const { path, from, kind } = row?.parts?.[0]?.file ?? (await requireCursor(app)).file;
    if (kind === 'added') throw new Error(`${path} is new, so the workspace does not have it until you apply.`);
    await vscode.commands.executeCommand('vscode.open', fileUri(from ?? path));
  });
}
