/** One model request: admitted by the budget, streamed to the screen, and journaled before the budget is released. */
import type { Effort } from '../protocol/conversation';
import type { EventBody } from '../protocol/events';
import { AT_MOST } from './estimate';
import type { Model, ModelRequest, Reply, StreamEvent } from './model';

/** The estimate for a request in flight runs ahead of its stream by up to this many output tokens. */
const ESTIMATE_STEP = 2000;

export interface Demand {
  model: Model;
  inputTokens: number;
  /** The reply is of no use with fewer output tokens than `least`, and needs no more than `most`. */
  least: number;
  most: number;
}

/** Money that is set aside for a request in flight. */
export interface Reservation {
  maxTokens: number;
  release(): void;
}

export interface Requester {
  model: Model;
  effort?: Effort;
  signal: AbortSignal;
  emit(event: EventBody): void;
  /** Waits for room in the budget. It throws if there will be none, or the run is pausing. */
  reserve(demand: Demand): Promise<Reservation>;
  onStream?(event: StreamEvent): void;
}

export async function request(
  requester: Requester,
  prompt: Omit<ModelRequest, 'maxTokens' | 'effort'>,
  demand: Omit<Demand, 'model'>,
  record: (reply: Reply) => void,
): Promise<Reply> {
  const { model, effort, signal, emit } = requester;
  let reservation = await requester.reserve({ model, ...demand });
  const { maxTokens } = reservation;

  let [streamed, estimated] = [0, 0];

  function estimate(output: number): void {
    estimated = output;
    const tokens = { input: demand.inputTokens, output: Math.min(output, maxTokens), cacheRead: 0, cacheWrite: 0 };
    const cost = model.price(tokens);
    emit({
      kind: 'requested',
      estimate: { ...tokens, cost: cost ?? 0, unpriced: cost === undefined ? tokens.input + tokens.output : 0 },
    });
  }

  function onEvent(event: StreamEvent): void {
    if (event.kind === 'lost')
      emit({ kind: 'requestLost', cause: event.cause, usage: event.usage, retried: event.retried });
    if (signal.aborted) return;
    if (event.kind === 'text' || event.kind === 'thinking')
      emit({ kind: 'streamed', part: event.kind, text: event.text });
    if (event.kind === 'toolStart') emit({ kind: 'streamed', part: 'tool', text: event.name });
    if (event.kind === 'waiting') emit({ kind: 'acting', action: event.cause });
    streamed += ('json' in event ? event.json.length : 'text' in event ? event.text.length : 0) / AT_MOST.bytesPerToken;
    if (streamed > estimated) estimate(Math.ceil(streamed) + ESTIMATE_STEP);
    requester.onStream?.(event);
  }

  async function beforeRetry(): Promise<void> {
    reservation.release();
    reservation = await requester.reserve({
      model,
      inputTokens: demand.inputTokens,
      least: maxTokens,
      most: maxTokens,
    });
    streamed = 0;
    estimate(ESTIMATE_STEP);
  }

  try {
    signal.throwIfAborted();
    estimate(ESTIMATE_STEP);
    const reply = await model.reply({ ...prompt, maxTokens, effort }, { signal, onEvent, beforeRetry });
    record(reply);
    return reply;
  } finally {
    reservation.release();
  }
}
