import { unlessAborted } from '../agent/interruption';
import { type ModelCatalog, ModelError } from '../agent/model';
import type { Effort } from '../protocol/conversation';
import { formatDuration } from '../protocol/format';
import { CLAUDE_ALIASES } from './anthropic/models';
import { ANTHROPIC_URL, DEFAULT_MODEL, type ModelConfig, type ModelFacts, remediesFor } from './config';
import { checkedServer, PassingFault } from './faults';
import type { ListedModel, Provider } from './provider';
import { ResilientModel } from './resilient-model';

export { configFromEnv } from './config';

/** Keeps what `create` gives for each key, but forgets a failure, so that a later call tries again. */
function memoized<Value>(create: (key: string) => Promise<Value>): (key: string) => Promise<Value> {
  const made = new Map<string, Promise<Value>>();
  return (key) => {
    let value = made.get(key);
    if (!value) {
      made.set(key, (value = create(key)));
      value.catch(() => made.delete(key));
    }
    return value;
  };
}

const byName = <Value>(record: Record<string, Value> = {}): Map<string, Value> =>
  new Map(Object.entries(record).map(([name, value]) => [name.toLowerCase(), value]));

export interface Catalog extends Required<ModelCatalog> {
  /** The names of the providers that are set up. */
  readonly providers: string[];
  /** Asks a provider which models it has. It rejects, with the cause, if the address or the key is wrong. */
  list(provider: string, signal?: AbortSignal): Promise<ListedModel[]>;
}

const LIST_TIMEOUT_MS = 15_000;

export function createCatalog(config: ModelConfig): Catalog {
  const remedies = remediesFor(config);
  const aliases = byName({ ...CLAUDE_ALIASES, ...config.aliases });
  const hosted = byName(config.providers);
  const servers = byName(config.servers);
  const facts = byName(config.facts);
  const defaultModel = config.defaultModel?.trim() || DEFAULT_MODEL;
  const keys = [config.anthropic, ...servers.values()].flatMap((connection) => connection?.apiKey?.trim() || []);
  const hasKey = Boolean(config.anthropic?.apiKey?.trim());

  const providerNamed = memoized(async (name): Promise<Provider> => {
    const load = hosted.get(name);
    if (load) return load();
    if (name === 'anthropic') {
      if (!hasKey) throw new ModelError('credentials', `No Anthropic API key is set. ${remedies.key(name)}`);
      const baseUrl = config.anthropic?.baseUrl || ANTHROPIC_URL;
      const server = checkedServer(name, { ...config.anthropic, baseUrl }, remedies);
      return (await import('./anthropic/provider')).anthropicProvider(server);
    }
    const connection = servers.get(name);
    if (!connection)
      throw new ModelError('unavailable', `There is no model provider "${name}". ${remedies.server(name)}`);
    const server = checkedServer(name, connection, remedies);
    return (await import('./openai/provider')).openAiProvider(server);
  });

  async function idOf(given: string): Promise<string> {
    const name = aliases.get(given.toLowerCase()) ?? given;
    if (/^[\w.-]+\/./.test(name)) return name.replace(/^[^/]+/, (provider) => provider.toLowerCase());
    const claude = byName(CLAUDE_ALIASES).get(name.toLowerCase()) ?? name.toLowerCase();
    if (/^claude-\S+$/.test(claude)) return `anthropic/${claude}`;
    for (const provider of hosted.keys()) {
      const id = await (await providerNamed(provider)).find?.(name);
      if (id) return `${provider}/${id}`;
    }
    const choices = `${[...aliases.keys()].join(', ')}, a Claude model's id, or provider/id`;
    throw new ModelError('unavailable', `There is no model "${name}". Use ${choices}.`);
  }

  const modelWithId = memoized(async (id) => {
    const provider = id.slice(0, id.indexOf('/'));
    const endpoint = await (await providerNamed(provider)).open(id.slice(provider.length + 1));
    const known = { ...facts.get(provider), ...facts.get(id.toLowerCase()) };
    checkFacts(id, known);
    return new ResilientModel(id, endpoint, known, config.patience);
  });

  return {
    providers: [...(hasKey ? ['anthropic'] : []), ...hosted.keys(), ...servers.keys()],

    keys: () => keys,

    async resolve(name, effort) {
      const given = name?.trim() || defaultModel;
      const id = await idOf(given);
      // For someone who works without Anthropic, this is the fault of one agent and not of the whole run.
      if (!hasKey && isAnthropic(id) && !isAnthropic(await idOf(defaultModel)))
        throw new ModelError(
          'unavailable',
          `"${given}" needs an Anthropic API key. ${remedies.key('anthropic')} ${remedies.alias(given)}`,
        );
      const model = await modelWithId(id);
      if (effort) checkEffort(model, effort);
      return model;
    },

    async list(provider, signal) {
      const timeout = AbortSignal.timeout(LIST_TIMEOUT_MS);
      try {
        const either = signal ? AbortSignal.any([signal, timeout]) : timeout;
        return await unlessAborted((await providerNamed(provider)).list(either), either);
      } catch (error) {
        signal?.throwIfAborted();
        if (!timeout.aborted) throw error instanceof PassingFault ? error.asOutage() : error;
        throw new ModelError(
          'outage',
          `The server for ${provider} did not answer within ${formatDuration(LIST_TIMEOUT_MS)}.`,
        );
      }
    },

    async searchWeb(query, options) {
      if (!hasKey) throw new Error('Web search needs an Anthropic API key. Use WebFetch if you know an address.');
      const usual = await idOf(defaultModel);
      const model = await modelWithId(isAnthropic(usual) ? usual : `anthropic/${CLAUDE_ALIASES.haiku}`);
      return (await import('./anthropic/search')).searchWith(model, query, options);
    },
  };
}

const isAnthropic = (id: string): boolean => id.startsWith('anthropic/');

/** A price that is no number would make every cost NaN, which no cap can stop. */
function checkFacts(
  id: string,
  { contextWindow = 1, maxOutput = 1, price = { input: 0, output: 0 } }: ModelFacts,
): void {
  const { input, output, cacheRead = 0, cacheWrite = 0 } = { ...price };
  if (
    [contextWindow - 1, maxOutput - 1, input, output, cacheRead, cacheWrite].every(
      (figure) => Number.isFinite(figure) && figure >= 0,
    )
  )
    return;
  throw new ModelError(
    'unavailable',
    `The facts set for ${id} are not valid. Give sizes above 0, and a price with numbers for both input and output.`,
  );
}

function checkEffort({ id, endpoint: { efforts } }: ResilientModel, effort: Effort): void {
  if (!efforts || efforts.includes(effort)) return;
  const remedy = efforts.length ? `Use ${efforts.join(', ')}` : "Remove `effort` from the agent's definition";
  throw new ModelError(
    'unavailable',
    `${id} does not take the effort "${effort}". ${remedy}, or choose another model.`,
  );
}
