import * as vscode from 'vscode';
import type { Choices } from '../../protocol/task-view';
import type { RunOptions } from '../../run/api';
import type { App } from '../app';
import type { Draft } from './draft';
import { mentionedFiles } from './files';

/** What is left unset falls to the limits of `.baton/agents.yaml`. */
export function runOptions({ model, budget, planFirst }: Choices): RunOptions {
  const concurrency = vscode.workspace.getConfiguration('baton').get<number | null>('concurrency');
  const options = Object.entries({ model, budget, planFirst, concurrency });
  return Object.fromEntries(options.filter(([, value]) => value != null));
}

/** Starts a run with the draft, or continues the current one. If that fails, the draft stays as it was. */
export async function sendDraft(app: App, draft: Draft, text: string): Promise<void> {
  const engine = await app.engine();
  await app.currentRun();
  const { conversation, choices, attachments } = draft;
  if (!text.trim())
    throw new Error(conversation ? 'The message is empty. Write it first.' : 'The task is empty. Describe it first.');
  await app.models.ensureReady(choices.model);
  const input = { text: text.trim(), attachments: [...attachments, ...mentionedFiles(text)] };
  if (conversation) await conversation.send(input, { subTask: choices.subTask }, runOptions(choices));
  else app.select(await engine.start(input, { ...runOptions(choices), agent: choices.agent }));
  draft.detach(...attachments);
}
