import { type ModelCatalog, ModelError } from '../agent/model';
import type { Effort } from '../protocol/conversation';
import { CLAUDE_ALIASES } from './anthropic/models';
import { ANTHROPIC_URL, DEFAULT_MODEL, type ModelConfig, remediesFor } from './config';
import { checkedServer } from './faults';
import type { Endpoint, Provider } from './provider';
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

export function createCatalog(config: ModelConfig): ModelCatalog {
  const remedies = remediesFor(config);
  const aliases = byName({ ...CLAUDE_ALIASES, ...config.aliases });
  const hosted = byName(config.providers);
  const defaultModel = config.defaultModel?.trim() || DEFAULT_MODEL;

  const providerNamed = memoized(async (name): Promise<Provider> => {
    const load = hosted.get(name);
    if (load) return load();
    if (name === 'anthropic') {
      const { baseUrl, apiKey } = config.anthropic ?? {};
      const server = checkedServer(name, { baseUrl: baseUrl || ANTHROPIC_URL, apiKey }, remedies);
      if (!server.apiKey) throw new ModelError('credentials', `No Anthropic API key is set. ${remedies.key(name)}`);
      return (await import('./anthropic/provider')).anthropicProvider(server);
    }
    throw new ModelError('unavailable', `There is no model provider "${name}". ${remedies.server(name)}`);
  });

  async function idOf(given: string): Promise<string> {
    const name = aliases.get(given.toLowerCase()) ?? given;
    if (/^[\w.-]+\/./.test(name)) return name.replace(/^[^/]+/, (provider) => provider.toLowerCase());
    if (/^claude-\S+$/i.test(name)) return `anthropic/${name.toLowerCase()}`;
    for (const provider of hosted.keys()) {
      const id = await (await providerNamed(provider)).find?.(name);
      if (id) return `${provider}/${id}`;
    }
    const choices = `${[...aliases.keys()].join(', ')}, a Claude model's id, or provider/id`;
    throw new ModelError('unavailable', `There is no model "${given}". Use ${choices}.`);
  }

  function withFacts(endpoint: Endpoint, provider: string, id: string): Endpoint {
    const { price, ...sizes } = { ...config.facts?.[provider], ...config.facts?.[id] };
    const contextWindow = sizes.contextWindow ?? endpoint.contextWindow;
    const maxOutput = sizes.maxOutput ?? Math.min(endpoint.maxOutput, Math.floor(contextWindow / 3));
    return { ...endpoint, contextWindow, maxOutput, ...(price && { prices: () => price }) };
  }

  const modelWithId = memoized(async (id) => {
    const provider = id.slice(0, id.indexOf('/'));
    const endpoint = await (await providerNamed(provider)).open(id.slice(provider.length + 1));
    return new ResilientModel(id, withFacts(endpoint, provider, id), config.patience);
  });

  function checkEffort({ id, endpoint: { efforts } }: ResilientModel, effort: Effort): void {
    if (!efforts || efforts.includes(effort)) return;
    const remedy = efforts.length ? `Use ${efforts.join(', ')}` : "Remove `effort` from the agent's definition";
    throw new ModelError('unavailable', `${id} does not take the effort "${effort}". ${remedy}, or another model.`);
  }

  return {
    async resolve(name, effort) {
      const model = await modelWithId(await idOf(name?.trim() || defaultModel));
      if (effort) checkEffort(model, effort);
      return model;
    },
  };
}
