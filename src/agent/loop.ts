/**
 * The one agent loop. Each step is decided from the journal alone, so it starts, continues and resumes the same way.
 */
import { text, textOf, type ToolUseBlock } from '../protocol/conversation';
import { headline, plural } from '../protocol/format';
import type { RunState, Transcript } from '../protocol/state';
import { answerCalls } from './calls';
import { abridged, compactionThreshold, restart, SUMMARY_REQUEST } from './compaction';
import { AT_MOST, tokensInMessages, tokensInRequest } from './estimate';
import { callsIn, historyOf, transcriptOf, type History, type ReplyEntry } from './history';
import { ModelError, type Reply } from './model';
import { request, type Requester } from './request';
import type { Toolbox } from './toolbox';

const OUTPUT_TOKENS = { least: 4000, most: 32_000 };
/** How often the same thing may go wrong in a row before the attempt fails. */
const STRIKES = 3;
const CUT_OFF =
  'Your reply was cut off at the output limit, and a call that was unfinished did not run. Carry on from there, in smaller pieces.';
const LAST_TURN = 'This is your last turn. Finish now, and say what is left undone.';

export interface Loop extends Requester {
  state: RunState;
  attempt: string;
  toolbox: Toolbox;
  maxTurns: number;
  eagerTools?: string[];
  /** Adds the messages that wait for this agent to its history, and says whether there were any. */
  deliver(): Promise<boolean>;
}

export type LoopEnd = { kind: 'finished'; call: ToolUseBlock } | { kind: 'text'; text: string };

const wasCutOff = ({ stop }: ReplyEntry) => stop === 'max_tokens' || stop === 'model_context_window_exceeded';
const repliesIn = ({ entries }: Transcript) => entries.filter((entry) => entry.kind === 'reply');

/** It throws when the attempt fails, with the cause as the message. */
export async function runLoop(loop: Loop): Promise<LoopEnd> {
  const { state, attempt, toolbox, emit } = loop;
  const transcript = transcriptOf(state, attempt);
  const tell = (label: string, note: string) => emit({ kind: 'prompted', label, blocks: [text(note)] });

  for (;;) {
    const latest = transcript.entries.findLast((entry) => entry.kind !== 'notice');
    const replies = repliesIn(transcript);
    if (latest?.kind === 'reply') {
      await answerCalls(latest, { toolbox, transcript, emit });
      const calls = callsIn(latest.blocks);
      const call = calls.find(
        ({ id, name }) => toolbox.effectOf(name) === 'finish' && !transcript.calls.get(id)?.result?.isError,
      );
      if (call) return { kind: 'finished', call };
      const answered = !calls.length && !wasCutOff(latest) && latest.stop !== 'pause_turn';
      if (answered && !(await loop.deliver())) return { kind: 'text', text: answerIn(replies) };
      failIfStuck(replies, transcript);
      if (wasCutOff(latest)) tell('Cut off', CUT_OFF);
      if (replies.length === loop.maxTurns - 1 && calls.length) tell('Last turn', LAST_TURN);
    }
    if (replies.length >= loop.maxTurns) throw new Error(`It ran out of turns (maxTurns is ${loop.maxTurns}).`);
    await loop.deliver();
    await takeTurn(loop, latest?.kind === 'reply' ? latest : undefined);
  }
}

/** An answer that was cut off and carried on spans several replies. */
function answerIn(replies: ReplyEntry[]): string {
  const before = replies
    .slice(0, -1)
    .findLastIndex((reply) => callsIn(reply.blocks).length > 0 || !(wasCutOff(reply) || reply.stop === 'pause_turn'));
  return replies
    .slice(before + 1)
    .map((reply) => textOf(reply.blocks))
    .join('');
}

function failIfStuck(replies: ReplyEntry[], { calls }: Transcript): void {
  const recent = replies.slice(-STRIKES);
  if (recent.length < STRIKES) return;
  if (recent.every(wasCutOff))
    throw new Error(`The model's reply was cut off at its output limit ${plural(STRIKES, 'time')} in a row.`);
  const made = recent.map((reply) => callsIn(reply.blocks));
  const [call] = made.at(-1) ?? [];
  const alike = new Set(made.map((turn) => JSON.stringify(turn.map(({ name, input }) => [name, input])))).size === 1;
  if (!call || !alike || !made.flat().every(({ id }) => calls.get(id)?.result?.isError)) return;
  const error = headline(textOf(calls.get(call.id)?.result?.content ?? '').replaceAll('\n', ' '), 300);
  throw new Error(`It made the same failing ${call.name} call ${plural(STRIKES, 'time')} in a row: ${error}`);
}

