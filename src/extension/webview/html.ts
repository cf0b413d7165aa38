import { randomUUID } from 'node:crypto';
import { Uri, type Webview } from 'vscode';

export type Entry = 'panel' | 'task';

const TITLES: Record<Entry, string> = { panel: 'Baton run', task: 'Baton task' };

/** Loads a bundle into a webview that can run no other script and reach no network. */
export function loadPage(webview: Webview, extensionUri: Uri, entry: Entry): void {
  const folder = Uri.joinPath(extensionUri, 'dist', 'webview');
  const asset = (extension: string) => webview.asWebviewUri(Uri.joinPath(folder, `${entry}.${extension}`)).toString();
  const nonce = randomUUID();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource}`,
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ];
  webview.options = { enableScripts: true, localResourceRoots: [folder] };
  webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${TITLES[entry]}</title>
    <link rel="stylesheet" href="${asset('css')}">
  </head>
  <body>
    <div id="root"></div>
    <script type="module" nonce="${nonce}" src="${asset('js')}"></script>
  </body>
</html>`;
}
