import { hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import {
  type InputBlock,
  type ReplyBlock,
  text,
  textOf,
  type ToolResultBlock,
  type ToolSpec,
  type ToolUseBlock,
} from '../protocol/conversation';

type Block = InputBlock | ReplyBlock | ToolResultBlock;

/** The JSON body of a Messages request. */
export interface MessagesBody {
  model: string;
  max_tokens: number;
  stream?: boolean;
  system?: string | Block[];
  tools?: ToolSpec[];
  messages: { role: string; content: string | Block[] }[];
  [parameter: string]: unknown;
}

export interface ScriptedResult {
  id: string;
  /** The tool that was called. */
  name: string;
  text: string;
  isError: boolean;
}

/** A request, in the terms that a script decides by. */
export interface ScriptedRequest {
  body: MessagesBody;
  headers: IncomingHttpHeaders;
  /** Its place among all requests to this server, from 0. */
  index: number;
  /** How many replies its conversation already holds: 0 for an agent's first request. */
  turn: number;
  model: string;
  /** The names of the tools offered. */
  tools: string[];
  system: string;
  /** The text of the first user message. */
  prompt: string;
  /** The text of the last user message, without its tool results. */
  lastText: string;
  /** The system prompt and every message, tool inputs and results included. */
  text: string;
  /** Every tool call made so far. */
  calls: ToolUseBlock[];
  /** The tool results in the last message. */
  results: ScriptedResult[];
  /** Aborts if the client leaves before the reply has ended. */
  signal: AbortSignal;
}

const blocksOf = (content: string | Block[] = []): Block[] => (typeof content === 'string' ? [text(content)] : content);

const proseOf = (content?: string | Block[]): string =>
  blocksOf(content)
    .flatMap((block) => (block.type === 'text' ? [block.text] : []))
    .join('\n');

function readable(block: Block): string[] {
  if (block.type === 'text') return [block.text];
  if (block.type === 'tool_use') return [`${block.name} ${JSON.stringify(block.input)}`];
  return block.type === 'tool_result' ? [textOf(block.content)] : [];
}

export function viewOf(
  body: MessagesBody,
  arrival: Pick<ScriptedRequest, 'headers' | 'index' | 'signal'>,
): ScriptedRequest {
  const blocks = body.messages.flatMap((message) => blocksOf(message.content));
  const calls = blocks.filter((block) => block.type === 'tool_use');
  const last = body.messages.at(-1)?.content;
  return {
    ...arrival,
    body,
    turn: body.messages.filter((message) => message.role === 'assistant').length,
    model: body.model,
    tools: body.tools?.map((tool) => tool.name) ?? [],
    system: proseOf(body.system),
    prompt: proseOf(body.messages[0]?.content),
    lastText: proseOf(last),
    text: [...blocksOf(body.system), ...blocks].flatMap(readable).join('\n'),
    calls,
    results: blocksOf(last)
      .filter((block) => block.type === 'tool_result')
      .map((result) => ({
        id: result.tool_use_id,
        name: calls.findLast((made) => made.id === result.tool_use_id)?.name ?? '',
        text: textOf(result.content),
        isError: result.is_error === true,
      })),
  };
}

/** Binds thinking to the system prompt, the tools and the first `count` messages. Cache marks may move freely. */
export function signatureFor({ system, tools = [], messages }: MessagesBody, count: number, thinking: string): string {
  const history = messages.slice(0, count).map(({ role, content }) => [role, blocksOf(content)]);
  const bound = JSON.stringify([blocksOf(system), tools, history, thinking], (key, value: unknown) =>
    key === 'cache_control' ? undefined : value,
  );
  return hash('sha256', bound, 'base64');
}

/** Why the Messages API would refuse this request, if it would. Only a paused turn may be continued. */
export function faultIn(body: MessagesBody, mayContinue: boolean): string | undefined {
  if (!body.stream) return 'this server only streams';
  if (body.messages[0]?.role !== 'user') return 'messages: the first message must use the "user" role';
  if (!mayContinue && body.messages.at(-1)?.role === 'assistant')
    return 'messages: the conversation must end with a user message';
  if (blocksOf(body.system).some(isEmptyText)) return 'system: text content blocks must be non-empty';
  const names = body.tools?.map((tool) => tool.name) ?? [];
  if (new Set(names).size < names.length) return 'tools: tool names must be unique';

  let open: string[] = [];
  for (const [index, { role, content }] of body.messages.entries()) {
    if (role === 'system') continue;
    const blocks = blocksOf(content);
    const results = blocks.filter((block) => block.type === 'tool_result');
    const answered = results.map((result) => result.tool_use_id);
    const at = `messages.${index}`;
    if (!blocks.length) return `${at}: all messages must have non-empty content`;
    if (open.toSorted().join() !== answered.toSorted().join())
      return `${at}: tool_use ids [${open.join()}] and tool_result ids [${answered.join()}] do not pair up`;
    if (blocks.slice(0, results.length).some((block) => block.type !== 'tool_result'))
      return `${at}: tool_result blocks must come first`;
    const nested = results.flatMap((result) => (Array.isArray(result.content) ? result.content : []));
    if ([...blocks, ...nested].some(isEmptyText)) return `${at}: text content blocks must be non-empty`;
    for (const block of blocks) {
      if (block.type === 'thinking' && block.signature !== signatureFor(body, index, block.thinking))
        return `${at}: invalid \`signature\` in \`thinking\` block`;
    }
    open = blocks.filter((block) => block.type === 'tool_use').map((block) => block.id);
  }
  return undefined;
}

const isEmptyText = (block: Block): boolean => block.type === 'text' && !block.text.trim();
