import assert from 'node:assert/strict';
import * as vscode from 'vscode';

describe('the installed extension', () => {
  it('activates, and registers every command that it declares or links to', async () => {
    const extension = vscode.extensions.getExtension('baton.baton')!;
    await extension.activate();
    const registered = new Set(await vscode.commands.getCommands());
    const { contributes } = extension.packageJSON;
    const declared: string[] = contributes.commands.map(({ command }: { command: string }) => command);
    const linked = JSON.stringify(contributes).match(/(?<=\(command:|"onCommand:)[\w.]+/g) ?? [];
    assert.ok(linked.includes('baton.runDemo'));
    assert.deepEqual(
      [...declared, ...linked].filter((command) => !registered.has(command)),
      [],
    );
  });
});
