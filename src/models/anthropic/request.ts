import type {
  ContentBlockParam,
  MessageCreateParamsStreaming,
  MessageParam,
  Tool,
  ToolUnion,
} from '@anthropic-ai/sdk/resources/messages/messages';
import type { ModelRequest } from '../../agent/model';
import type { Message } from '../../protocol/conversation';
import { isReasoning } from '../reasoning';
import type { Breakpoints } from './cache';
import { claudeModel } from './models';
import { isServerTool } from './search';

const BREAKPOINT = { cache_control: { type: 'ephemeral' } } as const;

const withBreakpoint = <Part>(parts: Part[]): Part[] =>
  parts.map((part, index) => (index === parts.length - 1 ? { ...part, ...BREAKPOINT } : part));

function blocksOf({ content }: Message): ContentBlockParam[] {
  return content.flatMap((block) => {
    if (block.type !== 'provider') return [block as ContentBlockParam];
    return isReasoning(block.block) ? [] : [block.block as ContentBlockParam];
  });
}

export function messagesParams(model: string, request: ModelRequest, marks: Breakpoints): MessageCreateParamsStreaming {
  const tools = request.tools.map((tool): ToolUnion =>
    isServerTool(tool)
      ? tool.definition
      : {
          name: tool.name,
          description: tool.description,
          input_schema: tool.input_schema as Tool.InputSchema,
          ...(request.eagerTools?.includes(tool.name) && { eager_input_streaming: true }),
        },
  );
  const system = [{ type: 'text' as const, text: request.system }];
  // The previous turn is marked again, since the server looks back only 20 blocks for it.
  const userTurns = marks.conversation ? request.messages.filter(({ role }) => role === 'user').slice(-2) : [];
  const messages = request.messages.map((message): MessageParam => ({
    role: message.role,
    content: userTurns.includes(message) ? withBreakpoint(blocksOf(message)) : blocksOf(message),
  }));
  return {
    model,
    max_tokens: request.maxTokens,
    stream: true,
    ...(tools.length > 0 && { tools: marks.prefix ? withBreakpoint(tools) : tools }),
    ...(request.system.trim() && { system: marks.prefix ? withBreakpoint(system) : system }),
    messages,
    // Without `display`, the prose between tool calls arrives blank.
    ...(claudeModel(model)?.adaptiveThinking && { thinking: { type: 'adaptive', display: 'summarized' } }),
    ...(request.effort && { output_config: { effort: request.effort } }),
  };
}
