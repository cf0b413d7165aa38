import * as vscode from 'vscode';
import { messageOf } from '../protocol/format';
import { needsUser } from '../protocol/select';
import type { RunSummary } from '../protocol/state';
import type { Run } from '../run/api';
import type { Engine } from '../run/engine';
import { batonHome } from '../run/home';
import { openStore } from '../run/store';
import type { Workspace } from '../staging/workspace';
import type { EditorModels } from './models';
import { editorWorkspace } from './review/workspace';
import { throttled } from './throttled';

const BATCH_MS = 100;
/** An open run holds all its transcripts, so those beyond this many are closed once they are idle. */
const IDLE_RUNS = 4;
const CURRENT_RUN = 'currentRun';

/** An error with a button for the next step. `App.command` shows both. */
export class ActionableError extends Error {
  constructor(
    message: string,
    readonly action: { title: string; command: string },
  ) {
    super(message);
  }
}

export type LoadEngine = (app: App, workspace: Workspace) => Promise<Engine>;

type Attacher = (run: Run) => vscode.Disposable;

/** What every feature of the extension shares: the engine, and the runs that this window has open. */
export class App {
  readonly #runs = new Map<string, Run>();
  readonly #attachers: Attacher[] = [(run) => this.#reportChanges(run)];
  readonly #attached = new Map<string, vscode.Disposable>();
  readonly #selected = new vscode.EventEmitter<Run | undefined>();
  readonly #changed = new vscode.EventEmitter<Run>();
  readonly #loadEngine: LoadEngine;
  #workspace: Workspace | undefined;
  #engine: Promise<Engine> | undefined;
  #restored: Promise<void> | undefined;
  #current: Run | undefined;

  /** Another run, or none, became the current one. */
  readonly onDidSelectRun = this.#selected.event;
  /** An open run changed. It fires at most ten times a second for each run, however many events there were. */
  readonly onDidChangeRun = this.#changed.event;

  constructor(
    readonly context: vscode.ExtensionContext,
    readonly log: vscode.LogOutputChannel,
    readonly models: EditorModels,
    loadEngine: LoadEngine,
  ) {
    this.#loadEngine = loadEngine;
    context.subscriptions.push(this.#selected, this.#changed);
  }

  /** The runs that this window has started or lately looked at, by id. */
  get runs(): ReadonlyMap<string, Run> {
    return this.#runs;
  }

  /** The run that the sidebar shows. After a reload it is unset until `currentRun` has been awaited. */
  get current(): Run | undefined {
    return this.#current;
  }

  /** A run's paths depend on its roots, so these stay as they were first seen, until `restartEngine`. */
  get workspace(): Workspace {
    if (!vscode.workspace.workspaceFolders?.length) {
      throw new ActionableError('No folder is open. Open the folder that Baton should work on.', {
        title: 'Open Folder',
        command: 'vscode.openFolder',
      });
    }
    return (this.#workspace ??= { ...editorWorkspace() });
  }

  /** Loads the engine on first use. */
  async engine(): Promise<Engine> {
    this.#engine ??= this.#loadEngine(this, this.workspace).catch((error: unknown) => {
      this.#engine = undefined;
      throw error;
    });
    return this.#engine;
  }

  /** The stored runs, newest first. It needs no engine. */
  async storedRuns(limit?: number): Promise<RunSummary[]> {
    return openStore(batonHome(), this.workspace).list({ limit });
  }

