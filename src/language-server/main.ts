import { fileURLToPath } from 'node:url';
import { TextDocument } from 'vscode-languageserver-textdocument';
import {
  CodeActionKind,
  createConnection,
  TextDocuments,
  TextDocumentSyncKind,
  type TextDocumentIdentifier,
} from 'vscode-languageserver/node';
import { messageOf } from '../protocol/format';
import { classify } from '../roster/discover';
import { loadRoster, type Roster } from '../roster/load';
import { complete } from './completion';
import { diagnostics, quickFixes } from './diagnostics';
import { definition, hover } from './navigation';
import type { OpenFile } from './open-file';
import { lenses, outline } from './outline';

const TYPING_PAUSE_MS = 120;

const connection = createConnection();
const documents = new TextDocuments(TextDocument);
/** By the folders that they were loaded from. Any change empties it. */
const rosters = new Map<string, Promise<Roster>>();
let [home, folders] = ['', [] as string[]];
let timer: NodeJS.Timeout | undefined;

const pathsOf = (list: { uri: string }[] | null | undefined) =>
  (list ?? []).filter(({ uri }) => uri.startsWith('file:')).map(({ uri }) => fileURLToPath(uri));

async function open({ uri }: TextDocumentIdentifier): Promise<OpenFile | undefined> {
  const [live, file] = [documents.get(uri), fileURLToPath(uri)];
  const { format, root } = classify(file, home) ?? {};
  if (!live || !format) return undefined;
  // The live document changes in place, and the roster's offsets are for its text as it is now.
  const document = TextDocument.create(uri, live.languageId, live.version, live.getText());
  // A file from a project that is not open is checked against that project.
  const roots = root === undefined || folders.includes(root) ? folders : [root];
  const buffers = new Map(documents.all().map((each) => [fileURLToPath(each.uri), each.getText()]));
  const roster = rosters.get(roots.join()) ?? loadRoster({ roots, home, buffers });
  rosters.set(roots.join(), roster);
  const place = { kind: root === undefined ? 'user' : 'workspace', folder: root ?? home } as const;
  return { ...(await roster), document, file, place, isYaml: format === 'yaml' };
}

/** One file can mend or break another, so all that are open are checked again. */
function changed(): void {
  rosters.clear();
  clearTimeout(timer);
  timer = setTimeout(() => {
    Promise.all(documents.all().map(publish)).catch((error: unknown) => connection.console.error(messageOf(error)));
  }, TYPING_PAUSE_MS);
}

async function publish({ uri, version }: TextDocument): Promise<void> {
  const file = await open({ uri });
  if (!file || documents.get(uri)?.version !== version) return;
  await connection.sendDiagnostics({ uri, version, diagnostics: diagnostics(file) });
}

const answering =
  <Params extends { textDocument: TextDocumentIdentifier }, Result>(
    answer: (file: OpenFile, params: Params) => Result,
  ) =>
  async (params: Params) => {
    const file = await open(params.textDocument);
    return file && answer(file, params);
  };

connection.onInitialize(({ initializationOptions, workspaceFolders }) => {
  home = fileURLToPath((initializationOptions as { home: string }).home);
  folders = pathsOf(workspaceFolders);
  return {
    capabilities: {
      textDocumentSync: TextDocumentSyncKind.Incremental,
      completionProvider: { triggerCharacters: [' ', '[', '('] },
      hoverProvider: true,
      definitionProvider: true,
      documentSymbolProvider: { label: 'Baton' },
      codeActionProvider: { codeActionKinds: [CodeActionKind.QuickFix] },
      codeLensProvider: {},
      workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
    },
  };
});
connection.onInitialized(() => {
  connection.workspace.onDidChangeWorkspaceFolders(async () => {
    folders = pathsOf(await connection.workspace.getWorkspaceFolders());
    changed();
  });
});

connection.onCompletion(answering((file, { position }) => complete(file, file.document.offsetAt(position))));
connection.onHover(answering((file, { position }) => hover(file, file.document.offsetAt(position))));
connection.onDefinition(answering((file, { position }) => definition(file, file.document.offsetAt(position))));
connection.onCodeAction(answering((file, { range }) => quickFixes(file, range)));
connection.onDocumentSymbol(answering(outline));
connection.onCodeLens(answering(lenses));
connection.onDidChangeWatchedFiles(changed);
documents.onDidChangeContent(changed);
documents.onDidClose(({ document: { uri } }) => {
  void connection.sendDiagnostics({ uri, diagnostics: [] });
  changed();
});

documents.listen(connection);
connection.listen();
