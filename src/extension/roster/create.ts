import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import { agentsFileIn } from '../../roster/discover';
import { loadRoster } from '../../roster/load';
import { agentInsertion, EMPTY_FILE, FILE_TEMPLATE } from '../../roster/template';
import { batonHome } from '../../run/home';

const folders = () => vscode.workspace.workspaceFolders ?? [];

export async function openDefinitions(): Promise<void> {
  const file = await chooseFile('Open agent definitions');
  if (file) await show(file, FILE_TEMPLATE);
}

export async function createAgent(): Promise<void> {
  const title = 'Create agent';
  const file = await chooseFile(title);
  if (!file) return;
  const { definitions } = await loadRoster({ roots: folders().map(({ uri }) => uri.fsPath), home: batonHome() });
  const taken = new Set(definitions.agents.map(({ name }) => name.toLowerCase()));
  const name = await vscode.window.showInputBox({
    title,
    prompt: 'Name the agent.',
    placeHolder: 'api-coder',
    ignoreFocusOut: true,
    validateInput(value) {
      if (!/^\p{L}[\p{L}\d_.-]{0,99}$/u.test(value))
        return 'Start with a letter, then use letters, digits, "-", "_" or ".".';
      return taken.has(value.toLowerCase()) ? `There is already an agent named "${value}".` : undefined;
    },
  });
  if (!name) return;
  const description = await vscode.window.showInputBox({
    title,
    prompt: 'Say what it is for. The coordinator routes by this.',
    placeHolder: 'Changes the HTTP layer.',
    ignoreFocusOut: true,
    validateInput: (value) => (value.trim() ? undefined : 'Write a sentence.'),
  });
  if (!description) return;

  const editor = await show(file, EMPTY_FILE);
  const { document } = editor;
  const hadUnsavedText = document.isDirty;
  const { offset, inserted } = agentInsertion(document.getText(), name, description.trim());
  if (!(await editor.edit((edit) => edit.insert(document.positionAt(offset), inserted)))) {
    throw new Error(`${path.basename(file)} could not be edited. Check that it is not read-only, then try again.`);
  }
  if (!hadUnsavedText) await document.save();

  // The prompt is what is left to write.
  const promptKey = document.getText().indexOf('prompt: |', offset);
  const prompt = document.lineAt(document.positionAt(promptKey).line + 1);
  editor.selection = new vscode.Selection(
    prompt.range.start.translate(0, prompt.firstNonWhitespaceCharacterIndex),
    prompt.range.end,
  );
  editor.revealRange(prompt.range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

async function chooseFile(title: string): Promise<string | undefined> {
  const choices = [
    ...folders().map(({ name, uri }) => ({
      label: folders().length > 1 ? `Workspace: ${name}` : 'Workspace',
      description: 'For everyone who works on this project',
      file: agentsFileIn('workspace', uri.fsPath),
    })),
    { label: 'Personal', description: 'For you, in every project', file: agentsFileIn('user', batonHome()) },
  ];
  const chosen = await vscode.window.showQuickPick(choices, {
    ignoreFocusOut: true,
    title,
    placeHolder: 'Which agents.yaml?',
  });
  return chosen && ([chosen.file, chosen.file.replace(/yaml$/, 'yml')].find((file) => existsSync(file)) ?? chosen.file);
}

async function show(file: string, template: string): Promise<vscode.TextEditor> {
  if (!existsSync(file)) {
    await mkdir(path.dirname(file), { recursive: true });
    await writeFile(file, template, { flag: 'wx' });
  }
  return vscode.window.showTextDocument(vscode.Uri.file(file), { preview: false });
}
