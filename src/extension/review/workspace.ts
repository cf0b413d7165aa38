import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { absolutePath, folderWorkspace, workspacePath, type Root, type Workspace } from '../../staging/workspace';

let known: { folders: string; roots: readonly Root[] } | undefined;

const workspace: Workspace = {
  get roots() {
    const paths = (vscode.workspace.workspaceFolders ?? [])
      .filter(({ uri }) => uri.scheme === 'file')
      .map(({ uri }) => uri.fsPath);
    const folders = paths.join('\0');
    if (known?.folders !== folders) known = { folders, roots: folderWorkspace(...paths.filter(existsSync)).roots };
    return known.roots;
  },
  buffers: {
    paths: () => [...unsavedDocuments().keys()],
    read: async (path) => {
      const document = unsavedDocuments().get(path);
      return document && bytesOf(document);
    },
    edit: editDocument,
  },
  encoding: (path) => vscode.workspace.getConfiguration('files', fileUri(path)).get<string>('encoding'),
};

/** The window's folders and unsaved documents, as they are whenever it is asked. */
export const editorWorkspace = (): Workspace => workspace;

/** The workspace path of a document on disk, if it has one. */
export function pathOfUri(uri: vscode.Uri): string | undefined {
  if (uri.scheme !== 'file') return undefined;
  return workspacePath(workspace, realPath(uri.fsPath));
}

/** A file that is gone has the real path of its folder. */
function realPath(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
}

/** The editor's own name for a file, which differs from its real path where a folder was opened through a link. */
export function fileUri(path: string): vscode.Uri {
  const absolute = absolutePath(workspace, path);
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    const inner = existsSync(uri.fsPath) ? workspacePath(folderWorkspace(uri.fsPath), absolute) : undefined;
    if (inner !== undefined) return vscode.Uri.joinPath(uri, inner);
  }
  return vscode.Uri.file(absolute);
}

function unsavedDocuments(): Map<string, vscode.TextDocument> {
  const documents = new Map<string, vscode.TextDocument>();
  for (const document of vscode.workspace.textDocuments) {
    const path = document.isDirty ? pathOfUri(document.uri) : undefined;
    if (path) documents.set(path, document);
  }
  return documents;
}

const bytesOf = async (document: vscode.TextDocument): Promise<Uint8Array> =>
  vscode.workspace.encode(document.getText(), { encoding: document.encoding });

/** Changes only the lines that differ, so the cursor and the undo history stay useful. */
async function editDocument(path: string, expected: Uint8Array, bytes: Uint8Array): Promise<void> {
  const changed = new Error(`${path} was edited at the same moment. Try again.`);
  const document = unsavedDocuments().get(path);
  if (!document) throw changed;
  const { version, encoding } = document;
  const [{ diffLines, splitLines }, text, held] = await Promise.all([
    import('../../staging/lines'),
    vscode.workspace.decode(bytes, { encoding }),
    bytesOf(document),
  ]);
  if (document.version !== version || Buffer.compare(held, expected) !== 0) throw changed;
  const next = splitLines(text);
  const edit = new vscode.WorkspaceEdit();
  for (const { start, end, newStart, newEnd } of diffLines(splitLines(document.getText()), next))
    edit.replace(
      document.uri,
      document.validateRange(new vscode.Range(start, 0, end, 0)),
      next.slice(newStart, newEnd).join(''),
    );
  if (!(await vscode.workspace.applyEdit(edit))) throw changed;
}
