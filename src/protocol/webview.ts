/** What every webview and the extension say to each other. Each view adds messages of its own. */
import type { RunEvent } from './events';
import type { RunState, Transcript } from './state';
import type { Missing } from './transcript-pages';

export interface Typed {
  type: string;
}

/** JSON that keeps Maps and Sets. The tag is new each time, so no text from a model can pose as one. */
export interface Packed<Value> {
  tag: string;
  json: string;
  /** Never set: it carries the type. */
  value?: Value;
}

export function pack<Value>(value: Value): Packed<Value> {
  const tag = crypto.randomUUID();
  const json = JSON.stringify(value, (_key, item: unknown) => {
    if (item instanceof Map) return [tag, 'map', [...item]];
    return item instanceof Set ? [tag, 'set', [...item]] : item;
  });
  return { tag, json };
}

export function unpack<Value>({ tag, json }: Packed<Value>): Value {
  // A reviver would be called for every string and number too, which takes several times as long.
  function revive(holder: Record<string, unknown>): void {
    for (const key in holder) {
      const item = holder[key];
      if (typeof item !== 'object' || item === null) continue;
      revive(item as Record<string, unknown>);
      if (Array.isArray(item) && item[0] === tag) holder[key] = item[1] === 'map' ? new Map(item[2]) : new Set(item[2]);
    }
  }
  const root = { value: JSON.parse(json) };
  revive(root);
  return root.value;
}

export type FeedMessage =
  /** Replaces the run that is shown. Without a state, there is none. */
  | { type: 'snapshot'; state?: Packed<RunState> }
  | { type: 'events'; events: RunEvent[] }
  | { type: 'transcripts'; transcripts: Packed<Map<string, Transcript>> }
  /** Goes before the entries that the webview has. */
  | { type: 'earlier'; transcripts: Packed<Map<string, Transcript>> };

/** The outcome of a message that came with a ticket. */
export type Reply = { type: 'reply'; ticket: number } & ({ result: unknown } | { error: string });

export type SharedMessage =
  | { type: 'ready' }
  /** Names every attempt whose transcript is on screen. */
  | { type: 'watch'; run: string; attempts: string[] }
  | { type: 'readEarlier'; run: string; missing: Missing }
  | { type: 'openFile'; path: string; line?: number }
  | { type: 'showCommandOutput'; log: string }
  | { type: 'copy'; text: string };

/** How a webview's message travels. With a ticket, the sender waits for a `Reply` and shows any error itself. */
export interface Envelope<Message extends Typed> {
  message: Message;
  ticket?: number;
}

export type Handlers<Message extends Typed> = {
  [Type in Message['type']]: (message: Extract<Message, { type: Type }>) => unknown;
};
