import * as vscode from 'vscode';
import { collectorFrom, type Collector } from '../../inspect/collector';
import { messageOf, plural } from '../../protocol/format';
import type { Run } from '../../run/api';
import { ActionableError, plainText, type App } from '../app';

const collector = (): Collector | undefined =>
  collectorFrom(process.env, vscode.workspace.getConfiguration('baton').get<string>('traces.endpoint'));

async function exportRun(run: Run): Promise<void> {
  const { runAsMarkdown } = await import('../../inspect/markdown');
  const document = await vscode.workspace.openTextDocument({ language: 'markdown', content: await runAsMarkdown(run) });
  await vscode.window.showTextDocument(document);
}

async function sendAllTraces(run: Run): Promise<void> {
  const target = collector();
  if (!target) {
    throw new ActionableError(
      'Tracing is off. Set baton.traces.endpoint to the address of an OpenTelemetry collector.',
      {
        title: 'Open Settings',
        command: 'baton.openTraceSettings',
      },
    );
  }
  const { sendTraces } = await import('../../inspect/traces');
  const count = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: 'Sending traces' },
    () => sendTraces(run, target, 'all'),
  );
  void vscode.window.showInformationMessage(
    count ? `Sent ${plural(count, 'span')}.` : 'The run sends its trace when it ends or pauses.',
  );
}

/** Sends a trace whenever a run that worked during this window's life ends or pauses. */
function traceRuns(app: App): vscode.Disposable {
  const openedAt = Date.now();
  const traced = new WeakMap<Run, number>();
  return app.onDidChangeRun(async (run) => {
    const { status, resumedAt } = run.state;
    if (status === 'running' || resumedAt < openedAt || traced.get(run) === resumedAt) return;
    traced.set(run, resumedAt);
    const target = collector();
    if (!target) return;
    try {
      await (await import('../../inspect/traces')).sendTraces(run, target, 'unsent');
    } catch (error) {
      app.log.warn(messageOf(error));
      const again = await vscode.window.showWarningMessage(plainText(messageOf(error)), 'Send Again');
      if (again) await vscode.commands.executeCommand('baton.sendTraces', { run: run.state.id });
    }
  });
}

export function registerInspect(app: App): void {
  const onRun = (id: string, action: (run: Run) => Promise<void>) =>
    app.command(id, async (target?: { run?: string }) => {
      const run = await app.run(target?.run);
      await run.refresh();
      await action(run);
    });
  onRun('baton.exportRun', exportRun);
  onRun('baton.sendTraces', sendAllTraces);
  onRun('baton.signReceipt', async (run) => (await import('./receipts')).saveReceipt(run));
  app.command('baton.verifyReceipt', async () => (await import('./receipts')).checkReceipt(app));
  app.command('baton.openTraceSettings', () =>
    vscode.commands.executeCommand('workbench.action.openSettings', 'baton.traces'),
  );
  app.context.subscriptions.push(traceRuns(app));
}
