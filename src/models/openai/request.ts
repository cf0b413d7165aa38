import type {
  ChatCompletionContentPart,
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageParam,
} from 'openai/resources/chat/completions';
import type { ModelRequest } from '../../agent/model';
import { type InputBlock, type ReplyBlock, text, textOf, type ToolResultBlock } from '../../protocol/conversation';
import { isReasoning } from '../reasoning';
import { resultText } from '../result-text';

/** What a server has been found to refuse. */
export type Quirk = 'max_tokens' | 'stream_options' | 'images';

function userContent(blocks: InputBlock[], quirks: ReadonlySet<Quirk>): string | ChatCompletionContentPart[] {
  const parts = blocks.map((block): ChatCompletionContentPart => {
    if (block.type === 'text') return text(block.text);
    if (quirks.has('images')) return text('[An image was left out, because this model cannot see images.]');
    return { type: 'image_url', image_url: { url: `data:${block.source.media_type};base64,${block.source.data}` } };
  });
  // Many chat templates take only a string.
  return parts.every((part) => part.type === 'text') ? parts.map((part) => part.text).join('\n\n') : parts;
}

function userMessages(content: (InputBlock | ToolResultBlock)[], quirks: ReadonlySet<Quirk>) {
  const messages = content
    .filter((block) => block.type === 'tool_result')
    .map((result): ChatCompletionMessageParam => ({
      role: 'tool',
      tool_call_id: result.tool_use_id,
      content: resultText(result),
    }));
  // A tool message holds only text, so its images follow it.
  const rest = content.flatMap((block) => {
    if (block.type !== 'tool_result') return [block];
    return typeof block.content === 'string' ? [] : block.content.filter((part) => part.type === 'image');
  });
  if (rest.length) messages.push({ role: 'user', content: userContent(rest, quirks) });
  return messages;
}

function assistantMessage(content: ReplyBlock[]): ChatCompletionMessageParam {
  const calls = content
    .filter((block) => block.type === 'tool_use')
    .map(({ id, name, input, ...rest }) => ({
      id,
      type: 'function' as const,
      function: { name, arguments: JSON.stringify(input) },
      ...('extra_content' in rest && { extra_content: rest.extra_content }),
    }));
  const reasoning = content.flatMap((block) => (block.type === 'provider' ? [block.block] : [])).find(isReasoning);
  return {
    role: 'assistant',
    content: textOf(content),
    ...(calls.length > 0 && { tool_calls: calls }),
    ...(reasoning && { [reasoning.field]: reasoning.text }),
  };
}

export function chatParams(
  model: string,
  request: ModelRequest,
  quirks: ReadonlySet<Quirk>,
): ChatCompletionCreateParamsStreaming {
  const tools = request.tools.map(({ name, description, input_schema }) => ({
    type: 'function' as const,
    function: { name, description, parameters: { properties: {}, ...input_schema } },
  }));
  return {
    model,
    stream: true,
    messages: [
      ...(request.system.trim() ? [{ role: 'system' as const, content: request.system }] : []),
      ...request.messages.flatMap((message) =>
        message.role === 'user' ? userMessages(message.content, quirks) : [assistantMessage(message.content)],
      ),
    ],
    [quirks.has('max_tokens') ? 'max_completion_tokens' : 'max_tokens']: request.maxTokens,
    ...(!quirks.has('stream_options') && { stream_options: { include_usage: true } }),
    ...(tools.length > 0 && { tools }),
    ...(request.effort && { reasoning_effort: request.effort }),
  };
}
