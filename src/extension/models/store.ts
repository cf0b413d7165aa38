import * as vscode from 'vscode';
import type { Catalog } from '../../models/catalog';
import { type EditorConfig, readConfig, secretName, SECTION } from './settings';

/** Holds a catalog that matches the user's current settings and keys. */
export class ModelStore implements vscode.Disposable {
  readonly #listeners: vscode.Disposable[];
  #catalog: Promise<Catalog> | undefined;
  /** Every key that has been in use, since a run may still hold one that was replaced. */
  keys: string[] = [];

  constructor(
    private readonly secrets: vscode.SecretStorage,
    readonly log: vscode.LogOutputChannel,
  ) {
    this.#listeners = [
      secrets.onDidChange(({ key }) => key.startsWith('apiKey ') && this.#reset()),
      vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration(SECTION) && this.#reset()),
    ];
  }

  config(): Promise<EditorConfig> {
    return readConfig(this.secrets);
  }

  catalog(): Promise<Catalog> {
    this.#catalog ??= Promise.all([import('../../models/catalog'), this.config()]).then(
      ([{ createCatalog }, config]) => {
        const catalog = createCatalog(config);
        this.keys = [...new Set([...this.keys, ...catalog.keys()])];
        return catalog;
      },
      (error: unknown) => {
        this.#catalog = undefined;
        throw error;
      },
    );
    return this.#catalog;
  }

  async hasKey(provider: string, baseUrl: string): Promise<boolean> {
    return (await this.secrets.get(secretName(provider, baseUrl))) !== undefined;
  }

  /** With no key, it removes the stored one. */
  async saveKey(provider: string, baseUrl: string, key: string | undefined): Promise<void> {
    const name = secretName(provider, baseUrl);
    await (key ? this.secrets.store(name, key) : this.secrets.delete(name));
    this.#reset();
  }

  dispose(): void {
    for (const listener of this.#listeners) listener.dispose();
  }

  #reset(): void {
    this.#catalog = undefined;
  }
}
