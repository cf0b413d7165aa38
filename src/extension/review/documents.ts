import * as vscode from 'vscode';
import type { Version } from '../../protocol/review-files';
import type { Run } from '../../run/api';
import type { OpenConflict } from '../../staging/conflicts';
import type { App } from '../app';
import { draftOf, saveDraft } from './conflicts';
import { addressOf, CONFLICT, documentAt, FIXED, PROPOSED, type Address } from './uris';
import type { ReviewWatcher } from './watcher';

interface Shown {
  version: Version;
  mtime: number;
  conflict?: OpenConflict;
}

/** Serves the sides of diffs as files, so that the editor's own decoding, editing and saving work on them. */
class ReviewFiles implements vscode.FileSystemProvider {
  readonly #changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  /** What each document was last given, which is what an edit to it starts from. */
  readonly #read = new Map<string, Shown>();
  readonly #current = new Map<string, Shown>();
  readonly onDidChangeFile = this.#changed.event;

  constructor(
    private readonly app: App,
    private readonly watcher: ReviewWatcher,
  ) {}

  async #look(uri: vscode.Uri): Promise<{ run: Run; address: Address; shown: Shown }> {
    const address = addressOf(uri);
    if (!address) throw vscode.FileSystemError.FileNotFound(uri);
    const run = await this.app.run(address.run);
    const conflict = address.conflict === undefined ? undefined : await this.watcher.conflict(run, address.conflict);
    const version = conflict ? draftOf(this.app, conflict) : versionAt(run, address);
    const known = this.#current.get(uri.toString());
    const mtime = known?.version === version ? known.mtime : Math.max(Date.now(), (known?.mtime ?? 0) + 1);
    const shown = { version, mtime, conflict };
    this.#current.set(uri.toString(), shown);
    return { run, address, shown };
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    const { run, address, shown } = await this.#look(uri);
    // Saving merges with whatever arrived meanwhile, so the editor need not call the file newer.
    const { version, mtime } = (documentAt(uri)?.isDirty && this.#read.get(uri.toString())) || shown;
    const content = run.review.content(version);
    const isEditable = !address.offered && content && content.mode !== 'link';
    const permissions = isEditable ? undefined : vscode.FilePermission.Readonly;
    return { type: vscode.FileType.File, ctime: 0, mtime, size: content?.bytes.length ?? 0, permissions };
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    const { run, shown } = await this.#look(uri);
    this.#read.set(uri.toString(), shown);
    return run.review.content(shown.version)?.bytes ?? new Uint8Array();
  }

  async writeFile(uri: vscode.Uri, saved: Uint8Array): Promise<void> {
    const { run, address, shown } = await this.#look(uri);
    const { version, conflict } = this.#read.get(uri.toString()) ?? shown;
    const { onlyTyped } = await import('./hand-edit');
    const bytes = await onlyTyped(run.review.content(version)?.bytes, saved, documentAt(uri)?.encoding);
    const written = {
      version: run.review.staging.blobs.put({ bytes, mode: run.review.content(version)?.mode ?? 'file' }),
      mtime: Date.now(),
      conflict,
    };
    if (conflict) await saveDraft(this.app, conflict, written.version);
    else await run.review.edit(run.review.files().get(address.path)?.headPath ?? address.path, version, bytes);
    for (const versions of [this.#read, this.#current]) versions.set(uri.toString(), written);
  }

  /** Reloads the open documents whose content has changed. */
  async refresh(run: Run): Promise<void> {
    for (const { uri } of vscode.workspace.textDocuments) {
      const read = this.#read.get(uri.toString());
      if (read && addressOf(uri)?.run === run.state.id && (await this.#look(uri)).shown.version !== read.version)
        this.#changed.fire([{ type: vscode.FileChangeType.Changed, uri }]);
    }
  }

  watch = (): vscode.Disposable => new vscode.Disposable(() => undefined);
  readDirectory = (): [] => [];
  createDirectory = refuse;
  delete = refuse;
  rename = refuse;
}

function refuse(): never {
  throw vscode.FileSystemError.NoPermissions(
    'A proposed file can be edited, but not moved or deleted. Reject it instead.',
  );
}

function versionAt(run: Run, { path, baseOf, version, offered }: Address): Version {
  if (version !== undefined) return version;
  const file = run.review.files().get(baseOf ?? path);
  if (!file) return null;
  return baseOf === undefined ? (offered ? file.change.after : file.head) : file.change.before;
}

export function registerDocuments(app: App, watcher: ReviewWatcher): void {
  const files = new ReviewFiles(app, watcher);
  app.context.subscriptions.push(
    ...[PROPOSED, CONFLICT, FIXED].map((scheme) =>
      vscode.workspace.registerFileSystemProvider(scheme, files, {
        isCaseSensitive: true,
        isReadonly: scheme === FIXED,
      }),
    ),
    watcher.onDidChange((run) => files.refresh(run).catch(app.showError)),
  );
}

/** Typing on a proposed side counts only once it is saved. */
export async function saveProposedEdits(run: Run): Promise<void> {
  for (const document of vscode.workspace.textDocuments) {
    const address = document.isDirty && document.uri.scheme === PROPOSED ? addressOf(document.uri) : undefined;
    if (address?.run === run.state.id && !(await document.save()))
      throw new Error(`Your edit to the proposed ${address.path} could not be saved. Save or revert it first.`);
  }
}