async function takeTurn(loop: Loop, previous: ReplyEntry | undefined): Promise<void> {
  const { state, attempt, model, emit } = loop;
  const raised = previous?.stop === 'max_tokens' ? previous.usage.output * 2 : 0;
  const output = outputRange(loop, raised);
  let overflowed = previous?.stop === 'model_context_window_exceeded';

  function record({ blocks, stop, usage, malformed, stopDetail }: Reply): void {
    if (stop === 'schema_enforcement_failed') loop.onStream?.({ kind: 'lost', cause: stop, usage, retried: true });
    if (stop === 'refusal')
      emit({ kind: 'requestLost', cause: `The model refused. ${stopDetail ?? ''}`.trim(), usage, retried: false });
    else if (stop === 'schema_enforcement_failed')
      emit({ kind: 'requestLost', cause: "The model's reply did not fit its schema.", usage, retried: true });
    else emit({ kind: 'replied', blocks, stop, usage, malformed });
  }

  for (let strike = 1; ; strike++) {
    let history = historyOf(state, attempt);
    if (overflowed || (history.tokens > compactionThreshold(model) && history.messages.length > 1)) {
      await compact(loop, history, overflowed);
      history = historyOf(state, attempt);
    }
    try {
      const prompt = { ...promptOf(loop), messages: history.messages };
      const reply = await request(loop, prompt, { inputTokens: history.tokens, ...output }, record);
      if (reply.stop === 'refusal')
        throw new ModelError(
          'request',
          `${model.id} refused the request. ${reply.stopDetail ?? 'It gave no reason.'} Reword the task, or choose another model.`,
        );
      if (reply.stop !== 'schema_enforcement_failed') return;
      if (strike === STRIKES)
        throw new ModelError(
          'request',
          `${model.id} failed to fit its reply to a schema ${plural(STRIKES, 'time')} in a row.`,
        );
      overflowed = false;
    } catch (error) {
      if (overflowed || !(error instanceof ModelError && error.kind === 'context')) throw error;
      overflowed = true;
    }
  }
}

function outputRange({ model }: Loop, raised = 0): { least: number; most: number } {
  const fit = (tokens: number) =>
    Math.floor(Math.min(Math.max(tokens, raised), model.maxOutput, model.contextWindow / 4));
  return { least: fit(OUTPUT_TOKENS.least), most: fit(OUTPUT_TOKENS.most) };
}

function promptOf({ state, attempt, eagerTools }: Loop) {
  return { system: '', tools: [], ...state.prompts.get(state.attempts.get(attempt)?.prompt ?? ''), eagerTools };
}

/** A history that still fits is summarised as it stands, which the cache makes cheap. */
async function compact(loop: Loop, { messages, tokens }: History, overflowed: boolean): Promise<void> {
  const { state, attempt, model, emit } = loop;
  emit({ kind: 'acting', action: 'Summarising its history' });
  const fits = !overflowed && tokens + outputRange(loop).most < model.contextWindow;
  const asIs = {
    ...promptOf(loop),
    messages: [...messages, { role: 'user' as const, content: [text(SUMMARY_REQUEST)] }],
  };
  const prompt = fits
    ? asIs
    : { system: 'You summarise your own work.', tools: [], messages: abridged(messages, model) };
  const inputTokens = fits
    ? tokens + tokensInMessages(asIs.messages.slice(-1), AT_MOST)
    : tokensInRequest(prompt, AT_MOST);
  const summaryIn = ({ blocks }: Reply) => (callsIn(blocks).length ? '' : textOf(blocks).trim());
  const reply = await request(
    { ...loop, onStream: undefined },
    prompt,
    { inputTokens, ...outputRange(loop) },
    (given) => {
      const summary = summaryIn(given);
      if (summary) emit({ kind: 'compacted', blocks: restart(state, attempt, summary, model), usage: given.usage });
      else
        emit({
          kind: 'requestLost',
          cause: 'The model gave no summary of its history.',
          usage: given.usage,
          retried: fits,
        });
    },
  );
  if (summaryIn(reply)) return;
  if (!fits) throw new Error('Its history outgrew the context window, and the model gave no summary of it.');
  await compact(loop, { messages, tokens }, true);
}
