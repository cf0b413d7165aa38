/** Everything heavy hangs from this module, which loads only once Baton is used. */
import * as vscode from 'vscode';
import { messageOf } from '../protocol/format';
import { createEngine, type Engine } from '../run/engine';
import type { App } from './app';
import { codeTool } from './code-tool';
import { editorSignIn } from './mcp-sign-in';
import { findRipgrep } from './ripgrep';
import { editorWorkspace } from './review/workspace';

export function editorEngine({ context, log, models }: App): Engine {
  const engine = createEngine({
    // A run's paths depend on its roots, so the engine keeps the ones that it began with.
    workspace: { ...editorWorkspace() },
    models: models.catalog,
    ripgrep: findRipgrep(vscode.env.appRoot),
    interactive: true,
    trusted: () => vscode.workspace.isTrusted,
    tools: [codeTool],
    signIn: editorSignIn(context),
  });
  const days = vscode.workspace.getConfiguration('baton').get('keepRunsForDays', 0);
  if (days > 0) {
    engine.cleanUp(days).then(
      (ids) => ids.forEach((id) => log.info(`Deleted run ${id}, which ended over ${days} days ago.`)),
      (error: unknown) => log.warn(`Old runs were not cleaned up: ${messageOf(error)}`),
    );
  }
  return engine;
}
