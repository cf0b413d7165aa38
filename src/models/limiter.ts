/** What a response's headers say of one limit, as it stood when the request arrived. */
export interface Quota {
  of: 'requests' | 'input' | 'output' | 'tokens';
  perMinute: number;
  remaining: number;
  /** When it will be whole again, as a timestamp. */
  resetAt?: number;
}

/** Reads the quotas among `names`, whose figures stand in the headers that `header` names. */
export function readQuotas(
  headers: Pick<Headers, 'get'> | undefined,
  names: Partial<Record<Quota['of'], string>>,
  header: (name: string, figure: 'limit' | 'remaining' | 'reset') => string,
): Quota[] {
  return Object.entries(names).flatMap(([of, name]) => {
    const read = (figure: 'limit' | 'remaining' | 'reset') => headers?.get(header(name, figure)) ?? '';
    const perMinute = parseFloat(read('limit'));
    const remaining = parseFloat(read('remaining'));
    if (!(perMinute > 0 && remaining >= 0)) return [];
    const resetAt = /^\d{4}-/.test(read('reset')) ? Date.parse(read('reset')) : undefined;
    return [{ of: of as Quota['of'], perMinute, remaining, resetAt }];
  });
}

/** A place among the requests in flight. */
export interface Permit {
  observe(quotas: Quota[]): void;
  /** Frees the place. `servedInput` is the input that counted, which the cache may make less than was expected. */
  release(outcome: { servedInput: number } | { limitedForMs: number } | 'failed'): void;
}

interface Waiter {
  order: number;
  tokens: number;
  held?: boolean;
  admit(permit: Permit): void;
}

/** A paced request goes this much late, so that a slow predecessor cannot make it early. */
const MARGIN_MS = 100;
/** How long a learned limit on concurrency outlives the last refusal. */
const WINDOW_MEMORY_MS = 60_000;

/** A copy of one of the server's token buckets, kept as the time at which it will be full. */
class Bucket {
  private fullAt = 0;
  private msPerUnit = 0;
  private capacity = 1;

  /** `counted` is whether this copy had already taken its share for the request. */
  observe({ perMinute, remaining, resetAt }: Quota, sentAt: number, counted: boolean): void {
    this.msPerUnit = 60_000 / perMinute;
    // A limit by the minute may be enforced in smaller bursts, which only the reset time gives away.
    const refill = resetAt ? (resetAt - (Date.now() - performance.now() + sentAt)) / this.msPerUnit : perMinute;
    this.capacity = Math.min(perMinute, Math.max(this.capacity, remaining + 1, Math.round(remaining + refill)));
    // `remaining` is rounded down, so the copy may know better by one. The later time wins, whichever response is first.
    this.fullAt = Math.max(this.fullAt, sentAt + (this.capacity - remaining - Number(counted)) * this.msPerUnit);
  }

  readyAt(units: number): number {
    return this.fullAt - Math.max(0, this.capacity - units) * this.msPerUnit;
  }

  take(units: number, now: number): void {
    this.fullAt = Math.max(this.fullAt, now) + Math.min(units, this.capacity) * this.msPerUnit;
  }

  refund(units: number): void {
    this.fullAt -= Math.min(units, this.capacity) * this.msPerUnit;
  }
}

/** Output is counted only once the server reports it. */
const unitsOf = (of: Quota['of'], tokens: number): number => (of === 'requests' ? 1 : of === 'output' ? 0 : tokens);

/** Paces all requests to one model, oldest first, by what the server has said of its limits. */
export class Limiter {
  /** When a request last ended well. */
  servedAt = -Infinity;
  private inFlight = 0;
  private readonly buckets = new Map<Quota['of'], Bucket>();
  private readonly queue: Waiter[] = [];
  private closedUntil = -Infinity;
  /** How many requests the server seems to admit at once. */
  private window = Infinity;
  private refusedAt = -Infinity;
  private timer?: NodeJS.Timeout;

  /** `order` is when the request was first made, so that a retry keeps its place. */
  acquire(order: number, tokens: number, signal: AbortSignal, onWait: () => void): Promise<Permit> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const leave = () => {
        this.queue.splice(this.queue.indexOf(waiter), 1);
        reject(signal.reason as Error);
        this.admit();
      };
      const waiter: Waiter = {
        order,
        tokens,
        admit: (permit) => {
          signal.removeEventListener('abort', leave);
          resolve(permit);
        },
      };
      signal.addEventListener('abort', leave, { once: true });
      this.queue.splice(this.queue.findLastIndex((other) => other.order <= order) + 1, 0, waiter);
      this.admit();
      waiter.held = this.queue.includes(waiter);
      if (waiter.held) onWait();
    });
  }

  private admit(): void {
    clearTimeout(this.timer);
    const now = performance.now();
    if (now - this.refusedAt > WINDOW_MEMORY_MS) this.window = Infinity;
    for (let next = this.queue[0]; next && this.inFlight + 1 <= this.window; next = this.queue[0]) {
      const { tokens } = next;
      const times = [...this.buckets].map(([of, bucket]) => bucket.readyAt(unitsOf(of, tokens)));
      const wait = Math.max(this.closedUntil, ...times) - now;
      if (wait + (next.held ? MARGIN_MS : 0) > 1) {
        this.timer = setTimeout(() => this.admit(), wait + MARGIN_MS);
        return;
      }
      this.queue.shift();
      next.admit(this.permit(tokens, now));
    }
  }

  private permit(tokens: number, sentAt: number): Permit {
    const charged = new Map(this.buckets);
    for (const [of, bucket] of charged) bucket.take(unitsOf(of, tokens), sentAt);
    this.inFlight++;
    let seen: Quota[] = [];

    const observe = (quotas: Quota[]) => {
      seen = quotas;
      for (const quota of quotas) {
        const bucket = this.buckets.get(quota.of) ?? new Bucket();
        this.buckets.set(quota.of, bucket);
        bucket.observe(quota, sentAt, charged.has(quota.of));
      }
    };
    const refund = (units: (of: Quota['of']) => number) => {
      for (const [of, bucket] of charged) bucket.refund(units(of));
      observe(seen);
    };
    const release: Permit['release'] = (outcome) => {
      this.inFlight--;
      const now = performance.now();
      if (outcome === 'failed') return this.admit();
      if ('servedInput' in outcome) {
        refund((of) => (of === 'input' ? Math.max(0, tokens - outcome.servedInput) : 0));
        this.servedAt = now;
        this.window += 1 / (2 * this.window);
      } else {
        refund((of) => unitsOf(of, tokens));
        this.closedUntil = Math.max(this.closedUntil, now + outcome.limitedForMs);
        // With no empty bucket to explain the refusal, the limit is on requests at once.
        if (!seen.some(({ of, remaining }) => remaining < Math.max(1, unitsOf(of, tokens)))) {
          this.window = Math.max(1, this.inFlight);
          this.refusedAt = now;
        }
      }
      this.admit();
    };
    return { observe, release };
  }
}
