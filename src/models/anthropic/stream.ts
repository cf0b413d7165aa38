import type {
  ContentBlock,
  MessageDeltaUsage,
  RawContentBlockDelta,
  RawMessageStreamEvent,
} from '@anthropic-ai/sdk/resources/messages/messages';
import type { ReplyBlock } from '../../protocol/conversation';
import type { Draft } from '../draft';

const DOLLARS_PER_SEARCH = 0.01;

/** Feeds a Messages stream into a draft, which gets its stop reason only if the stream got that far. */
export async function readMessage(events: AsyncIterable<RawMessageStreamEvent>, draft: Draft): Promise<void> {
  const blocks = new Map<number, ReplyBlock>();
  const serverInputs = new Map<ReplyBlock, string>();

  function open(block: ContentBlock): ReplyBlock {
    if (block.type === 'tool_use') return draft.add({ ...block });
    if (block.type !== 'text' && block.type !== 'thinking') return draft.add({ type: 'provider', block });
    const opened = draft.add(block.type === 'text' ? { ...block, text: '' } : { ...block, thinking: '' });
    draft.write(opened, block.type === 'text' ? block.text : block.thinking);
    return opened;
  }

  function extend(block: ReplyBlock, delta: RawContentBlockDelta): void {
    if (delta.type === 'text_delta') draft.write(block, delta.text);
    else if (delta.type === 'thinking_delta') draft.write(block, delta.thinking);
    else if (delta.type === 'signature_delta' && block.type === 'thinking') block.signature = delta.signature;
    else if (delta.type === 'citations_delta' && block.type === 'text') (block.citations ??= []).push(delta.citation);
    else if (delta.type === 'input_json_delta') {
      if (block.type === 'tool_use') draft.write(block, delta.partial_json);
      else serverInputs.set(block, (serverInputs.get(block) ?? '') + delta.partial_json);
    }
  }

  /** Counts are cumulative, and a later event may leave some out. */
  function countInput(usage: Partial<MessageDeltaUsage> = {}): void {
    const { tokens } = draft;
    tokens.input = usage.input_tokens ?? tokens.input;
    tokens.cacheRead = usage.cache_read_input_tokens ?? tokens.cacheRead;
    tokens.cacheWrite = usage.cache_creation_input_tokens ?? tokens.cacheWrite;
  }

  for await (const event of events) {
    draft.heard();
    const block = 'index' in event ? blocks.get(event.index) : undefined;
    if (event.type === 'message_start') countInput(event.message.usage);
    else if (event.type === 'content_block_start') blocks.set(event.index, open(event.content_block));
    else if (event.type === 'content_block_delta' && block) extend(block, event.delta);
    else if (event.type === 'content_block_stop' && block?.type === 'provider') {
      const json = serverInputs.get(block);
      if (json) Object.assign(block.block, { input: JSON.parse(json) as unknown });
    } else if (event.type === 'message_delta') {
      countInput(event.usage);
      draft.tokens.output = event.usage?.output_tokens;
      draft.fees = (event.usage?.server_tool_use?.web_search_requests ?? 0) * DOLLARS_PER_SEARCH;
      draft.stop = event.delta.stop_reason ?? undefined;
      draft.stopDetail = event.delta.stop_details?.explanation ?? event.delta.stop_details?.category ?? undefined;
    }
  }
}
