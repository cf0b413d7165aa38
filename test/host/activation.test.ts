import assert from 'node:assert/strict';
import * as vscode from 'vscode';

describe('the installed extension', () => {
  it('activates, and registers every command that it declares', async () => {
    const extension = vscode.extensions.getExtension('baton.baton')!;
    await extension.activate();
    const registered = new Set(await vscode.commands.getCommands());
    const declared: { command: string }[] = extension.packageJSON.contributes.commands;
    assert.deepEqual(
      declared.map(({ command }) => command).filter((command) => !registered.has(command)),
      [],
    );
  });
});
