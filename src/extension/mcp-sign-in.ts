import * as vscode from 'vscode';
import { plural } from '../protocol/format';
import type { SignInHost } from '../remote/mcp/sign-in';
import type { App } from './app';

const PREFIX = 'baton.signIn.';

/** OAuth for MCP servers, with tokens in SecretStorage. */
export const editorSignIn = ({ secrets }: vscode.ExtensionContext): SignInHost => ({
  secrets: { get: (key) => secrets.get(PREFIX + key), store: (key, value) => secrets.store(PREFIX + key, value) },
  async open(page, redirect) {
    const choice = await vscode.window.showInformationMessage(
      `An MCP server needs you to sign in at ${page.host}.`,
      'Sign In',
    );
    if (!choice) throw new Error('The user declined to sign in.');
    // In a remote window this forwards the port, so that the browser's answer reaches the extension.
    await vscode.env.asExternalUri(vscode.Uri.parse(redirect.href));
    if (!(await vscode.env.openExternal(vscode.Uri.parse(page.href))))
      throw new Error('The sign-in page did not open.');
  },
});

export function registerMcpSignOut(app: App): void {
  app.command('baton.signOutOfMcp', async () => {
    const { secrets } = app.context;
    const keys = (await secrets.keys()).filter((key) => key.startsWith(PREFIX));
    await Promise.all(keys.map((key) => secrets.delete(key)));
    void vscode.window.showInformationMessage(`Baton forgot its sign-in to ${plural(keys.length, 'MCP server')}.`);
  });
}
