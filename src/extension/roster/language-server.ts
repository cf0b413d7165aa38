import * as vscode from 'vscode';
import { classify } from '../../roster/discover';
import { batonHome } from '../../run/home';
import type { App } from '../app';

const fileOf = ({ input }: vscode.Tab) =>
  input instanceof vscode.TabInputText ? [input.uri] : input instanceof vscode.TabInputTextDiff ? [input.modified] : [];

/** Keeps the language server running while a definitions file is open, and only then. */
export function superviseLanguageServer(app: App): vscode.Disposable {
  const home = batonHome();
  const isDefinitions = (uri: vscode.Uri) => uri.scheme === 'file' && classify(uri.fsPath, home) !== undefined;
  const inTabs = (tabs: readonly vscode.Tab[]) => tabs.flatMap(fileOf).some(isDefinitions);
  const anyTab = () => inTabs(vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs));
  const anyDocument = () => vscode.workspace.textDocuments.some(({ uri }) => isDefinitions(uri));

  let stop: (() => Promise<void>) | undefined;
  let queue = Promise.resolve();
  const settle = (wanted: () => boolean) => {
    const step = async () => {
      if (wanted()) stop ??= await (await import('./client')).startClient(app, home);
      else await stop?.().finally(() => (stop = undefined));
    };
    queue = queue.then(step).catch(app.showError);
  };

  settle(anyDocument);
  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(({ uri }) => isDefinitions(uri) && settle(anyDocument)),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => isDefinitions(uri) && settle(anyTab)),
    // The editor can keep a document for minutes after its tab is closed.
    vscode.window.tabGroups.onDidChangeTabs(({ opened, closed }) => inTabs([...opened, ...closed]) && settle(anyTab)),
    { dispose: () => settle(() => false) },
  );
}
