import { setTimeout as sleep } from 'node:timers/promises';
import { tokensInMessages, tokensInRequest } from '../agent/estimate';
import { unlessAborted } from '../agent/interruption';
import type { Model, ModelError, ModelRequest, Reply, ReplyOptions } from '../agent/model';
import { formatDuration } from '../protocol/format';
import { noUsage, type Usage } from '../protocol/usage';
import type { ModelFacts, Patience } from './config';
import { Draft } from './draft';
import { PassingFault } from './faults';
import { Limiter, type Permit } from './limiter';
import type { Endpoint, Tokens } from './provider';
import { StartTimes } from './start-times';

const PATIENCE: Patience = { outage: 120_000, backoff: 500, slowStart: 2000, silence: 600_000 };
/** A server that has never answered is more likely misnamed than briefly down. */
const TRIES_OF_UNKNOWN_SERVER = 3;
/** Each of these may be billed. */
const MOST_LOST_REPLIES = 8;

interface Try {
  request: ModelRequest;
  /** The estimated size of the prompt. */
  tokens: number;
  permit: Permit;
  /** A request is given up as slow only once. */
  wasSlow: boolean;
}

/** `usage` is there if the try may have been billed. */
type Outcome = { reply: Reply } | { error: unknown; usage?: Usage };

/** Adds pacing, retries and billing to an endpoint. One instance serves every agent that uses the model. */
export class ResilientModel implements Model {
  private readonly patience: Patience;
  private readonly limiter = new Limiter();
  private readonly startTimes: StartTimes;
  /** When any request last heard from the server. */
  private heardAt?: number;

  constructor(
    readonly id: string,
    readonly endpoint: Endpoint,
    private readonly facts: ModelFacts,
    patience?: Partial<Patience>,
  ) {
    this.patience = { ...PATIENCE, ...patience };
    this.startTimes = new StartTimes(this.patience.slowStart);
  }

  get contextWindow(): number {
    return this.facts.contextWindow ?? this.endpoint.contextWindow;
  }

  get maxOutput(): number {
    return this.facts.maxOutput ?? Math.min(this.endpoint.maxOutput, Math.floor(this.contextWindow / 3));
  }

  price(tokens: Tokens): number | undefined {
    const prices = this.facts.price ?? this.endpoint.prices?.(tokens);
    if (!prices) return undefined;
    const { input, output, cacheRead = input, cacheWrite = input } = prices;
    return (
      (tokens.input * input + tokens.output * output + tokens.cacheRead * cacheRead + tokens.cacheWrite * cacheWrite) /
      1e6
    );
  }

  async reply(asked: ModelRequest, options: ReplyOptions): Promise<Reply> {
    const { signal } = options;
    const request = { ...asked, maxTokens: Math.min(asked.maxTokens, this.maxOutput) };
    const tokens = tokensInRequest(request);
    // Cached input does not count against rate limits.
    const fresh = request.messages.length > 1 ? tokensInMessages(request.messages.slice(-2)) : tokens;
    const order = performance.now();
    const onWait = () => options.onEvent({ kind: 'waiting', cause: `Waiting for the rate limit of ${this.id}` });
    const trouble: Trouble = { faults: [], lost: 0 };

    for (;;) {
      const permit = await this.limiter.acquire(order, fresh, signal, onWait);
      const wasSlow = trouble.faults.includes('slow');
      const outcome = await this.tryOnce({ request, tokens, permit, wasSlow }, options);
      if ('reply' in outcome) {
        const { input, cacheWrite } = outcome.reply.usage;
        permit.release({ servedInput: input + cacheWrite });
        return outcome.reply;
      }

      const { error, usage } = outcome;
      if (usage) trouble.lost++;
      const passing = error instanceof PassingFault && !signal.aborted ? error : undefined;
      const next = passing && this.pauseAfter(passing, trouble);
      const retried = typeof next === 'number';
      const limited = retried && passing?.kind === 'limited';
      permit.release(limited ? { limitedForMs: passing.hints.retryAfterMs ?? 0 } : 'failed');
      // Waiting out a rate limit is pacing, which the user sees as such, and no fault.
      if (usage || (retried && !limited))
        options.onEvent({ kind: 'lost', cause: causeOf(error, signal), usage: usage ?? noUsage(), retried });
      signal.throwIfAborted();
      if (!passing || !retried) throw next ?? error;

      if (limited) onWait();
      else if (next)
        options.onEvent({ kind: 'waiting', cause: `${passing.message} Retrying in ${formatDuration(next)}` });
      await sleep(next, undefined, { signal }).catch(() => signal.throwIfAborted());
      await options.beforeRetry?.();
    }
  }

