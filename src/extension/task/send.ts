import * as vscode from 'vscode';
import type { UserInput } from '../../protocol/input';
import type { RunOptions } from '../../run/api';
import type { App } from '../app';
import { forOneMessage, type Draft } from './draft';
import { mentionedFiles } from './files';

/** Starts a run with the composer's choices. What they leave unset falls to the limits of `.baton/agents.yaml`. */
export async function startRun(app: App, draft: Draft, input: UserInput, plan?: RunOptions['plan']): Promise<void> {
  const engine = await app.engine();
  const { choices } = draft;
  await app.models.ensureReady(choices.model);
  const concurrency = vscode.workspace.getConfiguration('baton').get<number | null>('concurrency') ?? undefined;
  app.select(await engine.start(input, { ...choices, concurrency, plan }));
  draft.spendChoices();
}

/** Starts a run with the draft, or continues the current one. If that fails, the draft stays as it was. */
export async function sendDraft(app: App, draft: Draft, text: string): Promise<void> {
  await app.currentRun();
  const { conversation, subTask, attachments } = draft;
  if (!text.trim() && !(conversation && attachments.length))
    throw new Error(conversation ? 'The message is empty. Write it first.' : 'The task is empty. Describe it first.');
  const input = { text: text.trim(), attachments: forOneMessage([...attachments, ...mentionedFiles(text)]) };
  if (conversation) {
    await app.models.ensureReady(draft.choices.model);
    await conversation.send(input, { subTask });
  } else await startRun(app, draft, input);
  draft.detach(...attachments).catch(app.showError);
}
