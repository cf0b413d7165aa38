/** Every request sets aside the most that it could cost, so no cap is ever passed, however many are in flight. */
import type { Demand, Reservation } from '../agent/request';
import { formatDollars, formatTokens } from '../protocol/format';
import type { Journal } from '../protocol/journal';
import type { Limits } from '../roster/definitions';
import type { Control } from './control';

/** An agent's own cap, which also covers whatever it delegates. */
export interface Allowance {
  attempt: string;
  agent: string;
  dollars: number;
  spent(): number;
}

export class AllowanceSpent extends Error {}

interface Cap {
  key: string;
  left: number;
  /** What the request costs before its first output token, and for each one. */
  fixed: number;
  perToken: number;
  exhausted(): Error;
}

export type Budget = (demand: Demand, allowances: Allowance[], signal: AbortSignal) => Promise<Reservation>;

export function createBudget(journal: Journal, limits: Limits, control: Control): Budget {
  const { state } = journal;
  const inFlight = new Set<Map<string, number>>();
  const waiters: (() => void)[] = [];
  const unpricedModels = new Set<string>();

  function tokenCap({ model, inputTokens }: Demand): Cap {
    // It grows with the dollar cap, so that one offer of more serves both.
    const tokens = Math.round((limits.unpricedTokens * state.settings.budget) / limits.budget);
    if (!unpricedModels.has(model.id)) {
      unpricedModels.add(model.id);
      const text = `${model.id} has no known price, so this run is capped at ${formatTokens(tokens)} of its tokens.`;
      if (!state.notices.some((notice) => notice.text === text))
        journal.emit({ kind: 'noticed', severity: 'info', text });
    }
    const cause = `The next request could pass the cap of ${formatTokens(tokens)} tokens for models with no known price. Resume with a higher budget, which raises it in step.`;
    return {
      key: 'tokens',
      left: tokens - state.usage.unpriced,
      fixed: inputTokens,
      perToken: 1,
      exhausted: () => control.pause('budget', cause),
    };
  }

  function capsFor(demand: Demand, allowances: Allowance[]): Cap[] {
    const priceWith = (output: number) =>
      demand.model.price({ input: 0, cacheRead: 0, cacheWrite: demand.inputTokens, output });
    const fixed = priceWith(0);
    if (fixed === undefined) return [tokenCap(demand)];
    const perToken = ((priceWith(1000) ?? fixed) - fixed) / 1000;
    const { budget } = state.settings;
    const cause = `The next request could pass the budget of ${formatDollars(budget)} (${formatDollars(state.usage.cost)} is spent). Resume with a higher budget.`;
    const own = allowances.map(({ attempt, agent, dollars, spent }) => ({
      key: attempt,
      left: dollars - spent(),
      exhausted: () =>
        new AllowanceSpent(
          `The next request could pass the budget of ${agent}, ${formatDollars(dollars)} for each attempt.`,
        ),
    }));
    const run = { key: 'run', left: budget - state.usage.cost, exhausted: () => control.pause('budget', cause) };
    return [...own, run].map((cap) => ({ ...cap, fixed, perToken }));
  }

  /** Output tokens that a cap affords: at most, and as a fair share that leaves room for the other slots. */
  function room({ key, left, fixed, perToken }: Cap) {
    const held = [...inFlight].flatMap((amounts) => amounts.get(key) ?? []);
    const free = left - held.reduce((sum, amount) => sum + amount, 0);
    const rivals = key === 'run' || key === 'tokens' ? Math.max(1, state.settings.concurrency + 1 - held.length) : 1;
    const tokens = (amount: number) => (amount < fixed ? 0 : Math.floor((amount - fixed) / perToken));
    return { ever: tokens(left), now: tokens(free), fair: tokens(free / rivals) };
  }

  return async (demand, allowances, signal) => {
    for (;;) {
      control.pausing.throwIfAborted();
      const caps = capsFor(demand, allowances).map((cap) => ({ ...cap, ...room(cap) }));
      const spent = caps.find(({ ever }) => ever < demand.least);
      if (spent) throw spent.exhausted();
      if (caps.every(({ now }) => now >= demand.least)) {
        const maxTokens = Math.max(demand.least, Math.min(demand.most, ...caps.map(({ fair }) => fair)));
        const amounts = new Map(caps.map(({ key, fixed, perToken }) => [key, fixed + maxTokens * perToken]));
        inFlight.add(amounts);
        return {
          maxTokens,
          release() {
            if (inFlight.delete(amounts)) for (const wake of waiters.splice(0)) wake();
          },
        };
      }
      await control.wait(new Promise<void>((resolve) => waiters.push(resolve)), signal);
    }
  };
}
