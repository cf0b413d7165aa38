import * as vscode from 'vscode';
import { diffLines, joinLines, linesOf, splitLines, withEdits } from '../../staging/lines';

/**
 * The editor saves a file with one kind of line end, and with U+FFFD for bytes that it could not decode. This takes
 * from what it saved only the lines that the user changed.
 */
export async function onlyTyped(
  shown: Uint8Array | undefined,
  saved: Uint8Array,
  encoding = 'utf8',
): Promise<Uint8Array> {
  if (!shown) return saved;
  const { decode } = vscode.workspace;
  const [oldText, newText] = await Promise.all([decode(shown, { encoding }), decode(saved, { encoding })]);
  const isLossy = Buffer.compare(await vscode.workspace.encode(oldText, { encoding }), shown) !== 0;
  const [old, next] = [shown, saved].map((bytes) => linesOf({ bytes, mode: 'file' }));
  if (!old || !next || (!isLossy && new Set(oldText.match(/\r\n|\r|\n/g)).size < 2)) return saved;

  const [oldLines = [], newLines = []] = [oldText, newText].map((text) => splitLines(text.replaceAll(/\r\n?/g, '\n')));
  const edits = diffLines(oldLines, newLines);
  const typed = edits.flatMap(({ newStart, newEnd }) => newLines.slice(newStart, newEnd)).join('');
  if (isLossy && /[\u0080-\uffff]/.test(typed))
    throw new Error(`This file is not in ${encoding}, so the edit would damage it. Use "Reopen with Encoding" first.`);
  return joinLines(withEdits(old, next, edits));
}
