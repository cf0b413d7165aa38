/** Keeps the checks true to what the user is about to apply. */
import * as vscode from 'vscode';
import type { CheckResult } from '../../protocol/checks';
import { messageOf } from '../../protocol/format';
import type { Run } from '../../run/api';
import type { App } from '../app';

const QUIET_MS = 1500;

const latest = new WeakMap<Run, { view?: string; done: Promise<void> }>();

/** Runs the checks that are defined now, after any that still run. Asking for the same twice runs them once. */
export function runChecks(run: Run, on: CheckResult['on']): Promise<void> {
  const { staging } = run.review;
  const view = (on === 'accepted' ? staging.accepted() : staging.proposal).fingerprint();
  const before = latest.get(run);
  if (before?.view === view) return before.done;
  const check = async () => {
    await before?.done.catch(() => {});
    await vscode.window.withProgress({ location: { viewId: 'baton.changes' } }, () => run.check(on, { fresh: true }));
  };
  const done: Promise<void> = check().finally(() => latest.get(run)?.done === done && latest.delete(run));
  latest.set(run, { view, done });
  return done;
}

/** Checks that never ran, as for want of consent, are not started unasked. */
function isUnchecked(run: Run): boolean {
  const ran = [...run.state.checks.values()].filter(({ status }) => status !== 'notRun');
  if (!ran.length || run.state.status === 'running') return false;
  const accepted = run.review.staging.accepted().fingerprint();
  return accepted !== '' && ran.some(({ view, status }) => view !== accepted || status === 'running');
}

/** Reruns the checks once every hunk is decided. Before that, each click would make their results stale again. */
export function watchDecisions(app: App, run: Run): vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  function recheck(): void {
    const decided = [...run.review.files().values()].every(({ hunks }) => hunks.every(({ decision }) => decision));
    if (decided && isUnchecked(run)) runChecks(run, 'accepted').catch(app.showError);
  }
  const unsubscribe = run.subscribe(({ kind }) => {
    if (kind !== 'reviewed' || !run.state.checks.size) return;
    clearTimeout(timer);
    timer = setTimeout(recheck, QUIET_MS);
  });
  return new vscode.Disposable(() => {
    clearTimeout(timer);
    unsubscribe();
  });
}

/** Runs the checks if they have not seen exactly what was accepted, and asks before applying what newly fails. */
export async function checksAllowApply(run: Run): Promise<boolean> {
  let doubt: string | undefined;
  if (isUnchecked(run)) {
    const title = 'Checking exactly what you accepted';
    doubt = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title, cancellable: true },
      (_, cancel) =>
        new Promise<string | undefined>((resolve) => {
          cancel.onCancellationRequested(() => resolve('The checks have not finished on what you accepted.'));
          runChecks(run, 'accepted').then(
            () => resolve(undefined),
            (error: unknown) => resolve(`The checks could not run: ${messageOf(error)}`),
          );
        }),
    );
  }
  const accepted = run.review.staging.accepted().fingerprint();
  const failed = [...run.state.checks.values()].filter(({ status, view }) => status === 'failed' && view === accepted);
  if (failed.length)
    doubt = `With what you are applying, these checks fail: ${failed.map(({ name }) => name).join(', ')}.`;
  if (!doubt) return true;
  const actions = [...(failed.length ? ['Show Output'] : []), 'Apply Anyway'];
  const choice = await vscode.window.showWarningMessage(doubt, { modal: true }, ...actions);
  if (choice === 'Show Output') await vscode.commands.executeCommand('baton.showCheckOutput', failed[0]?.name);
  return choice === 'Apply Anyway';
}
