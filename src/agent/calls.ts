/** Answers the tool calls of one reply. */
import type { ToolUseBlock } from '../protocol/conversation';
import type { EventBody, ToolResult } from '../protocol/events';
import type { Transcript } from '../protocol/state';
import { callsIn, type ReplyEntry } from './history';
import { EFFECTS, type Toolbox } from './toolbox';

export const OUTCOME_UNKNOWN =
  'Outcome unknown: Baton was interrupted while this call ran, and did not run it again. Check what it did before you repeat it.';

interface Turn {
  toolbox: Toolbox;
  transcript: Transcript;
  emit(event: EventBody): void;
}

/** Runs the calls that have no result yet, so it also takes up a turn that a crash cut short. */
export async function answerCalls(reply: ReplyEntry, { toolbox, transcript, emit }: Turn): Promise<void> {
  const calls = callsIn(reply.blocks);
  const effectOf = (call: ToolUseBlock) => toolbox.effectOf(call.name) ?? 'read';
  const resultOf = (call: ToolUseBlock) => transcript.calls.get(call.id)?.result;

  function objection(call: ToolUseBlock): string | undefined {
    const malformed = reply.malformed?.[call.id];
    if (malformed !== undefined) return `The input was not valid JSON (${malformed}). Send the call again.`;
    const begun = transcript.calls.get(call.id);
    if (begun && !begun.held && !EFFECTS[effectOf(call)].repeatable) return OUTCOME_UNKNOWN;
    if (effectOf(call) !== 'finish') return undefined;
    const others = calls.filter((other) => other !== call);
    if (reply.stop !== 'tool_use' && reply.stop !== 'end_turn')
      return `${call.name} was refused, because the rest of your reply was cut off.`;
    if (others.some((other) => effectOf(other) !== 'stage'))
      return `${call.name} was refused: it can stand beside edits only. Read the other results, then call it again.`;
    if (others.some((other) => resultOf(other)?.isError))
      return `${call.name} was refused, because an edit beside it failed. Repair that, then call it again.`;
    return undefined;
  }

  async function answer(call: ToolUseBlock): Promise<void> {
    const refusal = objection(call);
    const result: ToolResult = refusal === undefined ? await toolbox.call(call) : { content: refusal, isError: true };
    emit({ kind: 'toolEnded', call: call.id, result, staged: toolbox.takeDelta() });
  }

  const finishesLast = calls.toSorted((a, b) => Number(effectOf(a) === 'finish') - Number(effectOf(b) === 'finish'));
  const batches: ToolUseBlock[][] = [];
  for (const call of finishesLast.filter((open) => !resultOf(open))) {
    const batch = batches.at(-1);
    if (batch?.[0] && EFFECTS[effectOf(batch[0])].parallel && EFFECTS[effectOf(call)].parallel) batch.push(call);
    else batches.push([call]);
  }
  for (const batch of batches) {
    // Every call has settled before an interruption unwinds the attempt, so none writes after its end.
    const failed = (await Promise.allSettled(batch.map(answer))).find((outcome) => outcome.status === 'rejected');
    if (failed) throw failed.reason;
  }
}
