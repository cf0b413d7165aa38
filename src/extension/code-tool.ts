/** `Code`: what the editor's language services know. They see the editor's files, never an agent's staged ones. */
import { existsSync, realpathSync } from 'node:fs';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import * as z from 'zod';
import { headline, someOf } from '../protocol/format';
import { isWithin } from '../protocol/paths';
import { absolutePath, workspacePath } from '../staging/workspace';
import { decodeFile } from '../tools/files';
import { escapeRegex } from '../tools/search/patterns';
import { defineTool, type ToolContext } from '../tools/tool';

const MAX_ROWS = 200;
const MAX_ROW_CHARACTERS = 200;
const TIMEOUT_MS = 30_000;
const NOTHING = 'Nothing found. The language may have no service here, or it may still be loading; confirm with Grep.';

const input = z.object({
  action: z.enum(['definition', 'references', 'symbols', 'problems']),
  file_path: z.string().optional(),
  symbol: z.string().optional().describe('A name in the file; for symbols with no file, a workspace query'),
  line: z.int().optional(),
});
type Input = z.infer<typeof input>;
type Row = { uri: vscode.Uri; line: number; text?: string };

export const codeTool = defineTool({
  name: 'Code',
  description: "Ask the editor's language services. They do not see staged changes.",
  input,
  effect: 'read',
  title: ({ action, symbol, file_path }) => ['Code', action, symbol ?? file_path].filter(Boolean).join(' '),
  async run(input, context) {
    const path = input.file_path ? await context.readable(input.file_path) : '';
    const { action } = input;
    const find = action === 'problems' ? problems : action === 'symbols' ? symbols : locations;
    const found = await listing(await find(input, path, context), path, context);
    const staged = await stagedPaths(context);
    return [
      found || (action === 'problems' ? 'None reported.' : NOTHING),
      action === 'problems' && '[many languages check only the files that the user has open]',
      staged.length > 0 && `[this ignores the staged changes to ${someOf(staged)}; check those with Grep or Read]`,
    ]
      .filter(Boolean)
      .join('\n');
  },
});

async function ask<T>(command: string, ...args: unknown[]): Promise<T[]> {
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<never>((_, reject) => {
    timer = setTimeout(reject, TIMEOUT_MS, new Error('The language service did not answer. Use Grep.'));
  });
  const answer = vscode.commands.executeCommand<T[] | undefined>(`vscode.execute${command}Provider`, ...args);
  return (await Promise.race([answer, timeout]).finally(() => clearTimeout(timer))) ?? [];
}

/** By way of the editor's own name for the folder, which may lead through a link. */
function uriOf({ layer: { workspace } }: ToolContext, path: string): vscode.Uri {
  const absolute = absolutePath(workspace, path);
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    const inner = workspacePath({ roots: [{ name: '', path: realPath(uri) }] }, absolute);
    if (inner !== undefined) return vscode.Uri.joinPath(uri, inner);
  }
  return vscode.Uri.file(absolute);
}

function realPath({ fsPath }: vscode.Uri): string {
  return existsSync(fsPath) ? realpathSync.native(fsPath) : fsPath;
}

async function open(context: ToolContext, path: string): Promise<vscode.TextDocument> {
  const uri = uriOf(context, path);
  if (!existsSync(uri.fsPath))
    throw new Error(`The editor has no ${path}; it cannot see staged files. Use Grep or Read.`);
  return vscode.workspace.openTextDocument(uri);
}

async function locations({ action, symbol, line = 1 }: Input, path: string, context: ToolContext): Promise<Row[]> {
  if (!path || !symbol)
    throw new Error(`${action} needs file_path and symbol, and line if the name has several meanings.`);
  const document = await open(context, path);
  const name = symbol.split(/\.|::/).at(-1) ?? symbol;
  const word = new RegExp(`(?<![\\p{L}\\p{N}_$])${escapeRegex(name)}(?![\\p{L}\\p{N}_$])`, 'gu');
  // Staged edits may have moved the line, and the nearest mention may be a comment, so the few nearest are tried.
  const positions = [...document.getText().matchAll(word)].map(({ index }) => document.positionAt(index));
  positions.sort((a, b) => Math.abs(a.line + 1 - line) - Math.abs(b.line + 1 - line));
  if (!positions.length)
    throw new Error(`${name} is not in the editor's ${path}, which lacks staged changes. Use Grep.`);
  for (const position of positions.slice(0, 5)) {
    const command = action === 'definition' ? 'Definition' : 'Reference';
    const found = await ask<vscode.Location | vscode.LocationLink>(command, document.uri, position);
    if (!found.length) continue;
    return found.map((at) =>
      'uri' in at
        ? { uri: at.uri, line: at.range.start.line }
        : { uri: at.targetUri, line: (at.targetSelectionRange ?? at.targetRange).start.line },
    );
  }
  return [];
}

