import { ModelError } from '../agent/model';
import { codeOf, headline, messageOf } from '../protocol/format';
import type { Connection, Remedies } from './config';

/** A fault that another try may not meet. Its message is a sentence. */
export class PassingFault extends Error {
  constructor(
    readonly kind: 'limited' | 'busy' | 'broken' | 'unreachable' | 'slow',
    message: string,
    readonly hints: { retryAfterMs?: number; remedy?: string } = {},
  ) {
    super(message);
  }

  asOutage(detail = ''): ModelError {
    const { remedy = 'Try again later.' } = this.hints;
    return new ModelError('outage', [this.message, detail, remedy].filter(Boolean).join(' '));
  }
}

/** A provider's HTTP server, checked and ready to be named in errors. */
export interface Server extends Connection {
  provider: string;
  host: string;
  remedies: Remedies;
}

export function checkedServer(provider: string, connection: Connection, remedies: Remedies): Server {
  const url = URL.canParse(connection.baseUrl) ? new URL(connection.baseUrl) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
    throw new ModelError(
      'unavailable',
      `The address for ${provider} must start with http:// or https://, and hold no password. ${remedies.address(provider)}`,
    );
  const apiKey = connection.apiKey?.trim() || undefined;
  if (apiKey && /[^!-~]/.test(apiKey))
    throw new ModelError(
      'credentials',
      `The API key for ${provider} holds a space or another character that no key has. ${remedies.key(provider)}`,
    );
  return { provider, baseUrl: url.href.replace(/\/+$/, ''), apiKey, host: url.host, remedies };
}

/** An error that a server sent, as a response or, with no status, in the middle of a stream. */
export interface Refusal {
  status?: number;
  /** Its error type and code. */
  codes: unknown[];
  message: string;
  headers?: Pick<Headers, 'get'>;
}

const SPEND =
  /spend_limit|billing_error|insufficient_quota|credit balance|(reached|exceeded) your .*(usage limit|spend)|spend(ing)? (limit|cap)/i;
const CONTEXT =
  /prompt is too long|request_too_large|context[ _](length|window|size|limit)|maximum (prompt|context)|too many (input )?tokens/i;
const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  permission_error: 403,
  not_found_error: 404,
  rate_limit_error: 429,
  overloaded_error: 529,
};

function retryAfterMs(headers: Refusal['headers']): number | undefined {
  const after = headers?.get('retry-after') ?? '';
  const waits = [
    parseFloat(headers?.get('retry-after-ms') ?? ''),
    parseFloat(after) * 1000,
    Date.parse(after) - Date.now(),
  ];
  return waits.find((wait) => wait >= 0);
}

/** Decides whether a server's error passes, and words it. `model` is absent for a request that names none. */
export function faultOfRefusal(server: Server, refusal: Refusal, model?: string): ModelError | PassingFault {
  const { provider, host, remedies, apiKey } = server;
  const status = refusal.status ?? STATUS_OF_TYPE[String(refusal.codes[0])] ?? 500;
  const clues = [...refusal.codes, refusal.message].join(' ');
  const masked = apiKey && apiKey.length > 8 ? refusal.message.replaceAll(apiKey, '[key]') : refusal.message;
  const said = `(${status}: ${headline(masked, 400)})`;
  const hints = { retryAfterMs: retryAfterMs(refusal.status ? refusal.headers : undefined) };

  if (status === 401)
    return new ModelError(
      'credentials',
      `${host} ${apiKey ? 'refused the' : 'needs an'} API key ${said}. ${remedies.key(provider)}`,
    );
  if (status === 402 || (status < 500 && SPEND.test(clues)))
    return new ModelError(
      'spend',
      `The account at ${host} has reached its spend limit or has no credit ${said}. Raise the limit or add credit there, then resume.`,
    );
  if (status === 429) return new PassingFault('limited', `${host} is limiting requests ${said}.`, hints);
  if (status === 413 || CONTEXT.test(clues))
    return new ModelError('context', `The conversation is too long for ${model} ${said}.`);
  if (status === 403)
    return new ModelError(
      model ? 'unavailable' : 'credentials',
      `${host} does not let this key use ${model ?? 'its API'} ${said}. ${model ? remedies.model : remedies.key(provider)}`,
    );
  if (status === 404 || status === 405)
    return new ModelError(
      'unavailable',
      model && /model/i.test(clues)
        ? `${host} has no model ${model} ${said}. ${remedies.model}`
        : `${server.baseUrl} does not serve ${model ?? 'this API'} ${said}. ${remedies.address(provider)}`,
    );
  if (/does not support tools|--jinja|tool[- ]call[- ]parser|data retention/i.test(clues))
    return new ModelError('unavailable', `${host} cannot run ${model} as an agent ${said}. ${remedies.model}`);
  const advice = refusal.status && refusal.headers?.get('x-should-retry');
  if (advice === 'true' || (advice !== 'false' && (status === 408 || status === 409 || status >= 500)))
    return new PassingFault('busy', `${host} ${status === 529 ? 'is overloaded' : 'failed'} ${said}.`, hints);
  return new ModelError('request', `${host} refused the request ${said}.`);
}

/** For an error that came with no word from the server. */
export function faultOfConnection({ provider, host, remedies }: Server, error: unknown): ModelError | PassingFault {
  let root = error;
  while (root instanceof Error && root.cause) root = root.cause;
  if (root instanceof ModelError) return root;
  const code = codeOf(root);
  const said = `(${code ?? headline(messageOf(root), 200)})`;
  const hints = { remedy: remedies.address(provider) };
  if (code && /CERT|SIGNATURE/.test(code))
    return new ModelError('unavailable', `The certificate of ${host} is not trusted ${said}. ${remedies.certificate}`);
  if (code && /^E(CONNREFUSED|NOTFOUND|AI_AGAIN|HOSTUNREACH|NETUNREACH|PROTO)$/.test(code))
    return new PassingFault('unreachable', `Cannot reach ${host} ${said}.`, hints);
  return new PassingFault('broken', `The connection to ${host} broke ${said}.`, hints);
}
