export interface Usage {
  /** Input tokens that were neither read from nor written to the cache. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** US dollars, for the tokens whose price is known. */
  cost: number;
  /** Tokens of models with no known price. */
  unpriced: number;
}

export const noUsage = (): Usage => ({ input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0, unpriced: 0 });

export const addUsage = (a: Usage, b: Usage): Usage => ({
  input: a.input + b.input,
  output: a.output + b.output,
  cacheRead: a.cacheRead + b.cacheRead,
  cacheWrite: a.cacheWrite + b.cacheWrite,
  cost: a.cost + b.cost,
  unpriced: a.unpriced + b.unpriced,
});

export const totalUsage = (spenders: readonly { usage: Usage }[]): Usage =>
  spenders.reduce((sum, { usage }) => addUsage(sum, usage), noUsage());

export const tokensOf = (usage: Usage): number => usage.input + usage.cacheRead + usage.cacheWrite + usage.output;
