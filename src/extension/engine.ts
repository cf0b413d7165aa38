/** Everything heavy hangs from this module, which loads only once Baton is used. */
import * as vscode from 'vscode';
import { describeEvent } from '../protocol/describe';
import { messageOf } from '../protocol/format';
import { createEngine, type Engine } from '../run/engine';
import type { Workspace } from '../staging/workspace';
import type { App } from './app';
import { codeTool } from './code-tool';
import { editorSignIn } from './mcp-sign-in';
import { findRipgrep } from './ripgrep';

/** The user is waiting for whatever loaded the engine, so that goes first. */
const CLEAN_UP_AFTER_MS = 10_000;
const LOGGED = new Set(['runStarted', 'runResumed', 'runPaused', 'runEnded', 'requestLost', 'subTaskEnded']);

export function editorEngine(app: App, workspace: Workspace): Engine {
  const { context, log, models } = app;
  const engine = createEngine({
    workspace,
    models: models.catalog,
    ripgrep: findRipgrep(vscode.env.appRoot),
    interactive: true,
    trusted: () => vscode.workspace.isTrusted,
    tools: [codeTool],
    signIn: editorSignIn(context),
  });
  engine.subscribe((event, run) => {
    // Whoever starts a run, such as another extension, the user sees it and gets its requests.
    if (event.kind === 'runStarted' || event.kind === 'runResumed' || event.kind === 'asked') app.track(run);
    if (LOGGED.has(event.kind)) log.info(event.run, event.kind, event.subTask ?? '', describeEvent(event));
  });
  const cleaning = setTimeout(() => cleanUp(app, engine), CLEAN_UP_AFTER_MS);
  context.subscriptions.push({ dispose: () => clearTimeout(cleaning) });
  return engine;
}

function cleanUp({ log, runs }: App, engine: Engine): void {
  const days = vscode.workspace.getConfiguration('baton').get('keepRunsForDays', 0);
  if (days <= 0) return;
  engine
    .cleanUp(days, (id) => runs.has(id))
    .then(
      (ids) => ids.forEach((id) => log.info(`Deleted run ${id}, which ended over ${days} days ago.`)),
      (error: unknown) => log.warn(`Old runs were not cleaned up: ${messageOf(error)}`),
    );
}
