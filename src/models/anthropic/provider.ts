import { BaseAnthropic } from '@anthropic-ai/sdk/client';
import { APIConnectionError, APIError } from '@anthropic-ai/sdk/core/error';
import { Messages, type MessageCreateParamsStreaming } from '@anthropic-ai/sdk/resources/messages/messages';
import { Models } from '@anthropic-ai/sdk/resources/models';
import { ModelError } from '../../agent/model';
import { faultOfConnection, faultOfRefusal, type Server } from '../faults';
import { readQuotas } from '../limiter';
import type { Endpoint, Exchange, Provider } from '../provider';
import { fetchFor } from '../transport';
import { PromptCache } from './cache';
import { CLAUDE_ALIASES, claudeModel } from './models';
import { messagesParams } from './request';
import { readMessage } from './stream';

const UNKNOWN_MODEL = { contextWindow: 200_000, maxOutput: 32_000 };

const quotasIn = (headers?: Headers) =>
  readQuotas(
    headers,
    { requests: 'requests', input: 'input-tokens', output: 'output-tokens' },
    (name, figure) => `anthropic-ratelimit-${name}-${figure}`,
  );

const isRefusal = (error: unknown): error is APIError =>
  error instanceof APIError && !(error instanceof APIConnectionError);

/** Anthropic's API, or a gateway that speaks it. */
export async function anthropicProvider(server: Server): Promise<Provider> {
  // The base client and two resources are under a third of the whole SDK. An explicit key keeps it from reading profiles.
  const client = new BaseAnthropic({
    baseURL: server.baseUrl.replace(/\/v1$/, ''),
    apiKey: server.apiKey ?? 'none',
    fetch: await fetchFor(server),
    maxRetries: 0,
    openTelemetry: false,
    logLevel: 'off',
  });
  const messages = new Messages(client);

  function faultOf(error: unknown, model?: string): Error {
    if (!isRefusal(error)) return faultOfConnection(server, error);
    const { status, headers, type, errorCode, apiMessage, message } = error;
    return faultOfRefusal(server, { status, headers, codes: [type, errorCode], message: apiMessage ?? message }, model);
  }

  async function stream(params: MessageCreateParamsStreaming, exchange: Exchange, onResponse?: () => void) {
    try {
      const { data, response } = await messages.create(params, { signal: exchange.signal }).withResponse();
      exchange.onQuotas(quotasIn(response.headers));
      onResponse?.();
      await readMessage(data, exchange.draft);
    } catch (error) {
      // A connection that breaks after the stop reason has lost nothing.
      if (exchange.draft.stop) return;
      if (isRefusal(error)) exchange.onQuotas(quotasIn(error.headers));
      throw faultOf(error, params.model);
    }
  }

  return {
    open(id): Endpoint {
      const known = claudeModel(id);
      const cache = new PromptCache();
      return {
        ...(known ?? UNKNOWN_MODEL),
        startsPromptly: known !== undefined,
        async send(request, exchange) {
          const use = cache.use(request);
          try {
            await stream(messagesParams(id, request, use), exchange, () => use.started());
          } finally {
            use.ended(exchange.draft.stop !== undefined);
          }
        },
      };
    },

    async list(signal) {
      try {
        const { data } = await new Models(client).list({ limit: 1000 }, { signal });
        return data.map(({ id, display_name }) => ({ id, name: display_name }));
      } catch (error) {
        if (!isRefusal(error) || (error.status !== 404 && error.status !== 405)) throw faultOf(error);
      }
      // A gateway may serve only messages. An empty one costs nothing, and is called invalid only if the key is good.
      await client.post('/v1/messages', { body: {}, signal }).catch((error: unknown) => {
        const fault = faultOf(error);
        if (!(fault instanceof ModelError && fault.kind === 'request')) throw fault;
      });
      return Object.values(CLAUDE_ALIASES).map((id) => ({ id, unconfirmed: true }));
    },
  };
}
