import * as vscode from 'vscode';
import { formatSpend } from '../../protocol/format';
import { hasEnded, leadAttempts, plannedSubTasks } from '../../protocol/select';
import type { Target } from '../../protocol/task-view';
import type { App } from '../app';
import { agentItems, askBudget, pick, pickAgent, pickSubTask, subTaskItem } from '../prompts';
import { registerAttachCommands } from './attach-commands';
import { registerDemo } from './demo';
import { Draft } from './draft';
import { registerNotifications } from './notifications';
import { registerSavedPlans } from './saved-plans';
import { sendDraft } from './send';
import { TaskView } from './view';

export function registerTask(app: App): void {
  const draft = new Draft(app);
  const view = new TaskView(app, draft);
  const update = () => view.update();
  app.context.subscriptions.push(
    vscode.window.registerWebviewViewProvider('baton.task', view, {
      webviewOptions: { retainContextWhenHidden: true },
    }),
    app.onDidSelectRun(update),
    app.onDidChangeRun(update),
    draft.onDidChange(update),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration('baton') && update()),
  );
  registerConversationCommands(app, draft, view);
  registerPickers(app, draft, view);
  registerAttachCommands(app, draft, view);
  registerNotifications(app, view);
  registerSavedPlans(app, draft);
  registerDemo(app, draft, view);
}

/** A chat lasts: it goes on in the latest run that this agent leads. */
async function openChat(app: App, draft: Draft, agent: string): Promise<void> {
  const runs = await app.storedRuns();
  const [latest] = runs.filter((run) => run.agent === agent && !run.demo).toSorted((a, b) => b.startedAt - a.startedAt);
  if (!latest) return draft.startConversation(agent);
  app.select(await app.run(latest.id));
  draft.subTask = undefined;
}

function registerConversationCommands(app: App, draft: Draft, view: TaskView): void {
  // A key binding or another extension may pass the task itself.
  app.command('baton.coordinateTask', async (task?: unknown) => {
    await draft.startConversation();
    await view.focus();
    await app.engine();
    if (typeof task === 'string') await sendDraft(app, draft, task);
  });
  app.command('baton.newTask', async () => {
    await app.currentRun();
    await draft.startConversation(draft.conversation && draft.choices.agent);
    await view.focus();
  });
  app.command('baton.chatWithAgent', async (name?: unknown) => {
    await openChat(app, draft, typeof name === 'string' ? name : await pickAgent(app, 'Chat with'));
    await view.focus();
  });
  app.command('baton.message', async (target?: Target) => {
    const run = await app.run(target?.run);
    if (run.state.settings.demo)
      throw new Error('The demo plays a script, so its agents cannot answer. Start a task of your own to try this.');
    const subTask = target ? target.subTask : await pickSubTask(run, {}, 'message', () => true);
    app.select(run);
    draft.subTask = subTask;
    await view.focus();
  });
  app.command('baton.showRequests', () => view.focus('queue'));
}

function registerPickers(app: App, draft: Draft, view: TaskView): void {
  const picker = (id: string, choose: () => unknown) =>
    app.command(id, async () => {
      await app.currentRun();
      await choose();
      await view.focus();
    });

  picker('baton.chooseRecipient', async () => (await pick(recipients(app, draft), 'Who gets the message?')).choose?.());
  picker('baton.chooseModel', async () => {
    const model = await app.models.pick(draft.choices.model);
    if (model !== undefined) await draft.choose({ model });
  });
  picker('baton.setBudget', async () => {
    const usage = draft.conversation?.state.usage;
    const title = usage ? `Budget for this run, which has spent ${formatSpend(usage)}` : 'Budget for this task';
    await draft.choose({ budget: await askBudget({ title, value: draft.choices.budget, above: usage?.cost ?? 0 }) });
  });
  picker('baton.togglePlanFirst', () => draft.choose({ planFirst: !draft.choices.planFirst }));
}

async function recipients(app: App, draft: Draft): Promise<(vscode.QuickPickItem & { choose?(): unknown })[]> {
  const heading = (label: string) => ({ label, kind: vscode.QuickPickItemKind.Separator });
  const iconPath = new vscode.ThemeIcon('organization');
  const state = draft.conversation?.state;
  const inRun = state && [
    heading('This run'),
    {
      label: leadAttempts(state).at(-1)?.agent ?? 'coordinator',
      description: 'Continue the conversation',
      iconPath,
      choose: () => (draft.subTask = undefined),
    },
    ...plannedSubTasks(state)
      .filter((subTask) => !hasEnded(subTask))
      .map((subTask) => ({ ...subTaskItem(subTask), choose: () => (draft.subTask = subTask.id) })),
  ];
  return [
    ...(inRun ?? []),
    heading('New task'),
    {
      label: 'coordinator',
      description: 'Plans a new task and shares it out',
      iconPath,
      choose: () => draft.startConversation(),
    },
    heading('Direct chat'),
    ...(await agentItems(app)).map((item) => ({ ...item, choose: () => openChat(app, draft, item.agent) })),
  ];
}
