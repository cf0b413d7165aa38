import * as vscode from 'vscode';
import type { Focus, PanelTab } from '../../protocol/panel-view';
import type { Run } from '../../run/api';
import type { App } from '../app';
import { attachRunPanel, type RunPanel } from './run-panel';

const VIEW_TYPE = 'baton.run';
const JUST_NOW_MS = 5000;

type Target = Focus & { run?: string };

/** The run panel: one editor tab, which shows the current run. */
export function registerPanel(app: App): void {
  let shown: RunPanel | undefined;
  /** How many of each run's plans have had their chance to open the panel. */
  const announced = new Map<string, number>();

  function adopt(tab: vscode.WebviewPanel): RunPanel {
    const panel = attachRunPanel(app, tab);
    tab.onDidDispose(() => shown === panel && (shown = undefined));
    return (shown = panel);
  }

  const create = (viewColumn: vscode.ViewColumn, preserveFocus: boolean) =>
    adopt(
      vscode.window.createWebviewPanel(
        VIEW_TYPE,
        'Baton',
        { viewColumn, preserveFocus },
        { retainContextWhenHidden: true },
      ),
    );

  async function show({ run: id, subTask, attempt, call }: Target, tab?: PanelTab): Promise<void> {
    const run = id === undefined ? await app.currentRun() : await app.run(id);
    if (run) app.select(run);
    const focused = (subTask ?? attempt ?? call) !== undefined;
    // A row of a tree was chosen, and the keyboard stays with the tree.
    const preserveFocus = focused && !call;
    shown?.tab.reveal(undefined, preserveFocus);
    const panel = shown ?? create(vscode.ViewColumn.Active, preserveFocus);
    if (!run) return;
    const focus = focused && !tab ? { subTask, attempt, call } : undefined;
    panel.reveal({ type: 'reveal', run: run.state.id, tab: tab ?? 'graph', focus });
  }

  /** It never takes the focus, or covers the file that the user is working in. */
  function openForNewPlan({ state }: Run): void {
    if (state !== app.current?.state || state.plans.size === (announced.get(state.id) ?? 0)) return;
    announced.set(state.id, state.plans.size);
    // A stored run's plans are no news, unless it is at work or has only just ended.
    if (state.status !== 'running' && Date.now() - state.resumedAt > JUST_NOW_MS) return;
    if (!vscode.workspace.getConfiguration('baton').get('panel.openAutomatically', true)) return;
    const { activeTab, viewColumn } = vscode.window.tabGroups.activeTabGroup;
    const editing = activeTab?.input !== undefined;
    if (!shown) create(editing ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active, true);
    else if (!shown.tab.visible && !(editing && shown.tab.viewColumn === viewColumn)) shown.tab.reveal(undefined, true);
  }

  app.command('baton.showRun', (target?: Target) => show(target ?? {}));
  app.command('baton.showTimeline', (target?: Target) => show(target ?? {}, 'timeline'));
  app.command('baton.showJournal', (target?: Target) => show(target ?? {}, 'journal'));
  app.context.subscriptions.push(
    app.onDidChangeRun(openForNewPlan),
    vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
      async deserializeWebviewPanel(tab) {
        shown?.tab.dispose();
        adopt(tab);
      },
    }),
  );
}
