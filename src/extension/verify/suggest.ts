import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { addChecks } from '../../run/checks-add';
import { suggestChecks } from '../../run/checks-suggest';
import { agentsFileIn } from '../../roster/discover';
import type { App } from '../app';
import { editorWorkspace } from '../review/workspace';

/** Resolves to whether the user added any. */
export async function offerChecks(app: App): Promise<boolean> {
  const { definitions } = await (await app.engine()).roster();
  const workspace = editorWorkspace();
  const items = suggestChecks(workspace)
    .filter(
      (found) => !definitions.checks.some(({ name, command }) => name === found.name || command === found.command),
    )
    .map((check) => ({ label: check.name, description: check.command, picked: true, check }));
  if (!items.length) {
    const more = definitions.checks.length ? 'further ' : '';
    throw new Error(
      `The project's files suggest no ${more}checks. Add your own under "checks:" in .baton/agents.yaml.`,
    );
  }
  const chosen = await vscode.window.showQuickPick(items, {
    ignoreFocusOut: true,
    canPickMany: true,
    title: 'Checks to run on every proposal',
    placeHolder: 'Those that you choose are added to .baton/agents.yaml',
  });
  if (!chosen?.length) return false;

  const usual = agentsFileIn('workspace', workspace.roots[0]?.path ?? '');
  const uri = vscode.Uri.file([usual, usual.replace(/yaml$/, 'yml')].find(existsSync) ?? usual);
  if (!existsSync(uri.fsPath)) await vscode.workspace.fs.writeFile(uri, new Uint8Array());
  const document = await vscode.workspace.openTextDocument(uri);
  const { offset, length, text } = addChecks(
    document.getText(),
    chosen.map(({ check }) => check),
  );
  const edit = new vscode.WorkspaceEdit();
  edit.replace(uri, new vscode.Range(document.positionAt(offset), document.positionAt(offset + length)), text);
  if (!(await vscode.workspace.applyEdit(edit)) || !(await document.save())) {
    throw new Error('.baton/agents.yaml could not be saved. Check that it is writable.');
  }
  await vscode.window.showTextDocument(document, { preserveFocus: true });
  return true;
}
