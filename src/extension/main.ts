import * as vscode from 'vscode';
import { batonOn } from '../run/library/baton';
import type { Baton } from '../run/library/types';
import { App, type LoadEngine } from './app';
import { registerInspect } from './inspect';
import { registerMcpSignOut } from './mcp-sign-in';
import { registerModels } from './models';
import { registerPanel } from './panel';
import { registerReview } from './review';
import { registerRoster } from './roster';
import { registerRunCommands } from './run-commands';
import { registerStatusBar } from './status-bar';
import { registerSubagents } from './subagents/tree';
import { registerTask } from './task';
import { registerVerify } from './verify';
import { watchRuns } from './watch-runs';

const FEATURES = [
  registerTask,
  registerSubagents,
  registerStatusBar,
  registerRunCommands,
  registerPanel,
  registerRoster,
  registerReview,
  registerVerify,
  registerInspect,
  registerMcpSignOut,
  registerWindowCommands,
  watchRuns,
];

let app: App | undefined;

/** Other extensions get the library, on this window's engine. */
export function activate(context: vscode.ExtensionContext): Baton {
  const log = vscode.window.createOutputChannel('Baton', { log: true });
  context.subscriptions.push(log);
  const loadEngine: LoadEngine = async (...args) => (await import('./engine')).editorEngine(...args);
  const active = new App(context, log, registerModels(context, log), loadEngine);
  for (const register of FEATURES) register(active);
  app = active;
  return batonOn(() => active.engine());
}

export const deactivate = (): Promise<void> | undefined => app?.dispose();

function registerWindowCommands(app: App): void {
  const { executeCommand } = vscode.commands;
  app.command('baton.showLog', () => app.log.show());
  app.command('baton.openSettings', () =>
    executeCommand('workbench.action.openSettings', `@ext:${app.context.extension.id}`),
  );
  app.command('baton.openRules', async () => {
    const [{ rulesFile }, { batonHome }] = await Promise.all([import('../run/consent-store'), import('../run/home')]);
    await vscode.window.showTextDocument(vscode.Uri.file(rulesFile(batonHome())));
  });
}
