import * as vscode from 'vscode';
import { LanguageClient, TransportKind } from 'vscode-languageclient/node';
import type { App } from '../app';
import { createWatchers, PERSONAL_DEFINITIONS, WORKSPACE_DEFINITIONS } from './watch';

/** Starts the language server, and returns the way to stop it. */
export async function startClient({ context, log }: App, home: string): Promise<() => Promise<void>> {
  const baseUri = vscode.Uri.file(home).toString();
  const fileEvents = createWatchers();
  const client = new LanguageClient(
    'baton',
    'Baton agent definitions',
    { module: context.asAbsolutePath('dist/language-server.js'), transport: TransportKind.ipc },
    {
      documentSelector: [...WORKSPACE_DEFINITIONS, { baseUri, pattern: PERSONAL_DEFINITIONS }].map((pattern) => ({
        scheme: 'file',
        pattern,
      })),
      initializationOptions: { home: baseUri },
      synchronize: { fileEvents },
      outputChannel: log,
    },
  );
  const release = () => fileEvents.forEach((watcher) => watcher.dispose());
  await client.start().catch((error: unknown) => {
    release();
    throw error;
  });
  return () => client.dispose().finally(release);
}
