import * as vscode from 'vscode';
import type { App } from './app';
import { statusOf } from './status';

/** Keeps the status bar, and the context keys that menus depend on, in step with the runs. */
export function registerStatusBar(app: App): void {
  const item = vscode.window.createStatusBarItem('baton.status', vscode.StatusBarAlignment.Left);
  Object.assign(item, { name: 'Baton', tooltip: 'Show the Baton task', command: 'baton.task.focus' });
  let runStatus: string | undefined;

  function update(): void {
    const current = app.current?.state;
    if (current?.status !== runStatus) {
      runStatus = current?.status;
      void vscode.commands.executeCommand('setContext', 'baton.hasRun', current !== undefined);
      void vscode.commands.executeCommand('setContext', 'baton.runStatus', runStatus);
    }
    const runs = [...app.runs.values()].map(({ state }) => state);
    const status = statusOf(runs, current);
    if (!status) return item.hide();
    item.text = `$(${status.icon}) ${status.text}`;
    item.accessibilityInformation = { label: `Baton: ${status.text}` };
    item.backgroundColor = status.urgent ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    item.show();
  }

  app.context.subscriptions.push(item, app.onDidChangeRun(update), app.onDidSelectRun(update));
}
