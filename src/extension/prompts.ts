/** Questions to the user. Dismissing one throws a `CancellationError`, which ends a command quietly. */
import * as vscode from 'vscode';
import { formatDollars, headline, plural } from '../protocol/format';
import { plannedSubTasks } from '../protocol/select';
import type { SubTask } from '../protocol/state';
import type { Target } from '../protocol/task-view';
import type { Run } from '../run/api';
import type { App } from './app';

export function answered<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new vscode.CancellationError();
  return value;
}

/** As the palette closes, a webview can take the focus back late, and that would dismiss the list. */
export const pick = async <Item extends vscode.QuickPickItem>(
  items: Item[] | Promise<Item[]>,
  placeHolder: string,
): Promise<Item> =>
  answered(await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true, ignoreFocusOut: true }));

export const askText = async (options: vscode.InputBoxOptions): Promise<string> =>
  answered(await vscode.window.showInputBox({ ignoreFocusOut: true, ...options }));

export async function askBudget({ title, value, above }: { title: string; value?: number; above: number }) {
  const dollars = (text: string) =>
    Number(/^\s*\$?\s*(\d*[.,]?\d{1,2}|\d*\.\d+)\s*$/.exec(text)?.[1]?.replace(',', '.'));
  const text = await askText({
    title,
    prompt: 'The most that the run may spend, in US dollars. It pauses when it gets there.',
    value: value?.toString(),
    validateInput: (typed) => (dollars(typed) > above ? undefined : `Enter an amount above ${formatDollars(above)}.`),
  });
  return dollars(text);
}

export async function agentItems(app: App): Promise<(vscode.QuickPickItem & { agent: string })[]> {
  const { definitions } = await (await app.engine()).roster();
  return definitions.agents.map(({ name, description }) => ({
    label: name,
    description: headline(description, 120),
    iconPath: new vscode.ThemeIcon('person'),
    agent: name,
  }));
}

export const pickAgent = async (app: App, title: string): Promise<string> => (await pick(agentItems(app), title)).agent;

export const subTaskItem = ({ id, specialist, status, description }: SubTask) => ({
  label: id,
  description: `${specialist} · ${status} · ${headline(description)}`,
  iconPath: new vscode.ThemeIcon('type-hierarchy-sub'),
  subTask: id,
});

export async function pickSubTask(run: Run, target: Target, verb: string, fits: (subTask: SubTask) => boolean) {
  if (target.subTask !== undefined) return target.subTask;
  const items = plannedSubTasks(run.state).filter(fits).map(subTaskItem);
  if (!items.length) throw new Error(`This run has no sub-task to ${verb}.`);
  return (await pick(items, `Choose the sub-task to ${verb}`)).subTask;
}

export async function pickPlan({ state }: Run, target: Target, ...states: ('held' | 'accepted')[]): Promise<string> {
  if (target.plan !== undefined) return target.plan;
  const plans = [...state.plans.values()].filter((plan) => states.some((wanted) => wanted === plan.state));
  const items = plans.map(({ id }) => {
    const ids = [...state.subTasks.values()].filter(({ plan }) => plan === id).map((subTask) => subTask.id);
    return { label: plural(ids.length, 'sub-task'), description: headline(ids.join(', ')), id };
  });
  const [only] = items;
  if (!only) throw new Error(states.includes('accepted') ? 'This run has no plan.' : 'No plan waits for approval.');
  return (items.length > 1 ? await pick(items, 'Choose a plan') : only).id;
}
