import * as vscode from 'vscode';
import type { ReviewFile, ReviewHunk } from '../../staging/review-model';
import type { Branching, RowShape } from '../reconcile';

/** A file, or those of its hunks that a row or the cursor stands for. */
export interface Part {
  file: ReviewFile;
  hunks: ReviewHunk[];
}

/** A row of the Changes tree. The commands in its menus get the row itself. */
export interface Row extends Branching<Row> {
  item: vscode.TreeItem & { label: string; description?: string };
  run?: string;
  subTask?: string;
  attempt?: string;
  call?: string;
  conflict?: string;
  parts?: Part[];
}

/** The editor can redraw a row by itself only if it has an id, so any other row is known by all that it shows. */
export const ROW_SHAPE: RowShape<Row> = {
  idOf: ({ item }) => item.id ?? JSON.stringify(item),
  lookOf: ({ item }) => item,
};

export const link = (command: string, ...args: unknown[]): vscode.Command => ({ title: '', command, arguments: args });

export const dotted = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(' · ');

export const wholeOf = (file: ReviewFile): Part => ({ file, hunks: file.hunks });

export const wordsOf = ({ item }: Row): string => [item.label, item.description].filter(Boolean).join(', ');

/** What a row's action applies to. The editor passes no row if the tree is redrawn at the moment of the click. */
export function selectionOf(row: Row | undefined, selected?: Row[]): { run?: string; label: string; parts: Part[] } {
  if (!row) throw new Error('The list changed as you clicked, so nothing was done. Try again.');
  const parts = (selected?.includes(row) ? selected : [row]).flatMap((each) => each.parts ?? []);
  return { run: row.run, label: row.item.label, parts };
}
