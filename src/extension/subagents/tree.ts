import * as vscode from 'vscode';
import { messageOf } from '../../protocol/format';
import type { Progress } from '../../protocol/progress';
import type { RunSummary } from '../../protocol/state';
import type { App } from '../app';
import { type Row, rowsOfRun, runRow, summaryRow } from './rows';

/** Redrawing more often than this restarts the spinners and closes tooltips. */
const REDRAW_MS = 500;
const RELIST_MS = 5000;

const ICONS: Record<Progress, [icon: string, color?: string]> = {
  waiting: ['circle-large-outline', 'descriptionForeground'],
  running: ['loading~spin', 'progressBar.background'],
  needsYou: ['bell-dot', 'list.warningForeground'],
  paused: ['debug-pause', 'list.warningForeground'],
  complete: ['pass', 'testing.iconPassed'],
  partial: ['warning', 'list.warningForeground'],
  blocked: ['circle-slash', 'testing.iconFailed'],
  failed: ['error', 'testing.iconFailed'],
  stopped: ['stop-circle', 'descriptionForeground'],
  skipped: ['debug-step-over', 'descriptionForeground'],
};

class SubagentsTree implements vscode.TreeDataProvider<Row> {
  readonly #app: App;
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.#changed.event;
  readonly view = vscode.window.createTreeView('baton.subagents', { treeDataProvider: this, showCollapseAll: true });
  #stored: Promise<RunSummary[]> | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(app: App) {
    this.#app = app;
  }

  async getChildren(parent?: Row): Promise<Row[]> {
    if (parent?.kind === 'run') return rowsOfRun((await this.#app.run(parent.run)).state, Date.now());
    if (parent) return parent.children;
    await this.#app.currentRun();
    const stored = await (this.#stored ??= this.#list());
    const open = [...this.#app.runs.values()].map(({ state }) => ({ at: state.startedAt, row: runRow(state) }));
    const closed = stored
      .filter(({ id }) => !this.#app.runs.has(id))
      .map((run) => ({ at: run.startedAt, row: summaryRow(run) }));
    // The times of running rows move on even while no event arrives.
    if ([...this.#app.runs.values()].some(({ state }) => state.status === 'running')) this.redraw();
    return [...open, ...closed].toSorted((a, b) => b.at - a.at).map(({ row }) => row);
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const isCurrent = row.kind === 'run' && row.run === this.#app.current?.state.id;
    const [icon, color] = ICONS[row.status];
    const { run, subTask, attempt, label } = row;
    return {
      // A new id makes the editor take the new collapsed state, so the current run is always the open one.
      id: isCurrent ? `${row.id} current` : row.id,
      label,
      description: row.description,
      tooltip: row.detail,
      iconPath: new vscode.ThemeIcon(icon, color === undefined ? undefined : new vscode.ThemeColor(color)),
      contextValue: `${row.kind} ${row.status}`,
      collapsibleState: collapsibleState(row, isCurrent),
      accessibilityInformation: {
        label: `${label}, ${row.status.replace('needsYou', 'needs you')}, ${row.description}`,
      },
      command: {
        title: 'Open',
        command: row.kind === 'run' ? 'baton.openRun' : 'baton.showRun',
        arguments: [{ run, subTask, attempt }],
      },
    };
  }

  redraw(delay = REDRAW_MS): void {
    if (delay === 0) this.#changed.fire();
    else {
      this.#timer ??= setTimeout(() => {
        this.#timer = undefined;
        this.#changed.fire();
      }, delay);
    }
  }

  /** Picks up runs that a terminal or another window made or deleted. */
  async relist(): Promise<void> {
    if (!this.view.visible) return;
    const [before, after] = await Promise.all([this.#stored, (this.#stored = this.#list())]);
    if (JSON.stringify(before) !== JSON.stringify(after)) this.redraw(0);
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.view.dispose();
  }

  async #list(): Promise<RunSummary[]> {
    if (!vscode.workspace.workspaceFolders?.length) return [];
    try {
      const runs = await (await this.#app.engine()).list();
      this.view.message = undefined;
      return runs;
    } catch (error) {
      this.view.message = `Past runs could not be listed: ${messageOf(error)}`;
      return [];
    }
  }
}

function collapsibleState(row: Row, isCurrent: boolean): vscode.TreeItemCollapsibleState {
  const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
  if (row.kind === 'run') return isCurrent ? Expanded : Collapsed;
  if (!row.children.length) return None;
  return row.kind === 'subTask' && row.children.some(({ kind }) => kind !== 'attempt') ? Expanded : Collapsed;
}

export function registerSubagents(app: App): void {
  const tree = new SubagentsTree(app);
  const relistIfWatched = () => vscode.window.state.focused && void tree.relist();
  const polling = setInterval(relistIfWatched, RELIST_MS);
  app.context.subscriptions.push(
    tree,
    { dispose: () => clearInterval(polling) },
    app.onDidChangeRun(() => tree.redraw()),
    app.onDidSelectRun(() => tree.redraw(0)),
    tree.view.onDidChangeVisibility(relistIfWatched),
    vscode.window.onDidChangeWindowState(relistIfWatched),
  );
  app.command('baton.refreshRuns', async () => {
    await tree.relist();
    tree.redraw(0);
  });
}
