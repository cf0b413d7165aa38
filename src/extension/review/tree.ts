import * as vscode from 'vscode';
import { plural } from '../../protocol/format';
import { isViewed } from '../../protocol/review';
import type { Run } from '../../run/api';
import type { App } from '../app';
import { reconcile } from '../reconcile';
import { fileRows, ROW_SCHEME, type Grouping } from './file-rows';
import { ROW_SHAPE, wordsOf, type Row } from './row';
import { rowsAbove, rowsBelow } from './status-rows';
import type { ReviewWatcher } from './watcher';

const GROUPING = 'changesGrouping';
const LETTERS: Record<string, [badge: string, color: string] | undefined> = {
  added: ['A', 'gitDecoration.addedResourceForeground'],
  modified: ['M', 'gitDecoration.modifiedResourceForeground'],
  deleted: ['D', 'gitDecoration.deletedResourceForeground'],
  renamed: ['R', 'gitDecoration.renamedResourceForeground'],
  rejected: ['✕', 'disabledForeground'],
};

export const groupingOf = (app: App): Grouping => app.context.workspaceState.get<Grouping>(GROUPING) ?? 'subTask';

function provideFileDecoration({ scheme, query }: vscode.Uri): vscode.FileDecoration | undefined {
  const letter = scheme === ROW_SCHEME ? LETTERS[query] : undefined;
  return letter && { badge: letter[0], color: new vscode.ThemeColor(letter[1]) };
}

export function registerTree(app: App, watcher: ReviewWatcher): void {
  const changed = new vscode.EventEmitter<Row[] | undefined>();
  const rowsOf = (run: Run | undefined): Row[] =>
    run ? [...rowsAbove(run, watcher.conflicts(run)), ...fileRows(run, groupingOf(app)), ...rowsBelow(run)] : [];
  /** Unset until the editor asks for rows, which it does only while the view shows. */
  let shown: Row[] | undefined;
  const view = vscode.window.createTreeView<Row>('baton.changes', {
    canSelectMany: true,
    manageCheckboxStateManually: true,
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      // Left to itself, a screen reader gets the tooltip, which for a check is its raw output.
      getTreeItem: (row) => ({ accessibilityInformation: { label: wordsOf(row) }, ...row.item }),
      async getChildren(row) {
        if (row) return (row.children ??= row.unfold?.());
        await app.currentRun();
        return (shown ??= rowsOf(app.current));
      },
    },
  });

  const contexts = new Map<string, unknown>();
  function refresh(): void {
    const run = app.current;
    const review = run?.state.review;
    const paths = [...(run?.review.files().keys() ?? [])];
    const viewed = paths.filter((path) => review && isViewed(review, path)).length;
    view.description = paths.length ? `${viewed} of ${plural(paths.length, 'file')} viewed` : undefined;
    const values = {
      hasChanges: paths.length > 0,
      hasApplied: Boolean(review?.applications.length),
      hasComments: Boolean(review?.comments.size),
      changesGrouping: groupingOf(app),
    };
    for (const [key, value] of Object.entries(values)) {
      if (contexts.get(key) !== value) void vscode.commands.executeCommand('setContext', `baton.${key}`, value);
      contexts.set(key, value);
    }
    const differing = shown && view.visible ? reconcile(shown, rowsOf(run), ROW_SHAPE) : undefined;
    if (!differing) shown = undefined;
    if (differing?.length !== 0) changed.fire(differing);
  }

  const groupBy = (grouping: Grouping) => () => app.context.workspaceState.update(GROUPING, grouping).then(refresh);
  app.command('baton.groupChangesByFolder', groupBy('folder'));
  app.command('baton.groupChangesBySubTask', groupBy('subTask'));
  app.context.subscriptions.push(
    changed,
    view,
    vscode.window.registerFileDecorationProvider({ provideFileDecoration }),
    app.onDidSelectRun(refresh),
    watcher.onDidChange((run) => run === app.current && refresh()),
    view.onDidChangeCheckboxState(({ items }) => {
      for (const [{ item, parts = [] }, state] of items) {
        // The editor has drawn it so, whether or not the run takes it.
        item.checkboxState = state;
        const paths = parts.map(({ file }) => file.path);
        app.current?.review.setViewed(paths, state === vscode.TreeItemCheckboxState.Checked).catch((error: unknown) => {
          app.showError(error);
          refresh();
        });
      }
    }),
  );
}
