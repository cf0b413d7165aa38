import type { ModelRequest } from '../agent/model';
import type { Message } from '../protocol/conversation';

const CHARS_PER_TOKEN = 4;
const IMAGE_CHARS = 1600 * CHARS_PER_TOKEN;

/** Other scripts take more tokens a letter, much as they take more bytes. */
const sizeOf = (value: string): number => Buffer.byteLength(value);

function charsIn(content: string | Message['content']): number {
  if (typeof content === 'string') return sizeOf(content);
  let chars = 0;
  for (const block of content) {
    if (block.type === 'text') chars += sizeOf(block.text);
    else if (block.type === 'image') chars += IMAGE_CHARS;
    else if (block.type === 'tool_result') chars += charsIn(block.content);
    else chars += JSON.stringify(block).length;
  }
  return chars;
}

export const tokensInChars = (chars: number): number => Math.ceil(chars / CHARS_PER_TOKEN);

export const tokensInMessages = (messages: Message[]): number =>
  tokensInChars(messages.reduce((chars, message) => chars + charsIn(message.content), 0));

/** A rough count, for when the provider gives none. */
export const tokensInRequest = ({ system, tools, messages }: ModelRequest): number =>
  tokensInChars(sizeOf(system) + JSON.stringify(tools).length) + tokensInMessages(messages);
