import { basename } from 'node:path';
import * as vscode from 'vscode';
import { headline } from '../../protocol/format';
import type { Target } from '../../protocol/task-view';
import type { App } from '../app';
import { answered, askText, pick, pickPlan } from '../prompts';
import type { Draft } from './draft';
import { startRun } from './send';

const FOLDER = '.baton/plans';

export function registerSavedPlans(app: App, draft: Draft): void {
  app.command('baton.savePlan', async (target?: Target) => {
    const run = await app.run(target?.run);
    const source = await run.exportPlan(await pickPlan(run, target ?? {}, 'held', 'accepted'));
    const name =
      headline(run.state.task)
        .toLowerCase()
        .match(/[\p{L}\p{N}]+/gu)
        ?.slice(0, 5)
        .join('-') ?? 'plan';
    const root = vscode.workspace.workspaceFolders?.[0]?.uri;
    const folder = root && vscode.Uri.joinPath(root, FOLDER);
    // The dialog can start only in a folder that exists.
    if (folder) await vscode.workspace.fs.createDirectory(folder);
    const defaultUri = folder && vscode.Uri.joinPath(folder, `${name}.yaml`);
    const uri = answered(await vscode.window.showSaveDialog({ title: 'Save the plan', defaultUri }));
    await vscode.workspace.fs.writeFile(uri, Buffer.from(source));
    await vscode.window.showTextDocument(uri);
  });

  app.command('baton.runSavedPlan', async (clicked?: vscode.Uri) => {
    await app.engine();
    const uri = clicked ?? (await pickSavedPlan());
    const source = (await vscode.workspace.openTextDocument(uri)).getText();
    const name = basename(uri.path);
    const inputs: [string, string][] = [];
    for (const [input, value] of (await import('../../plan/saved')).inputsOf(source))
      inputs.push([input, await askText({ title: `Run ${name}`, prompt: `The value of "${input}"`, value })]);
    await draft.startConversation();
    const plan = { source, inputs: Object.fromEntries(inputs) };
    await startRun(app, draft, { text: `Run the saved plan ${name}` }, plan);
    await vscode.commands.executeCommand('baton.task.focus');
  });
}

async function pickSavedPlan(): Promise<vscode.Uri> {
  const saved = await vscode.workspace.findFiles(`${FOLDER}/**/*.{yaml,yml,json}`);
  const items = saved.map((uri) => ({ label: vscode.workspace.asRelativePath(uri), uri }));
  const browse = { label: '$(folder-opened) Browse…', uri: undefined };
  const { uri } = await pick([...items, browse], items.length ? 'Run a saved plan' : `No plan is saved in ${FOLDER}`);
  return uri ?? answered((await vscode.window.showOpenDialog({ title: 'Run a saved plan' }))?.[0]);
}
