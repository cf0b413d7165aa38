import * as vscode from 'vscode';
import type { RunEvent } from '../../protocol/events';
import { messageOf } from '../../protocol/format';
import type { Run } from '../../run/api';
import type { OpenConflict } from '../../staging/conflicts';
import type { App } from '../app';
import { throttled } from '../throttled';

const REDRAW_MS = 30;
/** Looking for conflicts reads every proposed file from the workspace. */
const RECHECK_MS = 500;
const MAY_CONFLICT = new Set<RunEvent['kind']>(['merged', 'applied', 'undone']);
const SHOWN = new Set<RunEvent['kind']>([
  ...MAY_CONFLICT,
  'reviewed',
  'viewed',
  'commented',
  'commentsRemoved',
  'checked',
  'workspaceChanged',
  'evaluated',
  'subTaskEnded',
  'subTaskReopened',
  'runEnded',
  'runPaused',
  'runResumed',
]);

/** Tells the review's screens when a run changes in a way that they show, which streaming text does not. */
export class ReviewWatcher {
  readonly #changed = new vscode.EventEmitter<Run>();
  readonly #conflicts = new WeakMap<Run, OpenConflict[]>();
  readonly #app: App;
  readonly onDidChange = this.#changed.event;

  constructor(app: App) {
    this.#app = app;
    const recheck = () => app.current && this.#recheck(app.current);
    app.whileOpen((run) => this.#watch(run));
    app.context.subscriptions.push(
      this.#changed,
      app.onDidSelectRun(recheck),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => uri.scheme === 'file' && recheck()),
      vscode.window.onDidChangeWindowState(({ focused }) => focused && recheck()),
    );
  }

  /** As last found, less those that have been settled since. */
  conflicts(run: Run): OpenConflict[] {
    const { conflicts } = run.state.review;
    return (this.#conflicts.get(run) ?? []).filter(({ id, by }) => !by || conflicts.some((open) => open.id === id));
  }

  async conflict(run: Run, id: string | undefined): Promise<OpenConflict | undefined> {
    const among = (conflicts: OpenConflict[]) => conflicts.find((conflict) => conflict.id === id);
    return among(this.conflicts(run)) ?? among(await this.findConflicts(run));
  }

  async findConflicts(run: Run): Promise<OpenConflict[]> {
    const found = await run.review.conflicts();
    const known = JSON.stringify(this.conflicts(run));
    this.#conflicts.set(run, found);
    if (JSON.stringify(found) !== known) this.#changed.fire(run);
    return found;
  }

  #recheck(run: Run): void {
    this.findConflicts(run).catch((error: unknown) => this.#app.log.warn(messageOf(error)));
  }

  #watch(run: Run): vscode.Disposable {
    const redraw = throttled(() => this.#changed.fire(run), REDRAW_MS);
    const recheck = throttled(() => this.#recheck(run), RECHECK_MS);
    const unsubscribe = run.subscribe(({ kind }) => {
      if (SHOWN.has(kind)) redraw.schedule();
      if (MAY_CONFLICT.has(kind) || (kind === 'reviewed' && this.#conflicts.get(run)?.length)) recheck.schedule();
    });
    redraw.schedule();
    recheck.schedule();
    if (run.state.review.writing) this.#recover(run).catch(this.#app.showError);
    return vscode.Disposable.from({ dispose: unsubscribe }, redraw, recheck);
  }

  async #recover(run: Run): Promise<void> {
    await run.review.recover();
    void vscode.window.showWarningMessage('An Apply or Undo was cut short. The files are back as they were before it.');
  }
}
