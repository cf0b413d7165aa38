/** An agent's history is derived from the journal, so what is sent after a restart is what was sent before it. */
import type { InputBlock, Message, ReplyBlock, ToolResultBlock, ToolUseBlock } from '../protocol/conversation';
import type { Attempt, Entry, RunState, Transcript } from '../protocol/state';
import { tokensOf } from '../protocol/usage';
import { AT_MOST, tokensInMessages, tokensInRequest } from './estimate';

const INTERRUPTED = 'This call was interrupted before it gave a result. It may or may not have taken effect.';

export type ReplyEntry = Extract<Entry, { kind: 'reply' }>;

export interface History {
  messages: Message[];
  /** An upper estimate of the prompt's size. */
  tokens: number;
}

export const callsIn = (blocks: readonly ReplyBlock[]): ToolUseBlock[] =>
  blocks.filter((block) => block.type === 'tool_use');

export const transcriptOf = (state: RunState, attempt: string): Transcript =>
  state.transcripts.get(attempt) ?? { entries: [], calls: new Map(), draft: [] };

/** The attempt and those that it continues, oldest first. */
export function chainOf(state: RunState, id: string | undefined): Attempt[] {
  const chain: Attempt[] = [];
  for (let link = state.attempts.get(id ?? ''); link; link = state.attempts.get(link.continues ?? '')) chain.push(link);
  return chain.toReversed();
}

function resultOf({ calls }: Transcript, { id }: ToolUseBlock): ToolResultBlock {
  const { content, isError } = calls.get(id)?.result ?? { content: INTERRUPTED, isError: true };
  return { type: 'tool_result', tool_use_id: id, content, ...(isError && { is_error: true }) };
}

export function historyOf(state: RunState, id: string): History {
  const chain = chainOf(state, id);
  const { prompt, model } = chain.at(-1) ?? {};
  // Thinking is signed over the system prompt, the tools and the model, so it cannot outlive a change to them.
  const lastChange = chain.findLastIndex(
    (link) => link.turns > 0 && (link.prompt !== prompt || link.model.resolved !== model?.resolved),
  );
  let messages: Message[] = [];
  /** The provider's own count, up to the latest reply, and what came after it. */
  let counted: number | undefined;
  let uncounted: Message[] = [];

  function hear(blocks: (InputBlock | ToolResultBlock)[]): void {
    const last = messages.at(-1);
    if (last?.role === 'user') last.content.push(...blocks);
    else if (blocks.length) messages.push({ role: 'user', content: [...blocks] });
    uncounted.push({ role: 'user', content: blocks });
  }

  function say(blocks: ReplyBlock[]): void {
    const last = messages.at(-1);
    if (last?.role === 'assistant') last.content.push(...blocks);
    else if (blocks.length) messages.push({ role: 'assistant', content: [...blocks] });
  }

  for (const [index, link] of chain.entries()) {
    const transcript = transcriptOf(state, link.id);
    for (const entry of transcript.entries) {
      if (entry.kind === 'summary') [messages, counted] = [[], undefined];
      if (entry.kind === 'summary' || entry.kind === 'input') hear(entry.blocks);
      if (entry.kind !== 'reply') continue;
      say(
        index > lastChange ? entry.blocks : entry.blocks.filter(({ type }) => type === 'text' || type === 'tool_use'),
      );
      [counted, uncounted] = [index > lastChange ? tokensOf(entry.usage) : undefined, []];
      hear(callsIn(entry.blocks).map((call) => resultOf(transcript, call)));
    }
  }
  const tokens = counted
    ? counted + tokensInMessages(uncounted, AT_MOST)
    : tokensInRequest({ system: '', tools: [], ...state.prompts.get(prompt ?? ''), messages }, AT_MOST);
  return { messages, tokens };
}
