import * as vscode from 'vscode';
import type { Attachment } from '../../protocol/input';
import type { App } from '../app';
import { answered, pick } from '../prompts';
import { attachmentOfProblems, attachmentOfText, attachmentOfUri, attachmentsOfEditor } from './attachments';
import type { Draft } from './draft';
import { listFiles } from './files';
import type { TaskView } from './view';

const SOURCES = [
  { label: '$(file) Workspace file…', gather: pickWorkspaceFile },
  { label: '$(selection) Selection', description: 'or the open file', gather: attachmentsOfEditor },
  { label: '$(warning) Problems', description: 'errors and warnings', gather: () => [attachmentOfProblems()] },
  { label: '$(file-media) Image or data file…', description: 'from anywhere', gather: browse },
  { label: '$(json) Data from the clipboard', description: 'JSON, YAML, CSV or any text', gather: readClipboard },
];

async function pickWorkspaceFile(): Promise<Attachment[]> {
  const items = listFiles().then((paths) => paths.map((label) => ({ label })));
  return [{ kind: 'file', path: (await pick(items, 'Attach a file')).label }];
}

async function browse(): Promise<Attachment[]> {
  const uris = await vscode.window.showOpenDialog({ title: 'Attach an image or data file', canSelectMany: true });
  return Promise.all(answered(uris).map(attachmentOfUri));
}

async function readClipboard(): Promise<Attachment[]> {
  const text = await vscode.env.clipboard.readText();
  if (!text.trim()) throw new Error('The clipboard holds no text. Copy the data first.');
  return [await attachmentOfText('Clipboard', text)];
}

/** The explorer passes the clicked item and the selected ones. From the palette, it is the active editor. */
async function chosen(clicked?: vscode.Uri, selected?: unknown): Promise<Attachment[]> {
  if (!clicked) return attachmentsOfEditor();
  return Promise.all((Array.isArray(selected) && selected.length ? selected : [clicked]).map(attachmentOfUri));
}

export function registerAttachCommands(app: App, draft: Draft, view: TaskView): void {
  function attaching<Args extends unknown[]>(id: string, gather: (...args: Args) => Promise<Attachment[]>): void {
    app.command(id, async (...args: Args) => {
      await app.engine();
      await draft.attach(...(await gather(...args)));
      await view.focus();
    });
  }

  attaching('baton.attach', async () => (await pick(SOURCES, 'Attach to the message')).gather());
  attaching('baton.attachSelection', attachmentsOfEditor);
  attaching('baton.attachFiles', chosen);
  attaching('baton.attachProblems', async (uri?: vscode.Uri) => [attachmentOfProblems(uri)]);
  attaching('baton.coordinateOnSelection', () => inNewTask(attachmentsOfEditor()));
  attaching('baton.coordinateOnFiles', (clicked?: vscode.Uri, all?: unknown) => inNewTask(chosen(clicked, all)));

  async function inNewTask(gathering: Promise<Attachment[]>): Promise<Attachment[]> {
    const attachments = await gathering;
    await draft.startConversation();
    return attachments;
  }
}
