/** Blocks have the Messages API's shape, so the journal holds history exactly as it was sent. */

export interface TextBlock {
  type: 'text';
  text: string;
  citations?: unknown[] | null;
}

export interface ImageBlock {
  type: 'image';
  source: { type: 'base64'; media_type: 'image/png' | 'image/jpeg' | 'image/gif' | 'image/webp'; data: string };
}

interface ThinkingBlock {
  type: 'thinking';
  thinking: string;
  signature: string;
}

export interface ToolUseBlock {
  type: 'tool_use';
  id: string;
  name: string;
  input: unknown;
}

/** A block that only its provider understands, such as redacted thinking. It is replayed unaltered. */
interface ProviderBlock {
  type: 'provider';
  block: { type: string };
}

export type InputBlock = TextBlock | ImageBlock;
export type ReplyBlock = TextBlock | ThinkingBlock | ToolUseBlock | ProviderBlock;

export interface ToolResultBlock {
  type: 'tool_result';
  tool_use_id: string;
  content: string | InputBlock[];
  is_error?: true;
}

export type Message =
  | { role: 'user'; content: (InputBlock | ToolResultBlock)[] }
  | { role: 'assistant'; content: ReplyBlock[] };

export interface ToolSpec {
  name: string;
  description: string;
  input_schema: Record<string, unknown>;
}

export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Effort = (typeof EFFORTS)[number];

export type StopReason =
  | 'end_turn'
  | 'stop_sequence'
  | 'tool_use'
  | 'max_tokens'
  | 'pause_turn'
  | 'refusal'
  | 'model_context_window_exceeded'
  | 'schema_enforcement_failed';

export const text = (value: string): TextBlock => ({ type: 'text', text: value });

export function textOf(content: string | readonly (InputBlock | ReplyBlock)[]): string {
  if (typeof content === 'string') return content;
  return content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('');
}
