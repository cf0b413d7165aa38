import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import { codeTool } from '../../src/extension/code-tool';
import { agentOn } from '../support/tool-agent';

describe('the Code tool, on the TypeScript service', function () {
  this.timeout(120_000);
  const root = join(vscode.workspace.workspaceFolders![0].uri.fsPath, 'code-tool');
  const files = {
    'tsconfig.json': '{}',
    'math.ts':
      'export function add(a: number) {\n  const one = 1;\n  return a + one;\n}\nexport class Sum {\n  total() {}\n}\n',
    'main.ts': "// add is used below\nimport { add } from './math';\nconst text: string = add(1);\nparseInt(text);\n",
  };
  const agent = (options = {}) =>
    agentOn({}, { tools: [codeTool], host: { roots: [{ name: 'code', path: root }] }, ...options });

  before(async () => {
    mkdirSync(root);
    for (const [name, text] of Object.entries(files)) writeFileSync(join(root, name), text);
    const main = vscode.Uri.file(join(root, 'main.ts'));
    await vscode.window.showTextDocument(main);
    while (!vscode.languages.getDiagnostics(main).length) await delay(100);
  });
  after(() => vscode.commands.executeCommand('workbench.action.closeAllEditors'));

  it('finds definitions and references by name', async () => {
    const { ok } = await agent();
    const ask = (action, symbol) => ok('Code', { action, file_path: 'main.ts', symbol });
    assert.equal(await ask('definition', 'add'), 'math.ts\n1:export function add(a: number) {');
    assert.match(await ask('references', 'add'), /^main\.ts\n2:import.*\n3:const.*\nmath\.ts\n1:export/);
    assert.match(await ask('definition', 'parseInt'), /^lib\.\S+ \[outside the workspace\]$/);
  });

  it('lists symbols and problems', async () => {
    const { ok } = await agent();
    assert.equal(
      await ok('Code', { action: 'symbols', file_path: 'math.ts' }),
      'math.ts\n1:function add\n5:class Sum\n6:method Sum.total',
    );
    assert.match(await ok('Code', { action: 'symbols', symbol: 'Sum' }), /math\.ts\n5:class Sum/);
    assert.match(await ok('Code', { action: 'problems' }), /^main\.ts\n3:error: Type 'number' is not assignable/);
  });

  it('says what it cannot see, and shows nothing that the agent may not read', async () => {
    const { ok, fails, layer } = await agent({ deny: ['Read(math.ts)'] });
    await layer.write('new.ts', Buffer.from('add(2);'));
    const found = await ok('Code', { action: 'references', file_path: 'main.ts', symbol: 'add' });
    assert.match(found, /ignores the staged changes to new\.ts/);
    assert.doesNotMatch(found, /export function/);
    assert.match(await fails('Code', { action: 'symbols', file_path: 'new.ts' }), /cannot see staged files/);
  });
});
