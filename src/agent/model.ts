import type { Effort, Message, ReplyBlock, StopReason, ToolSpec } from '../protocol/conversation';
import type { Usage } from '../protocol/usage';

export interface ModelRequest {
  system: string;
  tools: ToolSpec[];
  messages: Message[];
  maxTokens: number;
  effort?: Effort;
  /** Tools whose input should stream in as it is written. */
  eagerTools?: string[];
}

export type StreamEvent =
  | { kind: 'text' | 'thinking'; text: string }
  | { kind: 'toolStart'; id: string; name: string }
  | { kind: 'toolInput'; id: string; json: string }
  /** The request is held back, for instance by a rate limit. `cause` is a short line for the user. */
  | { kind: 'waiting'; cause: string }
  /** Whatever streamed so far is void. `usage` is what it may have been billed, and `cause` is a full sentence. */
  | { kind: 'lost'; cause: string; usage: Usage; retried: boolean };

export interface Reply {
  /** Fit to be sent back as they are: no empty text, no unsigned thinking, no call that was cut off. */
  blocks: ReplyBlock[];
  stop: StopReason;
  /** The provider's explanation of a refusal. */
  stopDetail?: string;
  usage: Usage;
  /** Parse errors by call id, for calls whose input was not JSON. Their blocks hold an empty input. */
  malformed?: Record<string, string>;
}

export interface ReplyOptions {
  signal: AbortSignal;
  onEvent(event: StreamEvent): void;
  /** Awaited before each repeat of the request. It throws if the budget does not allow one. */
  beforeRetry?(): Promise<void>;
}

export interface Model {
  /** `provider/id`. */
  readonly id: string;
  readonly contextWindow: number;
  readonly maxOutput: number;
  /** Dollars for these tokens, or undefined if the price is unknown. */
  price(tokens: Pick<Usage, 'input' | 'output' | 'cacheRead' | 'cacheWrite'>): number | undefined;
  /** Streams one reply, retrying passing faults. It rejects with a `ModelError`, or with the signal's reason. */
  reply(request: ModelRequest, options: ReplyOptions): Promise<Reply>;
}

/** Its message names the cause and the remedy. */
export class ModelError extends Error {
  constructor(
    /**
     * `credentials` and `spend` hit every agent and no retry helps. `outage` is a fault that outlasted the retries.
     * `context` is a prompt that is too long, `unavailable` a model that cannot be used, and `request` anything else.
     */
    readonly kind: 'credentials' | 'spend' | 'outage' | 'context' | 'unavailable' | 'request',
    message: string,
  ) {
    super(message);
  }
}

export interface SearchOptions {
  allowedDomains?: string[];
  blockedDomains?: string[];
  signal: AbortSignal;
}

export interface ModelCatalog {
  /** Takes an alias, an id or `provider/id`; nothing means the default. It throws a `ModelError`, and never substitutes. */
  resolve(name?: string, effort?: Effort): Promise<Model>;
  /** The keys in use, so that they can be kept out of the journal. */
  keys?(): string[];
  /** The findings with their sources, and what they cost. */
  searchWeb?(query: string, options: SearchOptions): Promise<{ text: string; usage: Usage }>;
}
