import * as vscode from 'vscode';
import { copySample, isPristine, isSample } from '../../demo/sample';
import type { Place } from '../../protocol/task-view';
import type { App } from '../app';
import type { Draft } from './draft';

const firstFolder = () => vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;

export function placeOfWindow(): Place {
  const folder = firstFolder();
  if (folder === undefined) return 'noFolder';
  return isSample(folder) ? 'sample' : 'project';
}

/** The demo only ever plays on an untouched copy of the sample, never on the user's own files. */
export function registerDemo(app: App, draft: Draft, view: { showText(): void; focus(): Promise<void> }): void {
  const { extensionPath, globalStorageUri } = app.context;

  async function canPlayHere(): Promise<boolean> {
    const folder = firstFolder();
    return folder !== undefined && isSample(folder) && isPristine(extensionPath, folder);
  }

  async function play(): Promise<void> {
    const { playDemo } = await import('../../demo/play');
    app.select(await playDemo(await app.engine()));
    await vscode.commands.executeCommand('baton.task.focus');
  }

  /** A new copy plays by itself if it was made for that, or if there is no model to give the task to. */
  async function greet(): Promise<void> {
    if (!(await canPlayHere()) || (await app.storedRuns(1)).length) return;
    const hasModel = await app.models.catalog.resolve().catch(() => undefined);
    if (!hasModel || firstFolder()?.startsWith(globalStorageUri.fsPath)) return play();
    draft.text ||= (await import('../../demo/script')).DEMO_TASK;
    view.showText();
    await view.focus();
  }

  app.command('baton.runDemo', async () => {
    if (await canPlayHere()) return play();
    const copy = vscode.Uri.joinPath(globalStorageUri, 'demo', Date.now().toString(36), 'baton-sample');
    await copySample(extensionPath, copy.fsPath);
    const forceNewWindow = placeOfWindow() === 'project';
    await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(copy.fsPath), { forceNewWindow });
  });

  greet().catch(app.showError);
}
