import * as vscode from 'vscode';
import { folderWorkspace, type Workspace } from '../staging/workspace';

export const editorWorkspace = (): Workspace =>
  folderWorkspace(...(vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath));
