/** Keeps the checks true to what the user is about to apply. */
import * as vscode from 'vscode';
import { changedWords, isUnchecked, type CheckResult } from '../../protocol/checks';
import { messageOf } from '../../protocol/format';
import type { Run } from '../../run/api';
import type { Selection } from '../../staging/selection';
import type { App } from '../app';
import { catchUpOnChanges } from './workspace-changes';

const QUIET_MS = 1500;

const latest = new WeakMap<Run, { view?: string; done: Promise<void> }>();

/** Runs the checks that are defined now, after any that still run. Asking for the same twice runs them once. */
export function runChecks(run: Run, on: CheckResult['on'], selection?: Selection): Promise<void> {
  const { staging } = run.review;
  const view = (on === 'accepted' ? staging.accepted(selection) : staging.proposal).fingerprint();
  const before = latest.get(run);
  if (before?.view === view) return before.done;
  const check = async () => {
    await before?.done.catch(() => {});
    await vscode.window.withProgress({ location: { viewId: 'baton.changes' } }, () =>
      run.check(on, { fresh: true, selection }),
    );
  };
  const done: Promise<void> = check().finally(() => latest.get(run)?.done === done && latest.delete(run));
  latest.set(run, { view, done });
  return done;
}

const needsChecking = ({ state, review }: Run, selection?: Selection): boolean =>
  state.status !== 'running' && isUnchecked(state.checks, review.staging.accepted(selection).fingerprint());

/** Reruns the checks once every hunk is decided. Before that, each click would make their results stale again. */
export function watchDecisions(app: App, run: Run): vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  function recheck(): void {
    const decided = [...run.review.files().values()].every(({ hunks }) => hunks.every(({ decision }) => decision));
    if (decided && needsChecking(run)) runChecks(run, 'accepted').catch(app.showError);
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

/** Runs the checks if they have not seen exactly this selection, and asks before applying what newly fails. */
export async function checksAllowApply(run: Run, selection: Selection): Promise<boolean> {
  let doubt: string | undefined;
  await catchUpOnChanges(run);
  if (needsChecking(run, selection)) {
    const title = 'Checking exactly what you accepted';
    doubt = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title, cancellable: true },
      (_, cancel) =>
        new Promise<string | undefined>((resolve) => {
          cancel.onCancellationRequested(() => resolve('The checks have not finished on what you accepted.'));
          runChecks(run, 'accepted', selection).then(
            () => resolve(undefined),
            (error: unknown) => resolve(`The checks could not run: ${messageOf(error)}`),
          );
        }),
    );
    await catchUpOnChanges(run);
    const changed = run.state.checked?.changed ?? [];
    if (changed.length) doubt ??= `The checks are stale: ${changedWords(changed)} they started.`;
  }
  const accepted = run.review.staging.accepted(selection).fingerprint();
  const failed = [...run.state.checks.values()].filter(({ status, view }) => status === 'failed' && view === accepted);
  if (failed.length)
    doubt = `With what you are applying, these checks fail: ${failed.map(({ name }) => name).join(', ')}.`;
  if (!doubt) return true;
  const actions = [...(failed.length ? ['Show Output'] : []), 'Apply Anyway'];
  const choice = await vscode.window.showWarningMessage(doubt, { modal: true }, ...actions);
  if (choice === 'Show Output') await vscode.commands.executeCommand('baton.showCheckOutput', failed[0]?.name);
  return choice === 'Apply Anyway';
}
