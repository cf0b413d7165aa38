import { existsSync, readFileSync } from 'node:fs';
import * as vscode from 'vscode';
import { attachmentLabel } from '../../protocol/attachments';
import { messageOf } from '../../protocol/format';
import type { Attachment } from '../../protocol/input';
import type { Choices, Composition } from '../../protocol/task-view';
import type { Run } from '../../run/api';
import type { App } from '../app';

const FORMAT = 1;
const MAX_ATTACHMENTS = 50;

/** The attachments without repeats. It throws if there are too many for one message. */
export function forOneMessage(attachments: Attachment[]): Attachment[] {
  const unique = new Map(attachments.map((item) => [JSON.stringify(item), item]));
  if (unique.size <= MAX_ATTACHMENTS) return [...unique.values()];
  throw new Error(`A message takes up to ${MAX_ATTACHMENTS} attachments. Name their folder in the text instead.`);
}

interface Stored {
  text: string;
  /** For the next new run. A run that exists holds its own. */
  choices: Choices;
  recipient: { run?: string; subTask?: string };
}

/** The message that the user is writing. It is kept in the workspace's storage, so it survives a reload. */
export class Draft {
  readonly #app: App;
  readonly #changed = new vscode.EventEmitter<void>();
  /** Fires for all but the text, which the composer has already. */
  readonly onDidChange = this.#changed.event;
  /** The editor copies the whole of `workspaceState` on each keystroke, so images stay out of it. */
  readonly #attachmentsFile: vscode.Uri | undefined;
  #attachments: Attachment[] | undefined;

  constructor(app: App) {
    this.#app = app;
    const { storageUri } = app.context;
    this.#attachmentsFile = storageUri && vscode.Uri.joinPath(storageUri, `attachments.${FORMAT}.json`);
  }

  get text(): string {
    return this.#read('text') ?? '';
  }

  set text(text: string) {
    this.#write('text', text);
  }

  /** The run that a message continues. The demo's replies are a script, so the user's own words start a new run. */
  get conversation(): Run | undefined {
    const { current } = this.#app;
    return current?.state.settings.demo ? undefined : current;
  }

  /** The sub-task that gets the message, in place of the lead. */
  get subTask(): string | undefined {
    const { run, subTask = '' } = this.#read('recipient') ?? {};
    const state = this.conversation?.state;
    return state?.id === run ? state?.subTasks.get(subTask)?.id : undefined;
  }

  set subTask(subTask: string | undefined) {
    this.#write('recipient', { run: this.conversation?.state.id, subTask });
  }

  get choices(): Choices {
    const settings = vscode.workspace.getConfiguration('baton');
    const { agent, model, budget, planFirst }: Choices = this.conversation?.state.settings ?? {
      budget: settings.get<number | null>('budget') ?? undefined,
      planFirst: settings.get<boolean>('planFirst'),
      ...this.#read('choices'),
    };
    return { agent, model, budget, planFirst };
  }

  /** In a conversation, the choices take effect at once. */
  async choose(choices: Choices): Promise<void> {
    if (this.conversation) await this.conversation.configure(choices);
    else this.#write('choices', { ...this.#read('choices'), ...choices });
  }

  /** Of the choices for one run, only the model carries over to the next. */
  spendChoices(): void {
    this.#write('choices', { model: this.#read('choices')?.model });
  }

  /** Makes the next message start a run. Without an agent, the coordinator leads it. */
  startConversation(agent?: string): Promise<void> {
    this.#app.select(undefined);
    return this.choose({ agent });
  }

  get attachments(): Attachment[] {
    return (this.#attachments ??= this.#loadAttachments());
  }

  async attach(...added: Attachment[]): Promise<void> {
    await this.#storeAttachments(forOneMessage([...this.attachments, ...added]));
  }

  async detach(...removed: Attachment[]): Promise<void> {
    if (removed.length) await this.#storeAttachments(this.attachments.filter((item) => !removed.includes(item)));
  }

  get composition(): Composition {
    const attachments = this.attachments.map((item) => ({ kind: item.kind, label: attachmentLabel(item) }));
    return { ...this.choices, subTask: this.subTask, attachments };
  }

  #loadAttachments(): Attachment[] {
    const path = this.#attachmentsFile?.fsPath;
    try {
      return path && existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : [];
    } catch (error) {
      this.#app.showError(new Error(`The draft's attachments were not restored. Add them again. ${messageOf(error)}`));
      return [];
    }
  }

  async #storeAttachments(attachments: Attachment[]): Promise<void> {
    this.#attachments = attachments;
    const { writeFileSync } = await import('atomically');
    const path = this.#attachmentsFile?.fsPath;
    // Shown only once it is stored, so that a reload loses nothing that the user has seen.
    if (path) writeFileSync(path, JSON.stringify(this.#attachments), { mode: 0o600 });
    this.#changed.fire();
  }

  #read<Part extends keyof Stored>(part: Part): Stored[Part] | undefined {
    return this.#app.context.workspaceState.get(`draft.${FORMAT}.${part}`);
  }

  #write<Part extends keyof Stored>(part: Part, value: Stored[Part]): void {
    void this.#app.context.workspaceState.update(`draft.${FORMAT}.${part}`, value);
    if (part !== 'text') this.#changed.fire();
  }
}
