/** Replaces a long history with a summary. Nothing signed is kept, so no thinking rule can be broken. */
import { text, textOf, type InputBlock, type Message } from '../protocol/conversation';
import { clip } from '../protocol/format';
import type { RunState } from '../protocol/state';
import { chainOf, transcriptOf } from './history';
import type { Model } from './model';

/** Past this, each turn costs more than a summary loses, however large the window is. */
const WORKING_TOKENS = 240_000;
const RESULT_CHARS = 4000;

export const SUMMARY_REQUEST =
  'This conversation is about to be replaced by your summary of it. Call no tool. Write what you need to carry on: ' +
  'what you found (with paths and names), what you changed, what failed and why, the decisions made, and what is left to do.';

export const compactionThreshold = (model: Model): number => Math.min(WORKING_TOKENS, model.contextWindow * 0.75);

/** The history as one message that fits the window, for when it no longer fits as it is. */
export function abridged(messages: Message[], model: Model): Message[] {
  const lines = messages.flatMap(({ role, content }) =>
    content.flatMap((block) => {
      if (block.type === 'text') return `${role}: ${block.text}`;
      if (block.type === 'tool_use') return `call: ${block.name} ${clip(JSON.stringify(block.input), RESULT_CHARS)}`;
      return block.type === 'tool_result' ? `result: ${clip(textOf(block.content), RESULT_CHARS)}` : [];
    }),
  );
  const conversation = clip(lines.join('\n\n'), compactionThreshold(model) * 1.5);
  return [{ role: 'user', content: [text(`<conversation>\n${conversation}\n</conversation>`), text(SUMMARY_REQUEST)] }];
}

/** What the agent was told stays word for word, since a summary may drop a constraint. */
export function restart(state: RunState, attempt: string, summary: string, model: Model): InputBlock[] {
  const told = chainOf(state, attempt)
    .flatMap((link) => transcriptOf(state, link.id).entries)
    .flatMap((entry) => (entry.kind === 'input' ? [entry.user?.text ?? textOf(entry.blocks.slice(0, 1))] : []));
  return [
    text(`What you were told so far:\n\n${clip(told.join('\n\n'), compactionThreshold(model) / 2)}`),
    text(
      `Your summary of the work so far:\n\n${summary}\n\nYour staged edits are in place. Read files again as you need them, and carry on.`,
    ),
  ];
}
