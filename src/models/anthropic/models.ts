import { type Effort, EFFORTS } from '../../protocol/conversation';
import type { Prices } from '../config';
import type { Tokens } from '../provider';

export const CLAUDE_ALIASES: Record<string, string> = {
  sonnet: 'claude-sonnet-5-6',
  opus: 'claude-opus-5-6',
  haiku: 'claude-haiku-5-5',
  fable: 'claude-fable-5-2',
};

export interface ClaudeModel {
  contextWindow: number;
  maxOutput: number;
  adaptiveThinking: boolean;
  efforts: readonly Effort[];
  prices(tokens: Tokens): Prices;
}

const rates = (input: number, output: number, cacheRead: number): Prices => ({
  input,
  output,
  cacheRead,
  cacheWrite: input * 1.25,
});

const model = (prices: Prices, differences?: Partial<ClaudeModel>): ClaudeModel => ({
  contextWindow: 1_000_000,
  maxOutput: 128_000,
  adaptiveThinking: true,
  efforts: EFFORTS,
  prices: () => prices,
  ...differences,
});

const GENERATION_4_6: Partial<ClaudeModel> = { efforts: ['low', 'medium', 'high', 'max'], maxOutput: 64_000 };
const GENERATION_4_5 = { contextWindow: 200_000, maxOutput: 64_000, adaptiveThinking: false };
const HAIKU = rates(0.1, 0.5, 0.01);

const MODELS = new Map(
  Object.entries({
    'claude-fable-5-2': model(rates(8, 40, 0.2)),
    'claude-fable-5-1': model(rates(10, 50, 0.25)),
    'claude-fable-5': model(rates(10, 50, 1)),
    'claude-opus-5-6': model(rates(4, 20, 0.2)),
    'claude-opus-5-5': model(rates(4, 20, 0.2)),
    'claude-opus-5': model(rates(5, 25, 0.5)),
    'claude-opus-4-8': model(rates(5, 25, 0.5)),
    'claude-opus-4-7': model(rates(5, 25, 0.5)),
    'claude-opus-4-6': model(rates(5, 25, 0.5), GENERATION_4_6),
    'claude-opus-4-5': model(rates(5, 25, 0.5), { ...GENERATION_4_5, efforts: ['low', 'medium', 'high'] }),
    'claude-sonnet-5-6': model(rates(2, 10, 0.1)),
    'claude-sonnet-5-5': model(rates(2, 10, 0.2)),
    'claude-sonnet-5': model(rates(2, 10, 0.2)),
    'claude-sonnet-4-6': model(rates(3, 15, 0.3), GENERATION_4_6),
    'claude-haiku-5-5': model(HAIKU, {
      prices: ({ input, cacheRead, cacheWrite }) =>
        input + cacheRead + cacheWrite > 100_000 ? rates(0.5, 2.5, 0.05) : HAIKU,
    }),
    'claude-haiku-4-5': model(rates(1, 5, 0.1), { ...GENERATION_4_5, efforts: [] }),
  }),
);

/** Also knows a model by a dated id, and under a gateway's prefix. */
export const claudeModel = (id: string): ClaudeModel | undefined =>
  MODELS.get(/claude-[a-z]+(-\d{1,2}){1,2}(?!\d)/.exec(id.replace(/(\d)\.(\d)/, '$1-$2'))?.[0] ?? '');
