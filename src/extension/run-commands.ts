/** Commands that steer a run. A tree row or a view passes its target; from the palette they ask for it. */
import * as vscode from 'vscode';
import { formatDollars, formatMoment, headline, plural } from '../protocol/format';
import { pendingChanges } from '../protocol/review';
import { hasEnded, hasSucceeded, plannedSubTasks } from '../protocol/select';
import type { SubTask } from '../protocol/state';
import type { Target } from '../protocol/task-view';
import type { Run, RunOptions } from '../run/api';
import { plainText, type App } from './app';
import { askBudget, askText, pick, pickAgent, pickPlan, pickSubTask } from './prompts';
import { summaryRow } from './subagents/rows';

const wentWrong = (subTask: SubTask) => hasEnded(subTask) && subTask.status !== 'complete';

export function registerRunCommands(app: App): void {
  const onRun = (id: string, act: (run: Run, target: Target) => unknown) =>
    app.command(id, async (target?: Target) => act(await app.run(target?.run), target ?? {}));

  onRun('baton.stop', (run, { subTask }) => run.stop(subTask));
  onRun('baton.stopSubTask', async (run, target) =>
    run.stop(target.group ?? (await pickSubTask(run, target, 'stop', (subTask) => !hasEnded(subTask)))),
  );
  onRun('baton.pause', (run) => {
    const title = 'Pausing once the requests in flight have ended';
    return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title }, () => run.pause());
  });
  onRun('baton.resume', async (run) => {
    if (run.state.settings.demo) await (await import('../demo/play')).resumeDemo(run);
    else await run.resume(await optionsToResume(run));
  });

  onRun('baton.retry', async (run, target) => {
    if (target.group === undefined) return run.retry([await pickSubTask(run, target, 'retry', hasEnded)]);
    const failed = plannedSubTasks(run.state).filter((item) => item.group === target.group && wentWrong(item));
    return run.retry(failed.map(({ id }) => id));
  });
  onRun('baton.reassign', async (run, target) => {
    const subTask = await pickSubTask(run, target, 'reassign', ({ status }) => status !== 'running');
    const specialist = await pickAgent(app, `Reassign ${subTask} to`);
    const waits = run.state.subTasks.get(subTask)?.status === 'waiting';
    await (waits ? run.editSubTask(subTask, { specialist }) : run.retry([subTask], { specialist }));
  });
  onRun('baton.skip', async (run, target) =>
    run.skip(await pickSubTask(run, target, 'skip', (subTask) => !hasSucceeded(subTask))),
  );
  onRun('baton.evaluate', async (run, target) => {
    const subTask = await pickSubTask(run, target, 'evaluate', hasEnded);
    const { evaluators } = (await (await app.engine()).roster()).definitions;
    const named = evaluators.map(({ name, when }) => ({ label: name, description: when, name }));
    const all = { label: 'All that apply', name: undefined };
    const { name } = named.length > 1 ? await pick([all, ...named], `Evaluate ${subTask} with`) : (named[0] ?? all);
    const progress = { location: vscode.ProgressLocation.Window, title: plainText(`Evaluating ${subTask}`) };
    await vscode.window.withProgress(progress, () => run.evaluate(subTask, name));
  });

  onRun('baton.approvePlan', async (run, target) => run.approvePlan(await pickPlan(run, target, 'held')));
  onRun('baton.rejectPlan', async (run, target) => {
    const plan = await pickPlan(run, target, 'held');
    await run.rejectPlan(plan, await askText({ title: 'Reject the plan', prompt: 'What should be different?' }));
  });

  app.command('baton.openRun', async (target?: Target) => {
    app.select(await app.run(target?.run ?? (await pickRun(app, 'Open a run'))));
  });
  app.command('baton.deleteRun', async (target?: Target) => {
    const { state } = await app.run(target?.run ?? (await pickRun(app, 'Delete a run')));
    if (state.status === 'running') throw new Error('This run is still going. Stop it, and then delete it.');
    const files = pendingChanges(state.review).length;
    const lost = files ? `${plural(files, 'changed file')} that you have not applied will be lost. ` : '';
    const detail = `${lost}Its transcripts are deleted, and what it applied can no longer be undone from Baton.`;
    const question = plainText(`Delete the run "${headline(state.task, 60)}"?`);
    if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, 'Delete'))) return;
    await app.remove(state.id);
    await vscode.commands.executeCommand('baton.refreshRuns');
  });
}

async function optionsToResume({ state }: Run): Promise<RunOptions> {
  if (state.pause?.reason !== 'budget') return {};
  const { budget } = state.settings;
  const title = `Raise this run's budget of ${formatDollars(budget)}`;
  return { budget: await askBudget({ title, value: budget * 2, above: budget }) };
}

async function pickRun(app: App, title: string): Promise<string> {
  const runs = await app.storedRuns();
  if (!runs.length) throw new Error('This workspace has no runs yet. Start one with "Baton: Coordinate task".');
  const items = runs.map((summary) => {
    const { run, label, description } = summaryRow(summary);
    return { run, label, description, detail: formatMoment(summary.startedAt) };
  });
  return (await pick(items, title)).run;
}
