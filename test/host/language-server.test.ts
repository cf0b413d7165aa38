import assert from 'node:assert/strict';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { batonHome } from '../../src/run/home';
import { eventually } from '../support/eventually';

const TEXT = `agents:
  api:
    description: Changes the *HTTP* layer.
    promptFile: api.md
    tools: [Read, Edit, mcp__db__query]
    disallowedTools: [Edit]
  lead:
    description: Leads.
    fleet: [api, writer]
mcpServers:
  db:
    command: db-server
`;

describe('the language server', function () {
  this.timeout(120_000);
  const root = path.join(vscode.workspace.workspaceFolders![0]!.uri.fsPath, 'definitions');
  const personal = path.join(batonHome(), 'agents.yaml');
  let document: vscode.TextDocument;

  const isRunning = () =>
    (process as any)._getActiveHandles().some((handle: any) => handle.spawnargs?.join().includes('language-server.js'));

  function write(name: string, text: string): vscode.Uri {
    const file = path.resolve(root, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text);
    return vscode.Uri.file(file);
  }

  const show = async (uri: vscode.Uri) => (await vscode.window.showTextDocument(uri, { preview: false })).document;

  /** Replaces the text without saving it, and returns the position of its `‸`. */
  async function type(text: string, into = document): Promise<vscode.Position> {
    const edit = new vscode.WorkspaceEdit();
    edit.replace(into.uri, new vscode.Range(0, 0, into.lineCount, 0), text.replace('‸', ''));
    assert.ok(await vscode.workspace.applyEdit(edit));
    return into.positionAt(text.indexOf('‸'));
  }

  const at = (text: string) => document.positionAt(document.getText().indexOf(text) + 1);
  const ask = (what: string, ...args: unknown[]) =>
    vscode.commands.executeCommand<any>(`vscode.execute${what}Provider`, ...args);
  const marks = (of = document) =>
    vscode.languages
      .getDiagnostics(of.uri)
      .flatMap(({ source, range }) => (source === 'Baton' ? [of.getText(range)] : []));

  before(() => {
    write('.baton/api.md', 'Keep handlers thin.');
    write(
      '.claude/agents/writer.md',
      '---\nname: writer\ndescription: Use for: docs\ntools: Read, Teleport\n---\nWrite.\n',
    );
  });
  beforeEach(() => document && type(TEXT));
  after(() => {
    rmSync(root, { recursive: true, force: true });
    rmSync(personal, { force: true });
  });

  it('starts when a definitions file is opened, and not for other YAML or Markdown', async () => {
    await show(write('other.yaml', 'a: 1'));
    await show(write('notes.md', '# Notes'));
    await eventually(() => assert.ok(vscode.extensions.getExtension('baton.baton')!.isActive));
    // A start that should not happen gives nothing to wait for.
    await sleep(1000);
    assert.ok(!isRunning());
    document = await show(write('.baton/agents.yaml', TEXT));
    await eventually(async () => assert.equal((await ask('CodeLens', document.uri)).length, 2));
    assert.ok(isRunning());
  });

  it('marks slips at their exact range while typing, and mends them', async () => {
    await type(TEXT.replace('Edit,', 'Grpe,').replace('    fleet', '    max_turns: 3\n    fleet'));
    await eventually(() => assert.deepEqual(marks(), ['Grpe', 'max_turns']));
    for (const slip of ['Grpe', 'max_turns']) {
      const actions = await ask('CodeAction', document.uri, new vscode.Range(at(slip), at(slip)), 'quickfix');
      await vscode.workspace.applyEdit(actions.find(({ title }: any) => title.startsWith('Change to')).edit);
    }
    assert.match(document.getText(), /Read, Grep,[^]*maxTurns: 3/);
    await eventually(() => assert.deepEqual(marks(), []));
  });

  it('completes keys, tools, models, choices and agent names in half-typed text', async () => {
    for (const [typed, wanted, unwanted] of [
      ['    ‸', 'maxTurns', 'description'],
      ['    max‸', 'maxTurns', 'checks'],
      ['    memory:\n      ‸', 'scope', 'maxTurns'],
      ['    tools: [Read, G‸', 'Grep', 'maxTurns'],
      ['    tools: [‸]', 'mcp__db__*', 'maxTurns'],
      ['    tools:\n      - ‸', 'Bash', 'maxTurns'],
      ['    model: ‸', 'sonnet', 'Bash'],
      ['    effort: h‸', 'high', 'sonnet'],
      ['    fleet: [coder, ‸]', 'writer', 'Bash'],
      ['    disallowedTools: ["Agent(‸)"]', 'explorer', 'Bash'],
      ['hooks:\n  - ‸', 'on', 'agents'],
      ['‸', 'limits', 'agents'],
    ] as const) {
      const position = await type(
        `mcpServers: { db: { command: db } }\nagents:\n  a:\n    description: A\n${typed}\nchecks:\n  t: x\n`,
      );
      const { items } = await ask('CompletionItem', document.uri, position);
      const labels = items
        .filter(({ kind }: any) => kind !== vscode.CompletionItemKind.Text)
        .map(({ label }: any) => label);
      assert.ok(labels.includes(wanted) && !labels.includes(unwanted), `${typed}: ${labels}`);
    }
  });

  it("explains keys and tools, and shows an agent's effective roster", async () => {
    const hover = async (text: string) => (await ask('Hover', document.uri, at(text)))[0].contents[0].value;
    assert.match((await hover('api:')).replaceAll('\\', ''), /Tools: Read, mcp__db__query\n/);
    assert.match(await hover('api:'), /\\\*HTTP\\\*/);
    assert.match(await hover('writer]'), /Claude Code[^]*Tools: Read$/);
    assert.match(await hover('promptFile'), /file with its instructions/);
    assert.match(await hover('Read,'), /Reads a file/);
  });

  it('goes to agents, servers and prompt files', async () => {
    const target = async (text: string) => {
      const [{ uri, range }] = await ask('Definition', document.uri, at(text));
      return `${path.basename(uri.fsPath)}:${range.start.line + 1}`;
    };
    assert.deepEqual(await Promise.all(['api, w', 'writer]', 'mcp__db', 'api.md'].map(target)), [
      'agents.yaml:2',
      'writer.md:2',
      'agents.yaml:11',
      'api.md:1',
    ]);
  });

  it('outlines the file, and offers a chat with each agent', async () => {
    const [agents] = await ask('DocumentSymbol', document.uri);
    assert.deepEqual(
      agents.children.map(({ name }: any) => name),
      ['api', 'lead'],
    );
    const lenses = await ask('CodeLens', document.uri);
    assert.deepEqual(
      lenses.map(({ range, command }: any) => [range.start.line, command.command, ...command.arguments]),
      [
        [1, 'baton.chatWithAgent', 'api'],
        [6, 'baton.chatWithAgent', 'lead'],
      ],
    );
  });

  it('serves Markdown agents, and follows one file from another', async () => {
    const markdown = await show(vscode.Uri.file(path.join(root, '.claude/agents/writer.md')));
    await eventually(() => assert.deepEqual(marks(markdown), ['Teleport']));
    const position = await type('---\nname: author\ndescription: Writes.\ntools: Read, ‸\n---\n', markdown);
    const { items } = await ask('CompletionItem', markdown.uri, position);
    assert.ok(items.some(({ label }: any) => label === 'Handoff'));
    await eventually(() => assert.deepEqual(marks(), ['writer']));
    write('.github/agents/writer.agent.md', '---\ndescription: Writes.\n---\n');
    await eventually(() => assert.deepEqual(marks(), []));
  });

  it('serves the personal file', async () => {
    const own = await show(write(personal, 'limits:\n  budgte: 20\n'));
    await eventually(() => assert.deepEqual(marks(own), ['budgte']));
  });

  it('stops when the last definitions file is closed', async () => {
    while (vscode.window.tabGroups.activeTabGroup.tabs.length > 0) {
      await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
    }
    await eventually(() => assert.ok(!isRunning()));
  });
});
