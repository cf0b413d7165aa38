import * as vscode from 'vscode';
import { messageOf } from '../protocol/format';
import type { App } from './app';

const POLL_MS = 1000;

/** Follows runs that a terminal or another window drives, and the folders of this one. */
export function watchRuns(app: App): void {
  const failures = new Map<string, string>();

  function catchUp(): void {
    for (const [id, run] of app.runs) {
      if (run !== app.current && run.state.status !== 'running') continue;
      run.refresh().catch((error: unknown) => {
        if (failures.get(id) !== messageOf(error)) app.log.warn(`Run ${id} could not be read: ${messageOf(error)}`);
        failures.set(id, messageOf(error));
      });
    }
  }

  async function followFolders(): Promise<void> {
    const working = [...app.runs.values()].some(({ state }) => state.status === 'running');
    const message =
      "The workspace's folders changed, and Baton still works on the old ones. Switching pauses its runs.";
    if (!working || (await vscode.window.showWarningMessage(message, 'Switch'))) await app.restartEngine();
  }

  const polling = setInterval(catchUp, POLL_MS);
  app.context.subscriptions.push(
    { dispose: () => clearInterval(polling) },
    vscode.workspace.onDidChangeWorkspaceFolders(() => followFolders().catch(app.showError)),
  );
}
