import * as vscode from 'vscode';
import { headline, plural } from '../../protocol/format';
import { pendingChanges } from '../../protocol/review';
import type { RunState, RunStatus } from '../../protocol/state';
import { plainText, type App } from '../app';
import { describeItem, queueOf } from './queue';
import type { TaskView } from './view';

/** What a run that has just stopped working wants from the user, if anything. */
function wantOf(state: RunState): string | undefined {
  const task = `"${headline(state.task, 40)}"`;
  if (state.pause) return state.pause.reason === 'user' ? undefined : `${task} is paused. ${state.pause.cause}`;
  if (state.status === 'failed' || state.status === 'blocked')
    return `${task} ${state.status === 'failed' ? 'failed' : 'is blocked'}. ${state.endings.at(-1)?.cause ?? ''}`;
  const files = pendingChanges(state.review).length;
  return files && state.status !== 'stopped' ? `${task} has ${plural(files, 'file')} for you to review.` : undefined;
}

/** Speaks up only when the user is needed and cannot see that in the Task view. */
export function registerNotifications(app: App, view: TaskView): void {
  const statuses = new Map<string, RunStatus>();
  const waiting = new Set<string>();

  async function notify(message: string, run: string): Promise<void> {
    if (!vscode.workspace.getConfiguration('baton').get('notifications')) return;
    if (!(await vscode.window.showInformationMessage(plainText(message), 'Show'))) return;
    app.select(await app.run(run));
    await view.focus('queue');
  }

  const listener = app.onDidChangeRun((run) => {
    const { id, status } = run.state;
    const [first] = queueOf([run]);
    // One notification stands for a run's whole queue.
    if (first && !waiting.has(id) && !view.visible) notify(describeItem(first), id).catch(app.showError);
    if (first) waiting.add(id);
    else waiting.delete(id);

    const want = statuses.get(id) === 'running' && status !== 'running' && wantOf(run.state);
    statuses.set(id, status);
    if (want && !(view.visible && run === app.current)) notify(want, id).catch(app.showError);
  });
  app.context.subscriptions.push(listener);
}
