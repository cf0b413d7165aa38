import * as vscode from 'vscode';
import type { Run } from '../../run/api';
import type { ReviewFile, ReviewHunk } from '../../staging/review-model';
import type { App } from '../app';
import { saveProposedEdits } from './documents';
import { activeUri, addressOf, PROPOSED, type Address } from './uris';

/** A hunk's first line in a document, and the line after its last. */
export function spanIn({ baseOf, offered }: Address, hunk: ReviewHunk): [number, number] {
  if (baseOf !== undefined) return [hunk.start, hunk.end];
  return offered ? [hunk.newStart, hunk.newEnd] : [hunk.line, hunk.line + hunk.lineCount];
}

/** The change that the active editor shows. */
export interface Cursor {
  run: Run;
  file: ReviewFile;
  address: Address;
  line: number;
  /** Under the caret or the selection. */
  hunks: ReviewHunk[];
}

/** The change that a document is a side of. */
function sideOf(editor: vscode.TextEditor | undefined): Address | undefined {
  const address = addressOf(editor?.document.uri);
  return address?.baseOf !== undefined || editor?.document.uri.scheme === PROPOSED ? address : undefined;
}

/** The multi-file diff sets no `resourceScheme`, so keys and menus need a context of their own. */
export function trackCursor(app: App): void {
  let wasInChange = false;
  function update(editor: vscode.TextEditor | undefined): void {
    const isInChange = sideOf(editor) !== undefined;
    if (isInChange !== wasInChange) void vscode.commands.executeCommand('setContext', 'baton.inChange', isInChange);
    wasInChange = isInChange;
  }
  update(vscode.window.activeTextEditor);
  app.context.subscriptions.push(vscode.window.onDidChangeActiveTextEditor(update));
}

export async function cursorOf(app: App): Promise<Cursor | undefined> {
  const editor = vscode.window.activeTextEditor;
  const address = sideOf(editor) ?? (activeUri()?.scheme === PROPOSED ? addressOf(activeUri()) : undefined);
  if (!address) return undefined;
  const run = await app.run(address.run);
  await saveProposedEdits(run);
  const file = run.review.files().get(address.baseOf ?? address.path);
  if (!file) return undefined;
  if (!editor || !sideOf(editor))
    return { run, file, address, line: -1, hunks: file.hunks.length === 1 ? file.hunks : [] };

  const lastLine = editor.document.lineCount - 1;
  const touched = file.hunks.filter((hunk) => {
    const [first, after] = spanIn(address, hunk);
    return editor.selections.some(({ start, end }) => {
      const last = end.character === 0 ? Math.max(start.line, end.line - 1) : end.line;
      // Deleted lines lie between two lines, and either stands for them.
      return first === after
        ? start.line <= first && last >= Math.min(first - 1, lastLine)
        : start.line < after && last >= first;
    });
  });
  // A rename or a mode has no line of its own, so it comes up once the lines at the top are decided.
  const open = touched.filter(({ decision }) => !decision);
  const hunks = editor.selection.isEmpty ? (open.length ? open : touched).slice(-1) : touched;
  return {
    run,
    file,
    address,
    line: editor.selection.active.line,
    hunks: file.hunks.length === 1 ? file.hunks : hunks,
  };
}

let lastKey: Promise<unknown> = Promise.resolve();

/** A key that is pressed quickly after another must find the caret where the first one put it. */
export const inTurn = (command: () => Promise<void>) => (): Promise<void> => {
  const result = lastKey.then(command);
  lastKey = result.catch(() => undefined);
  return result;
};

export async function requireCursor(app: App): Promise<Cursor> {
  const cursor = await cursorOf(app);
  if (cursor) return cursor;
  throw new Error('No proposed file is open. Open one from the Changes view.');
}
