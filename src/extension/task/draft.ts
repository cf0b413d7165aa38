import * as vscode from 'vscode';
import { attachmentLabel } from '../../protocol/attachments';
import type { Attachment } from '../../protocol/input';
import type { Choices, Composition } from '../../protocol/task-view';
import type { App } from '../app';

const FORMAT = 1;
const MAX_ATTACHMENTS = 50;

interface Stored {
  text: string;
  attachments: Attachment[];
  /** They hold only for the run that they were made in or, without one, for the next new run. */
  choices: Choices & { run?: string };
}

/** The message that the user is writing. It is kept in the workspace's storage, so it survives a reload. */
export class Draft {
  readonly #app: App;
  readonly #changed = new vscode.EventEmitter<void>();
  /** Fires for all but the text, which the composer has already. */
  readonly onDidChange = this.#changed.event;

  constructor(app: App) {
    this.#app = app;
  }

  get text(): string {
    return this.#read('text') ?? '';
  }

  set text(text: string) {
    this.#write('text', text);
  }

  get attachments(): Attachment[] {
    return this.#read('attachments') ?? [];
  }

  /** What the user chose, over the current run's settings or, with no run, over the editor's. */
  get choices(): Choices {
    const settings = vscode.workspace.getConfiguration('baton');
    const { agent, model, budget, planFirst }: Choices = this.conversation?.state.settings ?? {
      budget: settings.get<number | null>('budget') ?? undefined,
      planFirst: settings.get<boolean>('planFirst'),
    };
    return { agent, model, budget, planFirst, ...this.#chosen };
  }

  get #chosen(): Choices {
    const { run, ...choices } = this.#read('choices') ?? {};
    return run === this.conversation?.state.id ? choices : {};
  }

  /** The run that a message continues. The demo's replies are a script, so the user's own words start a new run. */
  get conversation() {
    const { current } = this.#app;
    return current?.state.settings.demo ? undefined : current;
  }

  get composition(): Composition {
    const attachments = this.attachments.map((item) => ({ kind: item.kind, label: attachmentLabel(item) }));
    return { ...this.choices, attachments };
  }

  choose(choices: Choices): void {
    this.#write('choices', { ...this.#chosen, ...choices, run: this.conversation?.state.id });
  }

  /** Makes the next message start a run, on the same model. Without an agent, the coordinator leads it. */
  async startConversation(agent?: string): Promise<void> {
    await this.#app.currentRun();
    const choices = this.conversation ? { model: this.choices.model } : this.#chosen;
    this.#write('choices', { ...choices, agent });
    this.#app.select(undefined);
  }

  attach(...added: Attachment[]): void {
    const unique = new Map([...this.attachments, ...added].map((item) => [JSON.stringify(item), item]));
    if (unique.size > MAX_ATTACHMENTS)
      throw new Error(`A message takes up to ${MAX_ATTACHMENTS} attachments. Name the folder in your task instead.`);
    this.#write('attachments', [...unique.values()]);
  }

  detach(...removed: Attachment[]): void {
    const gone = new Set(removed.map((item) => JSON.stringify(item)));
    const kept = this.attachments.filter((item) => !gone.has(JSON.stringify(item)));
    this.#write('attachments', kept);
  }

  #read<Part extends keyof Stored>(part: Part): Stored[Part] | undefined {
    return this.#app.context.workspaceState.get(`draft.${FORMAT}.${part}`);
  }

  #write<Part extends keyof Stored>(part: Part, value: Stored[Part]): void {
    void this.#app.context.workspaceState.update(`draft.${FORMAT}.${part}`, value);
    if (part !== 'text') this.#changed.fire();
  }
}
