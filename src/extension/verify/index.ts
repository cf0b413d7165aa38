/** Checks, command output and the terminal in the proposal. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { Run } from '../../run/api';
import { plainText, type App } from '../app';
import { runChecks, watchDecisions } from './accepted';
import { watchWorkspace } from './workspace-changes';

type Target = { run?: string } | undefined;

export function registerVerify(app: App): void {
  app.command('baton.runChecks', async (target: Target) => checkNow(app, await app.run(target?.run), 'proposal'));
  app.command('baton.runChecksOnAccepted', async (target: Target) =>
    checkNow(app, await app.run(target?.run), 'accepted'),
  );
  app.command('baton.showCheckOutput', async (name?: string) => showCheckOutput(await app.run(), name));
  app.command('baton.showCommandOutput', async (target: { run?: string; log: string }) =>
    showLog(await app.run(target.run), target.log),
  );
  app.command('baton.suggestChecks', async () => (await import('./suggest')).offerChecks(app));
  app.command('baton.openTerminal', async (target: Target) =>
    (await import('./terminal')).openTerminal(app, await app.run(target?.run)),
  );
  app.command('baton.showConfinement', async () => (await import('./terminal')).showConfinement(app));

  app.whileOpen((run) =>
    vscode.Disposable.from(watchApply(app, run), watchDecisions(app, run), watchWorkspace(app, run)),
  );
}

function watchApply(app: App, run: Run): vscode.Disposable {
  const unsubscribe = run.subscribe((event) => {
    if (event.kind !== 'applied' || !vscode.workspace.isTrusted) return;
    const paths = event.application.files.map(([path]) => path);
    import('./install').then(({ offerInstall }) => offerInstall(run, paths)).catch(app.showError);
  });
  return new vscode.Disposable(unsubscribe);
}

async function checkNow(app: App, run: Run, on: 'proposal' | 'accepted'): Promise<void> {
  const { definitions } = await (await app.engine()).roster();
  if (!definitions.checks.length && !(await (await import('./suggest')).offerChecks(app))) return;
  await runChecks(run, on);
}

async function showCheckOutput(run: Run, name?: string): Promise<void> {
  const checks = [...run.state.checks.values()];
  if (!checks.length) throw new Error('No check has run yet. Use "Baton: Run checks".');
  const items = checks.map((check) => ({ label: check.name, description: check.command, check }));
  const check =
    run.state.checks.get(name ?? '') ??
    (await vscode.window.showQuickPick(items, { ignoreFocusOut: true, placeHolder: 'Show the output of' }))?.check;
  if (check?.log) await showLog(run, check.log);
  else if (check) void vscode.window.showInformationMessage(plainText(`${check.name} has not run. ${check.excerpt}`));
}

/** The editor follows the file, so a command that still runs is shown live. */
async function showLog(run: Run, log: string): Promise<void> {
  // The name comes from a webview.
  const file = /^logs\/[\w-]+\.log$/.test(log) ? join(run.folder, log) : undefined;
  if (!file || !existsSync(file)) throw new Error("This command's output is no longer stored.");
  await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(file), { preview: true });
}
