import { mkdir, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { Run } from '../../run/api';
import { batonHome } from '../../run/home';
import { findBash } from '../../shell/environment';
import { removeTree } from '../../shell/files';
import { createShell } from '../../shell/shell';
import type { Workspace } from '../../staging/workspace';
import { ActionableError, plainText, type App } from '../app';
import { editorWorkspace } from '../review/workspace';

function shellFor(workspace: Workspace, folder: string) {
  if (!vscode.workspace.isTrusted) {
    throw new ActionableError('Nothing runs in a workspace that you have not trusted.', {
      title: 'Manage Workspace Trust',
      command: 'workbench.trust.manage',
    });
  }
  return createShell({ workspace, folder, home: batonHome() });
}

export async function openTerminal(app: App, run: Run): Promise<void> {
  const shell = shellFor(run.review.staging.workspace, run.folder);
  const scratch = await shell.scratch(run.review.staging.proposal, 'proposal');
  const close = () => scratch.close().then(() => shell.dispose());
  try {
    const { label } = await shell.backend();
    const { argv, cwd, env } = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Window, title: 'Preparing the proposal' },
      () => scratch.launch([findBash(), '--norc', '-i']),
    );
    const terminal = vscode.window.createTerminal({
      name: 'Proposal',
      iconPath: new vscode.ThemeIcon('beaker'),
      message: `The proposal as it stands now, ${label}. What you change here is dropped when you close it.\r\n`,
      shellPath: argv[0],
      shellArgs: argv.slice(1),
      cwd,
      env: { ...env, TERM: 'xterm-256color', PS1: 'proposal \\W \\$ ', HISTFILE: '' },
      strictEnv: true,
      isTransient: true,
    });
    const closing = vscode.window.onDidCloseTerminal((closed) => {
      if (closed !== terminal) return;
      closing.dispose();
      close().catch(app.showError);
    });
    app.context.subscriptions.push(closing, terminal);
    terminal.show();
  } catch (error) {
    await close();
    throw error;
  }
}

export async function showConfinement(app: App): Promise<void> {
  await app.engine();
  await mkdir(batonHome(), { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(batonHome(), 'probe-'));
  try {
    const shell = shellFor(editorWorkspace(), folder);
    const { confined, label, cause } = await shell.backend().finally(() => shell.dispose());
    const meaning = confined
      ? 'They can write only to the staged files, and get the network only by approval.'
      : 'They can reach your files and the network.';
    const message = plainText(`Commands run ${label}${cause ? `, because ${cause}` : ''}. ${meaning}`);
    void (confined ? vscode.window.showInformationMessage(message) : vscode.window.showWarningMessage(message));
  } finally {
    await removeTree(folder);
  }
}