  /** The current run. The first call brings back the one that was current before a reload. */
  async currentRun(): Promise<Run | undefined> {
    await (this.#restored ??= this.#restore());
    return this.#current;
  }

  /** The run with this id or, without one, the current run. */
  async run(id?: string): Promise<Run> {
    if (id !== undefined) return this.#runs.get(id) ?? this.track(await (await this.engine()).open(id));
    const current = await this.currentRun();
    if (current) return current;
    throw new ActionableError('No run is open. Start a task, or choose a run under Subagents.', {
      title: 'Coordinate Task',
      command: 'baton.coordinateTask',
    });
  }

  /** Adds a run to `runs`, and reports its changes from now on. */
  track(run: Run): Run {
    const known = this.#runs.get(run.state.id);
    if (known) return known;
    this.#runs.set(run.state.id, run);
    this.#attached.set(run.state.id, vscode.Disposable.from(...this.#attachers.map((attach) => attach(run))));
    return run;
  }

  /** `attach` gets each run as it opens. What it returns is disposed as the run closes, which frees the run's memory. */
  whileOpen(attach: Attacher): void {
    this.#attachers.push(attach);
  }

  /** Makes a run the current one. Leaving a direct chat ends it, for an agent that keeps a memory. */
  select(run: Run | undefined): void {
    const left = this.#current === run ? undefined : this.#current;
    this.#show(run);
    left?.endConversation().catch((error: unknown) => this.log.warn(`No memory was written: ${messageOf(error)}`));
  }

  /** Deletes a stored run. */
  async remove(id: string): Promise<void> {
    await (await this.engine()).remove(id);
    this.#close(id);
    if (id === this.#current?.state.id) this.#show(undefined);
  }

  /** Registers a command whose errors are logged and shown to the user. */
  command<Args extends unknown[]>(id: string, handler: (...args: Args) => unknown): void {
    const guarded = async (...args: Args) => {
      try {
        return await handler(...args);
      } catch (error) {
        this.showError(error);
        return undefined;
      }
    };
    this.context.subscriptions.push(vscode.commands.registerCommand(id, guarded));
  }

  readonly showError = (error: unknown): void => {
    if (error instanceof vscode.CancellationError) return;
    this.log.error(error instanceof Error ? error : messageOf(error));
    const actions = error instanceof ActionableError ? [error.action] : [];
    void vscode.window
      .showErrorMessage(plainText(messageOf(error)), ...actions)
      .then((chosen) => chosen && vscode.commands.executeCommand(chosen.command));
  };

  /** An engine serves one set of folders, so its runs are closed with it. */
  async restartEngine(): Promise<void> {
    await this.dispose();
    this.#engine = this.#workspace = undefined;
    this.#show(undefined);
  }

  async dispose(): Promise<void> {
    for (const id of this.#runs.keys()) this.#close(id);
    await (await this.#engine)?.dispose();
  }

  #reportChanges(run: Run): vscode.Disposable {
    let ended = false;
    const report = throttled(() => {
      this.#changed.fire(run);
      if (ended) this.#closeIdle();
      ended = false;
    }, BATCH_MS);
    const unsubscribe = run.subscribe(({ kind }) => {
      ended ||= kind === 'runEnded';
      report.schedule();
    });
    report.schedule();
    return vscode.Disposable.from(report, { dispose: unsubscribe });
  }

  #closeIdle(): void {
    const idle = [...this.#runs.values()].filter(
      (open) => open !== this.#current && open.state.status !== 'running' && !needsUser(open.state),
    );
    for (const { state } of idle.slice(0, -IDLE_RUNS)) this.#close(state.id);
  }

  #close(id: string): void {
    this.#attached.get(id)?.dispose();
    this.#attached.delete(id);
    this.#runs.delete(id);
  }

  #show(run: Run | undefined): void {
    this.#restored ??= Promise.resolve();
    void this.context.workspaceState.update(CURRENT_RUN, run?.state.id);
    if (run === this.#current) return;
    this.#current = run && this.track(run);
    this.#closeIdle();
    this.#selected.fire(this.#current);
  }

  async #restore(): Promise<void> {
    const id = this.context.workspaceState.get<string>(CURRENT_RUN);
    if (id === undefined) return;
    try {
      const run = await this.run(id);
      if (this.context.workspaceState.get(CURRENT_RUN) === id) this.select(run);
    } catch (error) {
      this.log.warn(`The last run could not be opened: ${messageOf(error)}`);
    }
  }
}

/** Notifications turn `[label](command:…)` into a link that runs a command. Text from files and models must not. */
export const plainText = (message: string): string => message.replaceAll('](', ']\u200b(');
