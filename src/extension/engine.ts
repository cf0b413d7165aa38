/** Everything heavy hangs from this module, which loads only once Baton is used. */
import * as vscode from 'vscode';
import type { ModelCatalog } from '../agent/model';
import { messageOf } from '../protocol/format';
import { createEngine, type Engine } from '../run/engine';
import { codeTool } from './code-tool';
import { findRipgrep } from './ripgrep';
import { editorWorkspace } from './review/workspace';

export function editorEngine(models: ModelCatalog, log: vscode.LogOutputChannel): Engine {
  const engine = createEngine({
    workspace: editorWorkspace(),
    models,
    ripgrep: findRipgrep(vscode.env.appRoot),
    interactive: true,
    trusted: () => vscode.workspace.isTrusted,
    tools: [codeTool],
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