  /** How long to pause before the next try, or the error to give up with. */
  private pauseAfter(fault: PassingFault, trouble: Trouble): number | ModelError {
    const { outage, backoff } = this.patience;
    const { retryAfterMs } = fault.hints;
    const now = performance.now();
    const count = trouble.faults.push(fault.kind);
    if (fault.kind === 'slow') return 0;
    trouble.since ??= now;
    // Being turned away while others are served is a queue, not an outage.
    if (fault.kind === 'limited')
      trouble.since = Math.max(trouble.since, this.limiter.servedAt, this.heardAt ?? -Infinity);

    const left = trouble.since + outage - now;

    if (fault.kind === 'unreachable' && this.heardAt === undefined && count >= TRIES_OF_UNKNOWN_SERVER)
      return fault.asOutage();
    if (retryAfterMs && retryAfterMs > outage)
      return fault.asOutage(`It asks to wait for ${formatDuration(retryAfterMs)}.`);
    if (left <= 0 || trouble.lost >= MOST_LOST_REPLIES) return fault.asOutage(`Baton gave up after ${count} tries.`);
    const pause = backoff * 2 ** Math.min(count - 1, 5) * (1 - Math.random() / 4);
    return retryAfterMs || Math.min(pause, left);
  }

  private async tryOnce({ request, tokens, permit, wasSlow }: Try, options: ReplyOptions): Promise<Outcome> {
    const sentAt = performance.now();
    const controller = new AbortController();
    const { signal } = controller;
    const draft = new Draft(
      (event) => {
        this.heardAt = draft.heardAt;
        try {
          if (!signal.aborted) options.onEvent(event);
        } catch (error) {
          // Thrown into the stream, it would pass for a broken connection.
          controller.abort(error);
        }
      },
      () => {
        this.heardAt = performance.now();
        this.startTimes.record(this.heardAt - sentAt);
      },
      request.messages,
    );
    const check = () => {
      if (signal.aborted) return;
      const now = performance.now();
      const waited = now - sentAt;
      const watched = this.endpoint.startsPromptly && !wasSlow && draft.heardAt === undefined;
      if (watched && waited > this.startTimes.limitFor(tokens)) {
        this.startTimes.record(waited);
        const cause = `${this.id} had not started after ${formatDuration(waited)}, far longer than its other requests.`;
        controller.abort(new PassingFault('slow', cause));
      }
      // A request that has not started may be queued behind one that is making progress.
      const silence = now - (draft.heardAt ?? Math.max(sentAt, this.heardAt ?? 0));
      if (silence > this.patience.silence)
        controller.abort(new PassingFault('broken', `${this.id} sent nothing for ${formatDuration(silence)}.`));
    };
    // Checking after the poll phase keeps a busy process from blaming the server for data that it has yet to read.
    const watch = setInterval(() => setImmediate(check), this.patience.slowStart / 20);

    try {
      options.signal.throwIfAborted();
      const sending = this.endpoint.send(request, { signal, draft, onQuotas: (quotas) => permit.observe(quotas) });
      await unlessAborted(sending, options.signal, signal);
      if (!draft.stop) throw new PassingFault('broken', `The reply of ${this.id} ended before it was complete.`);
      return { reply: { ...draft.finish(draft.stop), usage: this.usageOf(draft, tokens) } };
    } catch (error) {
      const billable = draft.heardAt !== undefined || signal.aborted;
      controller.abort();
      return { error, usage: billable ? this.usageOf(draft, tokens) : undefined };
    } finally {
      clearInterval(watch);
    }
  }

  private usageOf(draft: Draft, estimatedInput: number): Usage {
    const tokens = draft.billed(estimatedInput);
    const cost = this.price(tokens);
    const unpriced = cost === undefined ? tokens.input + tokens.output + tokens.cacheRead + tokens.cacheWrite : 0;
    return { ...tokens, cost: (cost ?? 0) + draft.fees, unpriced };
  }
}

/** What one request has met so far. */
interface Trouble {
  faults: PassingFault['kind'][];
  lost: number;
  since?: number;
}

const causeOf = (error: unknown, signal: AbortSignal): string =>
  error instanceof Error && !signal.aborted ? error.message : 'The reply was interrupted.';
