import * as vscode from 'vscode';
import type { Run } from '../../run/api';
import { installsFor } from '../../run/checks-suggest';

/** What agents installed is never applied, so the workspace needs its own install. */
export async function offerInstall(run: Run, applied: string[]): Promise<void> {
  const installs = installsFor(run.review.staging.workspace, applied);
  if (!installs.length) return;
  const action = `Run ${[...new Set(installs.map(({ command }) => command))].join(', ')}`;
  const message = 'The applied changes touch the files that list your dependencies.';
  if ((await vscode.window.showInformationMessage(message, action)) !== action) return;
  for (const { folder, command } of installs) {
    const terminal = vscode.window.createTerminal({ name: command, cwd: folder });
    terminal.sendText(command);
    terminal.show(true);
  }
}
