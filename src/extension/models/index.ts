import * as vscode from 'vscode';
import { type ModelCatalog, ModelError } from '../../agent/model';
import { ModelStore } from './store';

export interface EditorModels {
  /** Follows the user's settings and keys as they change. */
  catalog: ModelCatalog;
  /** Lets the user choose a model for one task. */
  pick(current?: string): Promise<string | undefined>;
  /** Sets up a model on first use. It throws if the user backs out, or the model cannot be used. */
  ensureReady(model?: string): Promise<void>;
}

export function registerModels(context: vscode.ExtensionContext, log: vscode.LogOutputChannel): EditorModels {
  const store = new ModelStore(context.secrets, log);
  context.subscriptions.push(
    store,
    vscode.commands.registerCommand('baton.setApiKey', async () => (await import('./connect')).setApiKey(store)),
    vscode.commands.registerCommand('baton.chooseDefaultModel', async () =>
      (await import('./choose')).chooseDefaultModel(store),
    ),
  );
  const catalog: ModelCatalog = {
    resolve: async (name, effort) => (await store.catalog()).resolve(name, effort),
    keys: () => store.keys,
    searchWeb: async (query, options) => (await store.catalog()).searchWeb(query, options),
  };
  return {
    catalog,
    pick: async (current) =>
      (await import('./choose')).pickModel(store, { purpose: 'The model for this task', current }),
    async ensureReady(model) {
      try {
        await catalog.resolve(model);
      } catch (error) {
        if (!(error instanceof ModelError) || error.kind !== 'credentials') throw error;
        if (!(await (await import('./choose')).firstRun(store)))
          throw new Error('Baton has no model to work with. Run "Baton: Set API key" or "Baton: Choose model".');
        await catalog.resolve(model);
      }
    },
  };
}
