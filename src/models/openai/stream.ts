import type { ChatCompletionChunk } from 'openai/resources/chat/completions';
import type { ReplyBlock, StopReason, ToolUseBlock } from '../../protocol/conversation';
import type { Draft } from '../draft';
import type { Reasoning } from '../reasoning';

type CallDelta = Partial<ChatCompletionChunk.Choice.Delta.ToolCall> & { extra_content?: unknown };
type Delta = ChatCompletionChunk.Choice.Delta & { reasoning_content?: string; reasoning?: string };

const STOPS: Record<string, StopReason> = { length: 'max_tokens', content_filter: 'refusal' };

/** Feeds the chunks of one chat completion into a draft. */
export class ChunkReader {
  private readonly calls = new Map<number | undefined, { block: ToolUseBlock; id?: string }>();
  private thought?: { block: ReplyBlock; reasoning: Reasoning };

  constructor(private readonly draft: Draft) {}

  read({ choices, usage }: Partial<ChatCompletionChunk>): void {
    const { draft } = this;
    // Servers with no figures leave them out, or send zeros.
    if (usage?.prompt_tokens) {
      const cacheRead = usage.prompt_tokens_details?.cached_tokens ?? 0;
      Object.assign(draft.tokens, {
        input: usage.prompt_tokens - cacheRead,
        cacheRead,
        output: usage.completion_tokens,
      });
    }
    const choice = choices?.[0];
    if (!choice) return;
    const delta: Delta = choice.delta ?? {};
    this.think(delta);
    draft.say(delta.content ?? '');
    if (delta.refusal) draft.stopDetail = (draft.stopDetail ?? '') + delta.refusal;
    for (const call of delta.tool_calls ?? []) this.extendCall(call);
    const reason: string | null = choice.finish_reason;
    if (reason && reason !== 'error') draft.stop = draft.stopDetail ? 'refusal' : (STOPS[reason] ?? 'end_turn');
  }

  private think(delta: Delta): void {
    const field = delta.reasoning_content ? 'reasoning_content' : 'reasoning';
    const piece = delta[field];
    if (!piece) return;
    if (!this.thought) {
      const reasoning: Reasoning = { type: 'reasoning', field, text: '' };
      this.thought = { reasoning, block: this.draft.add({ type: 'provider', block: reasoning }) };
    }
    this.thought.reasoning.text += piece;
    this.draft.write(this.thought.block, piece);
  }

  private extendCall({ index, id, function: called, extra_content }: CallDelta): void {
    let call = this.calls.get(index);
    // Some servers give every call the same index, or none. Then a new id or, with no ids, a name begins the next.
    if (!call || (id ? id !== call.id : called?.name && this.draft.hasWholeInput(call.block))) {
      call = { block: this.draft.addCall(called?.name ?? '', id), id };
      this.calls.set(index, call);
    }
    call.block.name ||= called?.name ?? '';
    // Gemini signs its calls here, and wants the signature back.
    if (extra_content) Object.assign(call.block, { extra_content });
    const input: unknown = called?.arguments ?? '';
    this.draft.write(call.block, typeof input === 'string' ? input : JSON.stringify(input));
  }
}
