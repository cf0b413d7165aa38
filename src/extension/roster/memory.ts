import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { batonHome } from '../../run/home';
import { memoryFile } from '../../run/memory-store';
import { ActionableError, plainText, type App } from '../app';
import { editorWorkspace } from '../review/workspace';

export async function openMemory(app: App, name?: string): Promise<void> {
  const memory = await chooseMemory(app, 'Open agent memory', name);
  if (memory) await vscode.window.showTextDocument(memory.uri);
}

export async function clearMemory(app: App, name?: string): Promise<void> {
  const memory = await chooseMemory(app, 'Clear agent memory', name);
  if (!memory) return;
  const detail = `This deletes ${vscode.workspace.asRelativePath(memory.uri)}.`;
  if (
    await vscode.window.showWarningMessage(`Clear what ${memory.label} remembers?`, { modal: true, detail }, 'Clear')
  ) {
    await vscode.workspace.fs.delete(memory.uri);
  }
}

/** Undefined if the user cancels, or if the agent remembers nothing, which they are told. */
async function chooseMemory(app: App, title: string, name: string | undefined) {
  const { definitions } = await (await app.engine()).roster();
  const memories = definitions.agents.flatMap(({ name: label, memory }) => {
    if (!memory) return [];
    const uri = vscode.Uri.file(memoryFile(batonHome(), editorWorkspace(), memory.scope, label));
    return { label, description: `${memory.scope} memory`, uri };
  });
  if (memories.length === 0) {
    throw new ActionableError('No agent has a memory. Give one "memory: project" in its definition.', {
      title: 'Open Agent Definitions',
      command: 'baton.openAgentDefinitions',
    });
  }
  const chosen =
    memories.find(({ label }) => label === name) ??
    (await vscode.window.showQuickPick(memories, { ignoreFocusOut: true, title }));
  if (!chosen || existsSync(chosen.uri.fsPath)) return chosen;
  void vscode.window.showInformationMessage(plainText(`${chosen.label} remembers nothing yet.`));
  return undefined;
}
