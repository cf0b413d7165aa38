/** Token counts, for when the provider has given none. */
import type { Message } from '../protocol/conversation';
import type { ModelRequest } from './model';

interface Rate {
  /** Other scripts take more tokens a letter, much as they take more bytes. */
  bytesPerToken: number;
  image: number;
  /** What frames each block. */
  block: number;
}

const USUAL: Rate = { bytesPerToken: 4, image: 1600, block: 0 };
/** For budgets, which must never be passed. */
export const AT_MOST: Rate = { bytesPerToken: 3, image: 5000, block: 20 };

function tokensIn(content: string | Message['content'], rate: Rate): number {
  if (typeof content === 'string') return Buffer.byteLength(content) / rate.bytesPerToken;
  let tokens = content.length * rate.block;
  for (const block of content) {
    if (block.type === 'text') tokens += tokensIn(block.text, rate);
    else if (block.type === 'image') tokens += rate.image;
    else if (block.type === 'tool_result') tokens += tokensIn(block.content, rate);
    else tokens += tokensIn(JSON.stringify(block), rate);
  }
  return tokens;
}

export const tokensInChars = (chars: number, rate = USUAL): number => Math.ceil(chars / rate.bytesPerToken);

export const tokensInMessages = (messages: Message[], rate = USUAL): number =>
  Math.ceil(messages.reduce((tokens, { content }) => tokens + tokensIn(content, rate), 0));

export const tokensInRequest = (
  { system, tools, messages }: Pick<ModelRequest, 'system' | 'tools' | 'messages'>,
  rate = USUAL,
): number =>
  Math.ceil(tokensIn(system, rate) + tokensIn(JSON.stringify(tools), rate)) + tokensInMessages(messages, rate);
