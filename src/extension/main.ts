import * as vscode from 'vscode';
import { App } from './app';

let app: App | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel('Baton', { log: true });
  context.subscriptions.push(log);
  app = new App(context, log, () => Promise.reject(new Error('This build has no engine.')));
  app.command('baton.showLog', () => log.show());
}

export const deactivate = (): Promise<void> | undefined => app?.dispose();
