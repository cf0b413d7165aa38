import * as vscode from 'vscode';
import { headline } from '../../protocol/format';
import type { FromPanel, ToPanel } from '../../protocol/panel-view';
import type { App } from '../app';
import { connectWebview } from '../webview/connect';
import { createEventCache } from './event-cache';
import { panelHandlers } from './handlers';

export interface RunPanel {
  readonly tab: vscode.WebviewPanel;
  reveal(message: ToPanel): void;
}

/** Fills an editor tab with the current run, and keeps it so until the tab is closed. */
export function attachRunPanel(app: App, tab: vscode.WebviewPanel): RunPanel {
  const { extensionUri } = app.context;
  const events = createEventCache();
  let ready = false;
  let closed = false;
  let waiting: ToPanel | undefined;
  const connection = connectWebview<FromPanel, ToPanel>(tab.webview, {
    extensionUri,
    entry: 'panel',
    restore: () => app.currentRun(),
    handlers: panelHandlers(app, events),
    shown: () => [],
    onReady() {
      ready = true;
      if (waiting) connection.post(waiting);
      waiting = undefined;
    },
  });

  function showCurrent(): void {
    if (closed) return;
    tab.title = app.current ? `Baton: ${headline(app.current.state.task, 32)}` : 'Baton';
    events.clear();
    connection.show(app.current);
  }

  tab.iconPath = new vscode.ThemeIcon('type-hierarchy-sub');
  showCurrent();
  const selection = app.onDidSelectRun(showCurrent);
  tab.onDidDispose(() => {
    closed = true;
    selection.dispose();
    connection.dispose();
    events.clear();
  });
  return { tab, reveal: (message) => (ready ? connection.post(message) : void (waiting = message)) };
}
