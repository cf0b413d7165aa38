import { randomUUID } from 'node:crypto';
import { tokensInChars } from '../agent/estimate';
import type { Reply, StreamEvent } from '../agent/model';
import type { Message, ReplyBlock, StopReason, ToolUseBlock } from '../protocol/conversation';
import { messageOf } from '../protocol/format';
import type { Tokens } from './provider';

const CUT_SHORT = new Set<StopReason>(['max_tokens', 'model_context_window_exceeded']);

/** A reply while it streams in, from any provider. */
export class Draft {
  /** The counts that the provider has reported so far. */
  readonly tokens: Partial<Tokens> = {};
  /** Dollars charged apart from tokens. */
  fees = 0;
  stop?: StopReason;
  stopDetail?: string;
  /** When the provider last sent anything. */
  heardAt?: number;
  private readonly blocks: ReplyBlock[] = [];
  private readonly inputs = new Map<ToolUseBlock, string>();
  private written = 0;

  constructor(
    private readonly emit: (event: StreamEvent) => void,
    private readonly onStart: () => void,
    private readonly history: Message[],
  ) {}

  /** Providers call this for everything that they receive. */
  heard(): void {
    if (this.heardAt === undefined) this.onStart();
    this.heardAt = performance.now();
  }

  add<Block extends ReplyBlock>(block: Block): Block {
    this.blocks.push(block);
    if (block.type === 'tool_use') this.emit({ kind: 'toolStart', id: block.id, name: block.name });
    return block;
  }

  /** Adds a call, under a new id if it came with none or with one that the conversation has used. */
  addCall(name: string, id?: string): ToolUseBlock {
    const holds = (blocks: Message['content']) => blocks.some((block) => block.type === 'tool_use' && block.id === id);
    const usable = id && !holds(this.blocks) && !this.history.some((message) => holds(message.content));
    // Nine letters and digits is the one form that every server accepts back.
    return this.add({
      type: 'tool_use',
      id: usable ? id : randomUUID().replaceAll('-', '').slice(0, 9),
      name,
      input: {},
    });
  }

  hasWholeInput(call: ToolUseBlock): boolean {
    try {
      return Boolean(parseInput(this.inputs.get(call) ?? ''));
    } catch {
      return false;
    }
  }

  /** Continues a block's text, thinking or JSON. */
  write(block: ReplyBlock, piece: string): void {
    if (!piece) return;
    this.written += piece.length;
    if (block.type === 'text') {
      block.text += piece;
      this.emit({ kind: 'text', text: piece });
    } else if (block.type === 'tool_use') {
      this.inputs.set(block, (this.inputs.get(block) ?? '') + piece);
      this.emit({ kind: 'toolInput', id: block.id, json: piece });
    } else {
      if (block.type === 'thinking') block.thinking += piece;
      this.emit({ kind: 'thinking', text: piece });
    }
  }

  /** Continues the text that was being written, or begins some. */
  say(piece: string): void {
    const last = this.blocks.at(-1);
    if (piece) this.write(last?.type === 'text' ? last : this.add({ type: 'text', text: '' }), piece);
  }

  /** The reported counts, with estimates for those that never came. */
  billed(estimatedInput: number): Tokens {
    const { input = estimatedInput, output = tokensInChars(this.written), cacheRead = 0, cacheWrite = 0 } = this.tokens;
    return { input, output, cacheRead, cacheWrite };
  }

  finish(stop: StopReason): Omit<Reply, 'usage'> {
    if (stop === 'schema_enforcement_failed') return { blocks: [], stop };
    const malformed: Record<string, string> = {};
    const blocks = this.blocks.flatMap((block): ReplyBlock[] => {
      if (block.type === 'text') return block.text.trim() ? [block] : [];
      if (block.type === 'thinking') return block.signature ? [block] : [];
      if (block.type !== 'tool_use') return [block];
      if (stop === 'refusal') return [];
      const json = this.inputs.get(block)?.trim();
      const cutOff = CUT_SHORT.has(stop) && block === this.blocks.at(-1);
      if (!json) return cutOff ? [] : [block];
      try {
        return [{ ...block, input: parseInput(json) }];
      } catch (error) {
        if (cutOff) return [];
        malformed[block.id] = messageOf(error);
        return [block];
      }
    });
    // Servers differ in whether a turn with calls says so.
    const hasCalls = blocks.some((block) => block.type === 'tool_use');
    const plain = stop === 'end_turn' || stop === 'tool_use';
    return {
      blocks,
      stop: plain ? (hasCalls ? 'tool_use' : 'end_turn') : stop,
      ...(this.stopDetail && { stopDetail: this.stopDetail }),
      ...(Object.keys(malformed).length > 0 && { malformed }),
    };
  }
}

function parseInput(json: string): object {
  const input: unknown = JSON.parse(json);
  if (typeof input === 'object' && input !== null && !Array.isArray(input)) return input;
  throw new Error('The input must be a JSON object.');
}
