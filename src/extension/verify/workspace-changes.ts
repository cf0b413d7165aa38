/** Tells runs which workspace files change, so that the results of their checks go stale. */
import * as vscode from 'vscode';
import { messageOf } from '../../protocol/format';
import type { Run } from '../../run/api';
import type { App } from '../app';
import { pathOfUri } from '../review/workspace';
import { throttled } from '../throttled';

const GATHER_MS = 500;

/** The files that a run has not been told of, by absolute path. */
type Untold = Map<string, { uri: vscode.Uri; isNew: boolean }>;
const untold = new WeakMap<Run, Untold>();

async function tell(run: Run): Promise<void> {
  const files = untold.get(run);
  if (!files?.size) return;
  const batch = [...files];
  await run.noticeChanges(batch.flatMap(([, { uri }]) => pathOfUri(uri) || []));
  for (const [key, file] of batch) if (files.get(key) === file) files.delete(key);
}

/** Also looks through the workspace, which may have changed while the editor was closed. */
export async function catchUpOnChanges(run: Run): Promise<void> {
  await tell(run);
  await run.noticeChanges();
}

export function watchWorkspace(app: App, run: Run): vscode.Disposable {
  const files: Untold = new Map();
  untold.set(run, files);
  const hasProposal = () => run.state.review.files.size > 0;
  // While a terminal holds the run, the files wait for the next try.
  const warn = (error: unknown) => app.log.warn(messageOf(error));
  const soon = throttled(() => hasProposal() && tell(run).catch(warn), GATHER_MS);

  function note(uri: vscode.Uri, kind?: 'created' | 'deleted'): void {
    if (uri.scheme !== 'file' || !run.state.checked) return;
    const isNew = files.get(uri.fsPath)?.isNew ?? kind === 'created';
    // A temporary file came and went.
    if (isNew && kind === 'deleted') files.delete(uri.fsPath);
    else files.set(uri.fsPath, { uri, isNew });
    soon.schedule();
  }

  if (hasProposal()) catchUpOnChanges(run).catch(warn);
  // A plain pattern only listens to the watcher that the editor runs anyway.
  const watcher = vscode.workspace.createFileSystemWatcher('**');
  return vscode.Disposable.from(
    soon,
    watcher,
    watcher.onDidCreate((uri) => note(uri, 'created')),
    watcher.onDidChange((uri) => note(uri)),
    watcher.onDidDelete((uri) => note(uri, 'deleted')),
    vscode.workspace.onDidChangeTextDocument(({ document }) => note(document.uri)),
    { dispose: run.subscribe(({ kind }) => kind === 'undone' && soon.schedule()) },
  );
}
