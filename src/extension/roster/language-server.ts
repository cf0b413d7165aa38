import * as vscode from 'vscode';
import { classify } from '../../roster/discover';
import { batonHome } from '../../run/home';
import type { App } from '../app';

/** Keeps the language server running while a definitions file is open, and only then. */
export function superviseLanguageServer(app: App): vscode.Disposable {
  const home = batonHome();
  const isDefinitions = ({ uri }: vscode.TextDocument) =>
    uri.scheme === 'file' && classify(uri.fsPath, home) !== undefined;
  let stop: (() => Promise<void>) | undefined;
  let queue = Promise.resolve();

  const settle = (wanted: () => boolean) => {
    const step = async () => {
      if (wanted()) stop ??= await (await import('./client')).startClient(app, home);
      else await stop?.().finally(() => (stop = undefined));
    };
    queue = queue.then(step).catch(app.showError);
  };
  const follow = (document: vscode.TextDocument) => {
    if (isDefinitions(document)) settle(() => vscode.workspace.textDocuments.some(isDefinitions));
  };

  vscode.workspace.textDocuments.forEach(follow);
  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(follow),
    vscode.workspace.onDidCloseTextDocument(follow),
    { dispose: () => settle(() => false) },
  );
}
