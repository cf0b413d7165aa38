import * as vscode from 'vscode';
import { formatMoment, messageOf } from '../../protocol/format';
import type { Progress } from '../../protocol/progress';
import type { RunSummary } from '../../protocol/state';
import type { App } from '../app';
import { reconcile } from '../reconcile';
import { type Row, ROW_SHAPE, rowsOfRun, runRow, summaryRow } from './rows';

const REDRAW_MS = 500;
const RELIST_MS = 5000;
const LISTED_RUNS = 50;

const OLDER_RUNS = {
  id: 'older',
  label: 'Older runs…',
  iconPath: new vscode.ThemeIcon('history'),
  command: { title: 'Open', command: 'baton.openRun' },
} satisfies vscode.TreeItem;
type Item = Row | typeof OLDER_RUNS;

const ICONS: Record<Progress, [icon: string, color: string]> = {
  waiting: ['circle-large-outline', 'descriptionForeground'],
  running: ['loading~spin', 'editorInfo.foreground'],
  needsYou: ['bell-dot', 'editorWarning.foreground'],
  paused: ['debug-pause', 'editorWarning.foreground'],
  complete: ['pass-filled', 'testing.iconPassed'],
  partial: ['warning', 'editorWarning.foreground'],
  blocked: ['circle-slash', 'errorForeground'],
  failed: ['error', 'errorForeground'],
  stopped: ['stop-circle', 'descriptionForeground'],
  skipped: ['debug-step-over', 'descriptionForeground'],
};

class SubagentsTree implements vscode.TreeDataProvider<Item> {
  readonly #app: App;
  readonly #changed = new vscode.EventEmitter<Item[] | undefined>();
  readonly onDidChangeTreeData = this.#changed.event;
  readonly view = vscode.window.createTreeView('baton.subagents', { treeDataProvider: this, showCollapseAll: true });
  #stored: RunSummary[] = [];
  /** Unset until the editor first asks for rows, so that a hidden tree loads nothing. */
  #shown: Row[] | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(app: App) {
    this.#app = app;
  }

  async getChildren(parent?: Row): Promise<Item[]> {
    if (parent?.kind === 'run' && !this.#app.runs.has(parent.run))
      parent.children = rowsOfRun((await this.#app.run(parent.run)).state, Date.now());
    if (parent) return parent.children;
    if (!this.#shown) await this.#list();
    this.redrawSoon();
    this.#shown ??= this.#rows();
    // The list does not wait for the last run's journal, which is drawn once it is selected.
    void this.#app.currentRun();
    return this.#stored.length > LISTED_RUNS ? [...this.#shown, OLDER_RUNS] : this.#shown;
  }

  getTreeItem(row: Item): vscode.TreeItem {
    if (!('run' in row)) return row;
    const [icon, color] = ICONS[row.status];
    const { id, label, description, status } = row;
    return {
      id,
      label,
      description,
      iconPath: new vscode.ThemeIcon(icon, new vscode.ThemeColor(color)),
      contextValue: `${row.kind} ${status}`,
      collapsibleState: collapsibleState(row, row.run === this.#app.current?.state.id),
      accessibilityInformation: { label: `${label}, ${status.replace('needsYou', 'needs you')}, ${description}` },
      // The editor forgets a command's arguments whenever its row is redrawn, so this one goes by the selection.
      command: { title: 'Open', command: 'baton.openSelectedRow' },
    };
  }

  /** Tooltips wait for the pointer, as the first date to be formatted costs more than the whole list. */
  resolveTreeItem(item: vscode.TreeItem, row: Item): vscode.TreeItem {
    if (!('run' in row)) return item;
    const { detail, startedAt } = row;
    return { ...item, tooltip: startedAt ? `${detail} · Started ${formatMoment(startedAt)}` : detail };
  }

  redraw(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (!this.#shown || !this.view.visible) return;
    const rows = this.#rows();
    const changed = reconcile(this.#shown, rows, ROW_SHAPE);
    if (!changed) this.#shown = rows;
    if (changed?.length !== 0) this.#changed.fire(changed);
    // The times of running rows move on even while no event arrives.
    if ([...this.#app.runs.values()].some(({ state }) => state.status === 'running')) this.redrawSoon();
  }

  redrawSoon(): void {
    this.#timer ??= setTimeout(() => this.redraw(), REDRAW_MS);
  }

  /** Picks up runs that a terminal or another window made or deleted. */
  async relist(): Promise<void> {
    if (!this.#shown || !this.view.visible) return;
    await this.#list();
    this.redraw();
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.view.dispose();
  }

  #rows(): Row[] {
    const { runs, current } = this.#app;
    const open = [...runs.values()].map(({ state }) => {
      // A new id makes the editor take the new collapsed state, so the current run is always the open one.
      const id = state === current?.state ? `${state.id} current` : state.id;
      return { at: state.startedAt, row: { ...runRow(state), id, children: rowsOfRun(state, Date.now()) } };
    });
    const closed = this.#stored
      .slice(0, LISTED_RUNS)
      .filter(({ id }) => !runs.has(id))
      .map((run) => ({ at: run.startedAt, row: summaryRow(run) }));
    return [...open, ...closed].toSorted((a, b) => b.at - a.at).map(({ row }) => row);
  }

  async #list(): Promise<void> {
    if (!vscode.workspace.workspaceFolders?.length) return;
    try {
      this.#stored = await this.#app.storedRuns(LISTED_RUNS + 1);
      if (this.view.message) this.view.message = undefined;
    } catch (error) {
      this.view.message = `Past runs could not be listed: ${messageOf(error)}`;
    }
  }
}

function collapsibleState(row: Row, inCurrentRun: boolean): vscode.TreeItemCollapsibleState {
  const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
  if (row.kind === 'run') return inCurrentRun ? Expanded : Collapsed;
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
    app.onDidChangeRun(() => tree.redrawSoon()),
    app.onDidSelectRun(() => tree.redraw()),
    tree.view.onDidChangeVisibility(() => tree.relist()),
    vscode.window.onDidChangeWindowState(relistIfWatched),
  );
  app.command('baton.refreshRuns', () => tree.relist());
  // A click during a redraw arrives without its row. The plain commands would then act on the current run.
  for (const action of ['stop', 'pause', 'resume']) {
    app.command(`baton.${action}Row`, (row?: Row) => {
      if (!row) throw new Error('The list of runs changed as you clicked, so nothing was done. Try again.');
      return vscode.commands.executeCommand(`baton.${action}`, row);
    });
  }
  app.command('baton.openSelectedRow', () => {
    const [row] = tree.view.selection;
    return (
      row && 'run' in row && vscode.commands.executeCommand(row.kind === 'run' ? 'baton.openRun' : 'baton.showRun', row)
    );
  });
}
