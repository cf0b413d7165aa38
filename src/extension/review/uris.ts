import * as vscode from 'vscode';
import type { Version } from '../../protocol/review-files';

/** The right side of a change. It follows the proposal, and saving it edits the proposal. */
export const PROPOSED = 'baton-proposed';
/** The right side of a conflict. Saving it keeps a draft, since auto-save must not resolve anything. */
export const CONFLICT = 'baton-conflict';
/** Read-only: the left side of a change, or one fixed version. */
export const FIXED = 'baton-version';

/** What a review document shows. */
export interface Address {
  run: string;
  path: string;
  /** The proposed side with its rejected hunks. */
  offered?: true;
  /** The left side of the change at this path, which is not `path` for a rename. */
  baseOf?: string;
  version?: Version;
  conflict?: string;
}

/** Only the scheme and the query vary, or the multi-file diff would call the file renamed. */
export const uriOf = (scheme: string, { path, ...rest }: Address): vscode.Uri =>
  vscode.Uri.from({ scheme, path: `/${path}`, query: JSON.stringify(rest) });

export function addressOf(uri: vscode.Uri | undefined): Address | undefined {
  if (!uri?.query || ![PROPOSED, CONFLICT, FIXED].includes(uri.scheme)) return undefined;
  return { ...(JSON.parse(uri.query) as Address), path: uri.path.slice(1) };
}

export const documentAt = (uri: vscode.Uri): vscode.TextDocument | undefined =>
  vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());

/** The document of a tab or, for a diff, its right side. */
export function uriOfTab(tab: vscode.Tab | undefined): vscode.Uri | undefined {
  const input = tab?.input;
  if (input instanceof vscode.TabInputTextDiff) return input.modified;
  return input instanceof vscode.TabInputText ? input.uri : undefined;
}

export const activeUri = (): vscode.Uri | undefined =>
  uriOfTab(vscode.window.tabGroups.activeTabGroup.activeTab) ?? vscode.window.activeTextEditor?.document.uri;
