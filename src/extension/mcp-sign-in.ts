import * as vscode from 'vscode';
import { plural } from '../protocol/format';
import type { SignInHost } from '../remote/mcp/sign-in';
import type { App } from './app';

const PREFIX = 'baton.signIn.';

const ANSWER_PATH = '/signed-in';

/** OAuth for MCP servers, with tokens in SecretStorage. */
export function editorSignIn({ secrets, extension, subscriptions }: vscode.ExtensionContext): SignInHost {
  const answers = new vscode.EventEmitter<URLSearchParams>();
  const handleUri = ({ path, query }: vscode.Uri) => {
    if (path === ANSWER_PATH) answers.fire(new URLSearchParams(query));
  };
  subscriptions.push(answers, vscode.window.registerUriHandler({ handleUri }));
  return {
    secrets: { get: (key) => secrets.get(PREFIX + key), store: (key, value) => secrets.store(PREFIX + key, value) },
    onAnswer: answers.event,
    // A remote desktop window forwards the port. An editor in a browser cannot, but has a page that takes answers.
    async returnAddress(loopback) {
      const inBrowser = vscode.env.uiKind === vscode.UIKind.Web;
      const address = inBrowser ? `${vscode.env.uriScheme}://${extension.id}${ANSWER_PATH}` : loopback.href;
      return (await vscode.env.asExternalUri(vscode.Uri.parse(address))).toString(true);
    },
    async open(page) {
      const choice = await vscode.window.showInformationMessage(
        `An MCP server needs you to sign in at ${page.host}.`,
        'Sign In',
      );
      if (!choice) throw new Error('The user declined to sign in.');
      // The editor opens a string as it is, whereas a Uri loses the escapes of the address within its query.
      if (!(await vscode.env.openExternal(page.href as unknown as vscode.Uri)))
        throw new Error('The sign-in page did not open.');
    },
  };
}

export function registerMcpSignOut(app: App): void {
  app.command('baton.signOutOfMcp', async () => {
    const { secrets } = app.context;
    const keys = (await secrets.keys()).filter((key) => key.startsWith(PREFIX));
    await Promise.all(keys.map((key) => secrets.delete(key)));
    void vscode.window.showInformationMessage(`Baton forgot its sign-in to ${plural(keys.length, 'MCP server')}.`);
  });
}
