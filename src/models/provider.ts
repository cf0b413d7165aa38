import type { ModelRequest } from '../agent/model';
import type { Effort } from '../protocol/conversation';
import type { Usage } from '../protocol/usage';
import type { Prices } from './config';
import type { Draft } from './draft';
import type { Quota } from './limiter';

export type Tokens = Pick<Usage, 'input' | 'output' | 'cacheRead' | 'cacheWrite'>;

/** One try at a request. */
export interface Exchange {
  signal: AbortSignal;
  /** Takes the reply as it streams in. */
  draft: Draft;
  onQuotas(quotas: Quota[]): void;
}

/** One model of a provider. It makes single tries: pacing, retries and billing are the same for all. */
export interface Endpoint {
  contextWindow: number;
  maxOutput: number;
  /** The levels that it takes, if that is known. */
  efforts?: readonly Effort[];
  prices?(tokens: Tokens): Prices;
  /** It answers before it thinks and has no queue, so a late start means a lost request. */
  startsPromptly?: boolean;
  /** Rejects with a `PassingFault` where another try may succeed, and otherwise with a `ModelError`. */
  send(request: ModelRequest, exchange: Exchange): Promise<void>;
}

export interface ListedModel {
  id: string;
  name?: string;
  /** The server lists no models, so this is only one that it is likely to have. */
  unconfirmed?: boolean;
}

export interface Provider {
  /** Throws a `ModelError` if it cannot serve this model. */
  open(id: string): Endpoint | Promise<Endpoint>;
  /** Asks which models there are, and so also checks the address and the key. */
  list(signal: AbortSignal): Promise<ListedModel[]>;
  /** The id of the model that goes by this name, for a name that was given with no provider. */
  find?(name: string): Promise<string | undefined>;
}
