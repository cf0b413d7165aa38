/** Turns what the user points at into attachments. */
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { MAX_ATTACHMENT_BYTES } from '../../protocol/attachments';
import type { Attachment } from '../../protocol/input';
import { decodeImage } from '../../staging/image';
import { isSecret } from '../../protocol/secrets';
import { plainText } from '../app';
import { answered } from '../prompts';
import { pathOfUri } from '../review/workspace';

const MAX_TEXT_CHARS = 100_000;
const MAX_PROBLEMS = 200;

function checkLength(name: string, text: string): string {
  if (text.length <= MAX_TEXT_CHARS) return text;
  const limit = MAX_TEXT_CHARS.toLocaleString('en');
  throw new Error(`${name} is over ${limit} characters. Attach less, or name a workspace file for agents to search.`);
}

/** A workspace file goes by name, so that agents read it as it is staged. Any other is copied in. */
export async function attachmentOfUri(uri: vscode.Uri): Promise<Attachment> {
  const name = basename(uri.path);
  const { size, type } = await vscode.workspace.fs.stat(uri);
  const path = pathOfUri(uri);
  if (type & vscode.FileType.Directory) {
    if (path !== undefined) return { kind: 'data', name: `${path || name}/`, value: { folder: path || '.' } };
    throw new Error(`${name} is outside the workspace, where agents cannot read. Add it to the workspace first.`);
  }
  if (path) return { kind: 'file', path };
  if (size > MAX_ATTACHMENT_BYTES)
    throw new Error(`${name} is over ${MAX_ATTACHMENT_BYTES / 1e6} MB. Attach a smaller file.`);
  return attachmentOfBytes(uri.path, await vscode.workspace.fs.readFile(uri));
}

export async function attachmentOfBytes(path: string, bytes: Uint8Array): Promise<Attachment> {
  const name = basename(path);
  const file = await (await import('../../staging/text')).decodeText(bytes);
  if (file) return attachmentOfText(path, file.text);
  const image = await decodeImage(name, bytes);
  if (image) return { kind: 'image', name, source: image.source };
  throw new Error(`${name} is a binary file. Attach text, or a PNG, JPEG, GIF or WebP image.`);
}

/** Data goes as it is written: parsing it would drop comments and round large numbers. */
export async function attachmentOfText(path: string, text: string): Promise<Attachment> {
  const name = basename(path);
  checkLength(name, text);
  // The engine guards workspace files by their paths. A copy has none, so it is asked about here.
  if (isSecret(path)) {
    const question = plainText(`${name} may hold secrets. Send its content to the model?`);
    answered(await vscode.window.showWarningMessage(question, { modal: true }, 'Attach'));
  }
  return { kind: 'data', name, value: text };
}

/** Each selection of the active editor or, with nothing selected, its whole document. */
export async function attachmentsOfEditor(): Promise<Attachment[]> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error('No text editor is open. Open a file and select the lines to attach.');
  const { document } = editor;
  const path = pathOfUri(document.uri);
  const name = path ?? basename(document.uri.path);
  const selections = editor.selections.filter(({ isEmpty }) => !isEmpty);
  if (!selections.length)
    return [path ? { kind: 'file', path } : await attachmentOfText(document.uri.path, document.getText())];
  return selections.map((selection) => ({
    kind: 'selection',
    path: name,
    from: selection.start.line + 1,
    // A selection of whole lines ends at the start of the next.
    to: selection.end.line + (selection.end.character ? 1 : 0),
    text: checkLength('The selection', document.getText(selection)),
  }));
}

/** The errors and warnings of one file or, without one, of the workspace. */
export function attachmentOfProblems(only?: vscode.Uri): Attachment {
  const { Error: error, Warning: warning } = vscode.DiagnosticSeverity;
  const files = only ? [[only, vscode.languages.getDiagnostics(only)] as const] : vscode.languages.getDiagnostics();
  const problems = files.flatMap(([uri, diagnostics]) => {
    const path = pathOfUri(uri);
    if (!path) return [];
    return diagnostics
      .filter(({ severity }) => severity <= warning)
      .map(({ range, severity, message }) => ({
        path,
        line: range.start.line + 1,
        severity: severity === error ? 'error' : 'warning',
        message,
      }));
  });
  if (!problems.length) throw new Error(`${only ? 'This file' : 'The workspace'} has no errors or warnings to attach.`);
  if (problems.length <= MAX_PROBLEMS) return { kind: 'problems', problems };
  const errors = problems.filter(({ severity }) => severity === 'error');
  const kept = [...errors, ...problems.filter(({ severity }) => severity !== 'error')].slice(0, MAX_PROBLEMS);
  void vscode.window.showWarningMessage(`Baton attached ${MAX_PROBLEMS} of ${problems.length} problems, errors first.`);
  return { kind: 'problems', problems: kept };
}