async function symbols({ symbol }: Input, path: string, context: ToolContext): Promise<Row[]> {
  const label = ({ kind, name }: Pick<vscode.DocumentSymbol, 'kind' | 'name'>) =>
    `${vscode.SymbolKind[kind].toLowerCase()} ${name}`;
  if (!path) {
    if (!symbol) throw new Error('symbols needs file_path for an outline, or symbol to search the workspace.');
    const found = await ask<vscode.SymbolInformation>('WorkspaceSymbol', symbol);
    return found.map((one) => ({ uri: one.location.uri, line: one.location.range.start.line, text: label(one) }));
  }
  const { uri } = await open(context, path);
  const { Function, Method, Constructor } = vscode.SymbolKind;
  const outline = (all: vscode.DocumentSymbol[], owner: string): Row[] =>
    all.flatMap((one) => [
      { uri, line: one.selectionRange.start.line, text: label({ kind: one.kind, name: owner + one.name }) },
      ...([Function, Method, Constructor].includes(one.kind) ? [] : outline(one.children, `${owner}${one.name}.`)),
    ]);
  return outline(await ask<vscode.DocumentSymbol>('DocumentSymbol', uri), '');
}

async function problems(_: Input, path: string, { layer }: ToolContext): Promise<Row[]> {
  return vscode.languages.getDiagnostics().flatMap(([uri, diagnostics]) => {
    const file = diagnostics.length && uri.scheme === 'file' && workspacePath(layer.workspace, realPath(uri));
    if (!file || !isWithin(path, file)) return [];
    return diagnostics
      .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
      .map(({ range, severity, message }) => ({
        uri,
        line: range.start.line,
        text: `${vscode.DiagnosticSeverity[severity].toLowerCase()}: ${message.replace(/\s+/g, ' ')}`,
      }));
  });
}

/** As `Grep` prints it: a path, then its `line:text` rows. */
async function listing(rows: Row[], named: string, context: ToolContext): Promise<string> {
  const lines: string[] = [];
  let previous = '';
  rows.sort((a, b) => a.uri.path.localeCompare(b.uri.path) || a.line - b.line);
  for (const { uri, line, text } of rows.slice(0, MAX_ROWS)) {
    const path = uri.scheme === 'file' ? workspacePath(context.layer.workspace, realPath(uri)) : undefined;
    const shown = path !== undefined && (path === named || context.mayShow(path));
    const heading = shown
      ? path
      : path
        ? `${path} [may hold secrets]`
        : `${basename(uri.path)} [outside the workspace]`;
    if (heading !== previous) lines.push(heading);
    previous = heading;
    if (!shown) continue;
    const source = text ?? (await vscode.workspace.openTextDocument(uri)).lineAt(line).text;
    lines.push(`${line + 1}:${headline(source, text ? 2 * MAX_ROW_CHARACTERS : MAX_ROW_CHARACTERS)}`);
  }
  if (rows.length > MAX_ROWS) lines.push(`[${rows.length - MAX_ROWS} more]`);
  return lines.join('\n');
}

/** The overlay also holds unsaved documents, which the language services do see. */
async function stagedPaths({ layer }: ToolContext): Promise<string[]> {
  const dirty = vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === 'file');
  const unsaved = new Map(dirty.map((document) => [workspacePath(layer.workspace, realPath(document.uri)), document]));
  const staged: string[] = [];
  for (const [path, content] of await layer.overlay()) {
    const document = unsaved.get(path);
    const text = document && content && (await decodeFile(layer, path, content.bytes))?.text;
    if (!document || text !== document.getText()) staged.push(path);
  }
  return staged.sort();
}
