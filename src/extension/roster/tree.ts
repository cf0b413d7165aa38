import path from 'node:path';
import * as vscode from 'vscode';
import { messageOf } from '../../protocol/format';
import { cardOf, factsOf, SOURCE_NAMES } from '../../roster/card';
import type { Agent, Problem } from '../../roster/definitions';
import { abilities } from '../../roster/tool-names';
import type { App } from '../app';
import { icon } from '../icon';
import { createWatchers } from './watch';

const SETTLE_MS = 200;
/** A longer group starts folded. */
const OPEN_GROUP_SIZE = 12;
const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

export interface Row extends vscode.TreeItem {
  children?: () => Row[];
  /** The name of the agent that the row stands for. */
  agent?: string;
}

/** The Agents view. It loads and watches nothing until it is first shown. */
export class RosterTree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.#changed.event;
  readonly #view = vscode.window.createTreeView('baton.agents', { treeDataProvider: this, showCollapseAll: true });
  #watching: vscode.Disposable | undefined;

  constructor(private readonly app: App) {}

  reload(): void {
    this.#changed.fire();
  }

  getTreeItem(row: Row): Row {
    return row;
  }

  async getChildren(row?: Row): Promise<Row[]> {
    if (row) return row.children?.() ?? [];
    this.#watching ??= this.#watch();
    this.#view.message = undefined;
    if (!vscode.workspace.workspaceFolders?.length) return [];
    try {
      const [{ definitions, problems, fleet }, noDefault] = await Promise.all([
        this.app.engine().then((engine) => engine.roster()),
        this.app.models.catalog.resolve().then(() => undefined, messageOf),
      ]);
      const groups = Object.entries(SOURCE_NAMES).flatMap(([kind, label]): Row[] => {
        const agents = definitions.agents.filter(({ source }) => source.kind === kind);
        const children = () => agents.map((agent) => agentRow(agent, fleet.unavailable.get(agent.name), noDefault));
        const collapsibleState = agents.length > OPEN_GROUP_SIZE ? Collapsed : Expanded;
        return agents.length > 0
          ? [{ id: kind, label, description: `${agents.length}`, collapsibleState, children }]
          : [];
      });
      return [...problemsRows([...problems, ...fleet.problems.filter(({ file }) => path.isAbsolute(file))]), ...groups];
    } catch (error) {
      this.#view.message = `The agents could not be loaded. ${messageOf(error)}`;
      return [];
    }
  }

  dispose(): void {
    for (const each of [this.#watching, this.#view, this.#changed]) each?.dispose();
  }

  #watch(): vscode.Disposable {
    let timer: NodeJS.Timeout | undefined;
    const soon = () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.reload(), SETTLE_MS);
    };
    return vscode.Disposable.from(
      ...createWatchers().flatMap((each) => [
        each,
        each.onDidChange(soon),
        each.onDidCreate(soon),
        each.onDidDelete(soon),
      ]),
      // The per-user folder may not have existed when its watcher was made.
      vscode.workspace.onDidSaveTextDocument(({ fileName }) => /agents\.ya?ml$/i.test(fileName) && soon()),
      vscode.workspace.onDidChangeWorkspaceFolders(soon),
      // Keys, settings and trust decide what is available.
      this.app.context.secrets.onDidChange(soon),
      vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('baton') && soon()),
      vscode.workspace.onDidGrantWorkspaceTrust(soon),
      { dispose: () => clearTimeout(timer) },
    );
  }
}

const severityIcon = (severity: Problem['severity']) => icon(severity, `list.${severity}Foreground`);
const located = (file: string, line: number) => `${vscode.workspace.asRelativePath(file)}:${line}`;

const opening = (file: string, line: number): vscode.Command => ({
  title: 'Open',
  command: 'vscode.open',
  arguments: [vscode.Uri.file(file), { selection: new vscode.Range(line - 1, 0, line - 1, 0) }],
});

/** `noDefault` is why the default model cannot be used. A chat can still be started, since that sets one up. */
function agentRow(agent: Agent, cause: string | undefined, noDefault: string | undefined): Row {
  const { name, model, remote, panel, fleet, source } = agent;
  const { file, line = 1 } = source;
  const can = abilities(agent.tools).join(', ') || (agent.tools.length > 0 ? 'read-only' : 'no tools');
  const summary = remote ? 'remote' : panel ? 'panel' : [model, can].filter(Boolean).join(' · ');
  const lack = model === undefined && !remote ? noDefault : undefined;
  const obstacle: [string, string] | undefined = cause
    ? ['Unavailable', cause]
    : lack
      ? ['Needs a model', lack]
      : undefined;
  const command = file ? opening(file, line) : undefined;
  const fact = ([label, value]: [string, string]): Row => ({ label, description: value, tooltip: value });
  return {
    id: `agent ${name}`,
    agent: name,
    label: name,
    description: obstacle?.[0].toLowerCase() ?? summary,
    tooltip: new vscode.MarkdownString(cardOf(agent)).appendText(obstacle ? `\n\n${obstacle.join('. ')}` : ''),
    iconPath: obstacle
      ? icon('circle-slash', 'disabledForeground')
      : icon(remote ? 'cloud' : panel || fleet ? 'organization' : 'person'),
    contextValue: `${cause ? 'unavailable' : 'available'}${agent.memory ? ' memory' : ''}`,
    collapsibleState: Collapsed,
    command,
    children: () => [
      fact(obstacle ?? ['Available', agent.chatOnly ? 'for direct chat' : '']),
      ...factsOf(agent).map(fact),
      { ...fact(['Source', file ? located(file, line) : SOURCE_NAMES.builtIn]), command },
    ],
  };
}

function problemsRows(problems: Problem[]): Row[] {
  if (problems.length === 0) return [];
  const errors = problems.filter(({ severity }) => severity === 'error');
  const stopped = problems.some(({ stopsRun }) => stopsRun);
  const row = ({ file, line, severity, message }: Problem): Row => ({
    label: message,
    description: located(file, line),
    tooltip: `${message}\n${located(file, line)}`,
    iconPath: severityIcon(severity),
    accessibilityInformation: { label: `${severity}: ${message} ${located(file, line)}` },
    command: opening(file, line),
  });
  return [
    {
      // A new id makes the group unfold when the first error appears.
      id: errors.length > 0 ? 'errors' : 'warnings',
      label: 'Problems',
      description: `${problems.length}${stopped ? ' · no run can start' : ''}`,
      iconPath: severityIcon(errors.length > 0 ? 'error' : 'warning'),
      collapsibleState: errors.length > 0 ? Expanded : Collapsed,
      children: () => [...errors, ...problems.filter(({ severity }) => severity !== 'error')].map(row),
    },
  ];
}
