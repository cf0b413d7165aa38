import OpenAI, { APIConnectionError, APIError } from 'openai';
import { tokensInRequest } from '../../agent/estimate';
import { ModelError, type ModelRequest } from '../../agent/model';
import { faultOfConnection, faultOfRefusal, type Server } from '../faults';
import { readQuotas } from '../limiter';
import type { Endpoint, Exchange, Provider } from '../provider';
import { fetchFor } from '../transport';
import { chatParams, type Quirk } from './request';
import { ChunkReader } from './stream';

const QUIRKS: [Quirk, RegExp][] = [
  ['max_tokens', /max_completion_tokens.*instead/i],
  ['stream_options', /stream_options/],
  ['images', /(image|vision|multimodal).*not supported|not (support|a).*(image|vision|multimodal)|image_url is only/i],
];
const STATED_WINDOW = /(?:maximum context length is|context length of(?: only)?|context size \(|"n_ctx":) ?(\d+)/i;
const STATED_OUTPUT = /at most (\d+) completion tokens|range of max_tokens is \[1, (\d+)\]/i;
/** Token estimates run low on code, so a prompt counts as filling a window a little early. */
const FULL = 0.9;

const quotasIn = (headers?: Headers) =>
  readQuotas(headers, { requests: 'requests', tokens: 'tokens' }, (name, figure) => `x-ratelimit-${figure}-${name}`);

const isRefusal = (error: unknown): error is APIError =>
  error instanceof APIError && !(error instanceof APIConnectionError);

class Client extends OpenAI {
  constructor(
    readonly server: Server,
    fetch: typeof globalThis.fetch,
  ) {
    super({
      baseURL: new URL(server.baseUrl).pathname === '/' ? `${server.baseUrl}/v1` : server.baseUrl,
      apiKey: server.apiKey ?? 'none',
      // Otherwise these come from the environment, where they are meant for OpenAI alone.
      ...(server.provider !== 'openai' && { organization: null, project: null, adminAPIKey: null }),
      fetch,
      maxRetries: 0,
      // A local model may take long to load, or to get through its queue. The caller watches for silence.
      timeout: 2 ** 31 - 1,
      logLevel: 'off',
    });
  }

  /** The SDK drops the explanation of a server that does not wrap it in `error`. */
  protected override makeStatusError(
    status: number,
    body: object | undefined,
    message: string | undefined,
    headers: Headers,
  ) {
    const wrapped = typeof body === 'object' && body && 'error' in body;
    return super.makeStatusError(status, wrapped ? body : { error: body }, message, headers);
  }

  faultOf(error: unknown, model?: string): Error {
    if (!isRefusal(error)) return faultOfConnection(this.server, error);
    const { status, headers, type, code } = error;
    const message = error.message.replace(/^\d{3} /, '');
    return faultOfRefusal(this.server, { status, headers, codes: [type, code], message }, model);
  }
}

/** The API says nothing of a model's sizes, or of which parameters a server takes, so both are learned in use. */
class ChatEndpoint implements Endpoint {
  contextWindow = 128_000;
  maxOutput = 16_000;
  private readonly quirks = new Set<Quirk>();
  private ollamaWindowKnown = false;

  constructor(
    private readonly client: Client,
    private readonly model: string,
  ) {}

  readonly send = async (request: ModelRequest, exchange: Exchange): Promise<void> => {
    const quirks = new Set(this.quirks);
    try {
      await this.stream(request, quirks, exchange);
    } catch (error) {
      if (exchange.draft.stop) return;
      if (isRefusal(error)) {
        exchange.onQuotas(quotasIn(error.headers));
        const adapted = this.learnFrom(error, request);
        const changed = this.quirks.size > quirks.size || adapted.maxTokens < request.maxTokens;
        if (changed && exchange.draft.heardAt === undefined) return this.send(adapted, exchange);
      }
      throw this.client.faultOf(error, this.model);
    }
  };

  private async stream(request: ModelRequest, quirks: Set<Quirk>, { signal, draft, onQuotas }: Exchange) {
    const params = chatParams(this.model, request, quirks);
    const { data, response } = await this.client.chat.completions.create(params, { signal }).withResponse();
    onQuotas(quotasIn(response.headers));
    const reader = new ChunkReader(draft);
    for await (const chunk of data) {
      const first = draft.heardAt === undefined;
      draft.heard();
      if (first && chunk.system_fingerprint === 'fp_ollama') await this.checkOllamaWindow(request, signal);
      reader.read(chunk);
    }
  }

  /** Notes what a refusal gives away, and returns the request cut to fit. */
  private learnFrom(error: APIError, request: ModelRequest): ModelRequest {
    const said = `${error.message} ${JSON.stringify(error.error)}`;
    for (const [quirk, sign] of QUIRKS) if (sign.test(said)) this.quirks.add(quirk);
    const [, window] = STATED_WINDOW.exec(said) ?? [];
    const output = STATED_OUTPUT.exec(said)?.slice(1).find(Boolean);
    if (window) this.contextWindow = Number(window);
    if (output) this.maxOutput = Number(output);
    if (!window && !output) return request;
    // Some servers count the longest possible reply against the window.
    const room = Math.floor(this.contextWindow * FULL) - tokensInRequest(request);
    return room < 256 ? request : { ...request, maxTokens: Math.min(request.maxTokens, this.maxOutput, room) };
  }

  /** Ollama cuts a long prompt without a word, and tells its window only once the model is loaded. */
  private async checkOllamaWindow(request: ModelRequest, signal: AbortSignal): Promise<void> {
    const overflows = () => tokensInRequest(request) > this.contextWindow * FULL;
    if (this.ollamaWindowKnown && !overflows()) return;
    const loaded = await this.client
      .get<{ models?: { name: string; context_length?: number }[] }>(
        new URL('../api/ps', `${this.client.baseURL}/`).href,
        { signal },
      )
      .catch(() => undefined);
    const window = loaded?.models?.find(({ name }) =>
      [this.model, `${this.model}:latest`].includes(name),
    )?.context_length;
    this.ollamaWindowKnown = true;
    if (!window) return;
    this.contextWindow = window;
    if (overflows())
      throw new ModelError(
        'context',
        `The conversation does not fit the ${window} tokens that Ollama gives ${this.model}, and would be cut. Restart Ollama with OLLAMA_CONTEXT_LENGTH=64000 or more.`,
      );
  }
}

/** A server that speaks OpenAI's Chat Completions API. */
export async function openAiProvider(server: Server): Promise<Provider> {
  const client = new Client(server, await fetchFor(server));
  return {
    open: (id) => new ChatEndpoint(client, id),
    async list(signal) {
      try {
        const { data } = await client.models.list({ signal });
        return data.flatMap(({ id }) => (/embed|whisper|tts|dall-e|moderation|rerank/i.test(id) ? [] : [{ id }]));
      } catch (error) {
        throw client.faultOf(error);
      }
    },
  };
}
