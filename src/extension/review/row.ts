import * as vscode from 'vscode';
import type { ReviewFile, ReviewHunk } from '../../staging/review-model';

/** A file, or those of its hunks that a row or the cursor stands for. */
export interface Part {
  file: ReviewFile;
  hunks: ReviewHunk[];
}

/** A row of the Changes tree. The commands in its menus get the row itself. */
export interface Row {
  item: vscode.TreeItem;
  children?(): Row[];
  run?: string;
  subTask?: string;
  attempt?: string;
  call?: string;
  conflict?: string;
  parts?: Part[];
}

export const icon = (id: string, color?: string): vscode.ThemeIcon =>
  new vscode.ThemeIcon(id, color === undefined ? undefined : new vscode.ThemeColor(color));

export const link = (command: string, ...args: unknown[]): vscode.Command => ({ title: '', command, arguments: args });

export const dotted = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(' · ');

export const wholeOf = (file: ReviewFile): Part => ({ file, hunks: file.hunks });
