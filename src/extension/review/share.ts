/** Takes changes out of Baton: as a patch, or into git's index. */
import * as vscode from 'vscode';
import { plural } from '../../protocol/format';
import type { Run } from '../../run/api';
import { plainText, type App } from '../app';
import { saveProposedEdits } from './documents';

/** The part of the built-in Git extension's API that is used. */
interface GitExtension {
  enabled: boolean;
  getAPI(version: 1): {
    openRepository(root: vscode.Uri): Promise<{ inputBox: { value: string }; status(): Promise<void> } | null>;
  };
}

async function exportPatch(run: Run): Promise<void> {
  await saveProposedEdits(run);
  const patch = await run.review.patch();
  if (!patch) throw new Error('There are no changes to export.');
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const defaultUri = folder && vscode.Uri.joinPath(folder, `baton-${run.state.id}.patch`);
  const target = await vscode.window.showSaveDialog({ defaultUri, title: 'Export patch' });
  if (!target) return;
  await vscode.workspace.fs.writeFile(target, Buffer.from(patch));
  void vscode.window.showInformationMessage(plainText(`Saved the patch as ${target.fsPath}.`));
}

async function prepareCommit(run: Run): Promise<void> {
  if (!vscode.workspace.isTrusted) throw new Error('Git does not run in Restricted Mode. Trust the workspace first.');
  const { repositories, staged, skipped, message } = await run.review.prepareCommit();
  if (!repositories.length)
    throw new Error('None of the applied files is tracked by a git repository, so there is nothing to stage.');
  const git = await vscode.extensions.getExtension<GitExtension>('vscode.git')?.activate();
  for (const root of git?.enabled ? repositories : []) {
    const repository = await git?.getAPI(1).openRepository(vscode.Uri.file(root));
    // A message that the user has begun is theirs.
    if (repository && !repository.inputBox.value.trim()) repository.inputBox.value = message;
    await repository?.status();
  }
  await vscode.commands.executeCommand('workbench.view.scm');
  if (!skipped.length) return;
  const cause = 'git ignores them, or they depend on changes of yours that are not staged';
  void vscode.window.showWarningMessage(
    plainText(`Staged ${plural(staged.length, 'file')}, but not ${skipped.join(', ')}: ${cause}.`),
  );
}

export function registerSharing(app: App): void {
  app.command('baton.exportPatch', async () => exportPatch(await app.run()));
  app.command('baton.prepareCommit', async (target?: { run?: string }) => prepareCommit(await app.run(target?.run)));
}
