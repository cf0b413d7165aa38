import * as vscode from 'vscode';
import type { App } from '../app';
import { superviseLanguageServer } from './language-server';
import { RosterTree, type Row } from './tree';

export function registerRoster(app: App): void {
  const tree = new RosterTree(app);
  app.context.subscriptions.push(tree, superviseLanguageServer(app));
  app.command('baton.reloadAgents', () => tree.reload());
  app.command('baton.createAgent', async () => (await import('./create')).createAgent());
  app.command('baton.openAgentDefinitions', async () => (await import('./create')).openDefinitions());
  app.command('baton.openAgentMemory', async (row?: Row) => (await import('./memory')).openMemory(app, row?.agent));
  app.command('baton.clearAgentMemory', async (row?: Row) => (await import('./memory')).clearMemory(app, row?.agent));
  app.command('baton.agents.chat', ({ agent }: Row) => vscode.commands.executeCommand('baton.chatWithAgent', agent));
}
