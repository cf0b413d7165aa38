import * as vscode from 'vscode';
import { plural } from '../../protocol/format';
import type { Attachment } from '../../protocol/input';
import { leadAttempts } from '../../protocol/select';
import { TASK_VIEW_COMMANDS, type FromTaskView, type ToTaskView } from '../../protocol/task-view';
import type { Handlers } from '../../protocol/webview';
import type { App } from '../app';
import { connectWebview, type Connection } from '../webview/connect';
import { attachmentOfBytes, attachmentOfUri } from './attachments';
import { placeOfWindow } from './demo';
import type { Draft } from './draft';
import { listFiles } from './files';
import { queueOf } from './queue';
import { rankPaths } from './rank';
import { sendDraft } from './send';

const SUGGESTIONS = 8;
type Focusable = Extract<ToTaskView, { type: 'focus' }>['on'];

export class TaskView implements vscode.WebviewViewProvider {
  readonly #app: App;
  readonly #draft: Draft;
  #view: vscode.WebviewView | undefined;
  #connection: Connection<ToTaskView> | undefined;
  /** What the page has, so that only changes are sent. It is unset until the page has loaded. */
  #sent: Map<string, string> | undefined;
  #focus: Focusable | undefined;

  constructor(app: App, draft: Draft) {
    this.#app = app;
    this.#draft = draft;
  }

  get visible(): boolean {
    return this.#view?.visible ?? false;
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const connection = connectWebview<FromTaskView, ToTaskView>(view.webview, {
      extensionUri: this.#app.context.extensionUri,
      entry: 'task',
      restore: () => this.#app.currentRun(),
      handlers: this.#handlers(),
      shown: (state) => leadAttempts(state).map(({ id }) => id),
      onReady: () => {
        this.#sent = new Map();
        this.showText();
        connection.post({ type: 'place', place: placeOfWindow() });
        this.update();
      },
    });
    this.#view = view;
    this.#connection = connection;
    view.onDidDispose(() => {
      connection.dispose();
      this.#view = this.#connection = this.#sent = undefined;
    });
    this.update();
  }

  /** Shows the view and puts the keyboard in it. Only what the user has just asked for may call this. */
  async focus(on: Focusable = 'composer'): Promise<void> {
    await vscode.commands.executeCommand('baton.task.focus');
    this.#focus = on;
    this.update();
  }

  /** An empty composer takes up the draft's text. */
  showText(): void {
    this.#connection?.post({ type: 'text', text: this.#draft.text });
  }

  update(): void {
    if (!this.#view) return;
    this.#connection?.show(this.#app.current);
    const items = queueOf(this.#app.runs.values());
    if ((this.#view.badge?.value ?? 0) !== items.length)
      this.#view.badge = { value: items.length, tooltip: `${plural(items.length, 'request')} for you` };
    if (!this.#sent) return;
    const messages: ToTaskView[] = [
      { type: 'composition', composition: this.#draft.composition },
      { type: 'queue', items },
    ];
    for (const message of messages) {
      const json = JSON.stringify(message);
      if (this.#sent.get(message.type) !== json) this.#connection?.post(message);
      this.#sent.set(message.type, json);
    }
    if (this.#focus) this.#connection?.post({ type: 'focus', on: this.#focus });
    this.#focus = undefined;
  }

  #handlers(): Handlers<FromTaskView> {
    const app = this.#app;
    const draft = this.#draft;
    async function attach(gathering: Promise<Attachment>[]): Promise<void> {
      try {
        await draft.attach(...(await Promise.all(gathering)));
      } catch (error) {
        if (!(error instanceof vscode.CancellationError)) throw error;
      }
    }
    return {
      typed: ({ text }) => (draft.text = text),
      send: ({ text }) => sendDraft(app, draft, text),
      addressLead: () => (draft.subTask = undefined),
      findFiles: async ({ query }) => rankPaths(await listFiles(), query, SUGGESTIONS),
      attachBytes: ({ name, data }) => attach([attachmentOfBytes(name, Buffer.from(data, 'base64'))]),
      attachUris: ({ uris }) => attach(uris.map(droppedUri).map(attachmentOfUri)),
      detach: ({ index }) => draft.detach(...draft.attachments.slice(index, index + 1)),
      answer: async ({ run, request, answer }) => (await app.run(run)).answer(request, answer),
      rejectPlan: async ({ run, plan, reason }) => (await app.run(run)).rejectPlan(plan, reason),
      command: ({ command, target }) =>
        TASK_VIEW_COMMANDS.includes(command) && vscode.commands.executeCommand(command, ...(target ? [target] : [])),
    };
  }
}

/** The page of a remote window calls remote what is a plain file to the extension. */
function droppedUri(text: string): vscode.Uri {
  const uri = vscode.Uri.parse(text);
  return uri.scheme === 'vscode-remote' ? vscode.Uri.file(uri.path) : uri;
}
