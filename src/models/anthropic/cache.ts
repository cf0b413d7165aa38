import { createHash } from 'node:crypto';
import { tokensInMessages, tokensInRequest } from '../../agent/estimate';
import type { ModelRequest } from '../../agent/model';
import { isServerTool } from './search';

const LIFETIME_MS = 5 * 60_000;
/** In units of the input price: what a write costs extra, and what a read saves. */
const WRITE_PREMIUM = 0.25;
const READ_SAVING = 0.9;

/** Where a request's cache breakpoints go. */
export interface Breakpoints {
  /** After the tools and the system prompt, which siblings share. */
  prefix: boolean;
  /** After the conversation, which only its own next turn can read. */
  conversation: boolean;
}

export interface CacheUse extends Breakpoints {
  /** The response has begun, so whatever it wrote can be read. */
  started(): void;
  ended(answered: boolean): void;
}

interface Prefix {
  usedAt: number;
  readableUntil: number;
  writers: number;
  firstTurns: number;
  secondTurns: number;
}

/** Follows what one model's prompt cache holds, so as to write only what is likely to be read. */
export class PromptCache {
  private readonly prefixes = new Map<string, Prefix>();

  use(request: ModelRequest): CacheUse {
    const now = performance.now();
    for (const [key, { usedAt }] of this.prefixes) if (now - usedAt > LIFETIME_MS) this.prefixes.delete(key);
    const key = createHash('sha1').update(JSON.stringify(request.tools)).update(request.system).digest('base64');
    const known = this.prefixes.get(key);
    const shared = known ?? { usedAt: now, readableUntil: 0, writers: 0, firstTurns: 0, secondTurns: 0 };
    shared.usedAt = now;
    this.prefixes.set(key, shared);

    const turn = request.messages.filter((message) => message.role === 'assistant').length;
    if (turn === 1) shared.secondTurns++;
    const siblingWrites = shared.writers > 0 && shared.readableUntil < now;
    const own = tokensInMessages(request.messages);
    // Without tools, a conversation seldom goes on. A first turn has even odds, until its siblings show otherwise.
    const hasTools = !request.tools.every(isServerTool);
    const chance = !hasTools ? 0 : turn ? 1 : (shared.secondTurns + 1) / (shared.firstTurns + 2);
    // A breakpoint writes all that is before it, so it would pay again for the prefix that a sibling is writing.
    const conversation = chance * READ_SAVING * own > WRITE_PREMIUM * (siblingWrites ? tokensInRequest(request) : own);
    const prefix = conversation || (!siblingWrites && (known !== undefined || hasTools));

    let writing = prefix;
    if (writing) shared.writers++;
    const stopWriting = () => {
      if (writing) shared.writers--;
      writing = false;
    };
    return {
      prefix,
      conversation,
      started() {
        if (prefix) shared.readableUntil = performance.now() + LIFETIME_MS;
        stopWriting();
      },
      ended(answered) {
        if (answered && turn === 0) shared.firstTurns++;
        stopWriting();
      },
    };
  }
}
