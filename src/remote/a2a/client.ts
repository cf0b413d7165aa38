/** Finds an agent by its card, and makes a client whose requests go to that one origin. */
import { Readable } from 'node:stream';
import { A2A_PROTOCOL_VERSION, A2A_VERSION_HEADER, AGENT_CARD_PATH, AgentCard } from '@a2a-js/sdk';
import {
  type Client,
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from '@a2a-js/sdk/client';
import { headline, messageOf } from '../../protocol/format';

const CARD_PATHS = [AGENT_CARD_PATH, '.well-known/agent.json'];
const MAX_CARD_MB = 1;
const MAX_RESPONSE_MB = 32;
/** How a server names itself when it does not know its public address. */
const OWN_HOST = /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;
const legacyCompat = { enabled: true };

/** One HTTP request, through whatever proxy applies. It must not follow redirects. */
export type Send = (
  url: string,
  init: { method: string; headers: Headers; body?: string; signal?: AbortSignal },
) => Promise<{ status: number; headers: Headers; body: AsyncIterable<Uint8Array> }>;

export interface Address {
  url: string;
  token?: { variable: string; value: string };
  send: Send;
}

export interface Peer {
  card: AgentCard;
  client: Client;
}

/** Asking again would end in the same way, and the request had no effect. */
export class Refused extends Error {}

/** The response is cut off, and another would be too. */
export class TooLarge extends Error {}

async function* limited(body: AsyncIterable<Uint8Array>, megabytes: number): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > megabytes * 2 ** 20) throw new TooLarge(`Its response is over ${megabytes} MB, which is the limit.`);
    yield chunk;
  }
}

/** A bearer token, unless the card asks only for something else. */
function authenticate(url: URL, headers: Headers, token: string, card: AgentCard | undefined): void {
  const schemes = Object.values(card?.securitySchemes ?? {}).flatMap(({ scheme }) => scheme ?? []);
  const scheme = schemes.find(({ $case }) => $case !== 'apiKeySecurityScheme' && $case !== 'mtlsSecurityScheme');
  const key = scheme ? undefined : schemes.find((each) => each.$case === 'apiKeySecurityScheme')?.value;
  if (key?.location === 'query') url.searchParams.set(key.name, token);
  else if (key?.location === 'cookie') headers.set('cookie', `${key.name}=${token}`);
  else if (key) headers.set(key.name, token);
  else if (scheme?.$case === 'httpAuthSecurityScheme' && /^basic$/i.test(scheme.value.scheme))
    headers.set('authorization', `Basic ${Buffer.from(token).toString('base64')}`);
  else headers.set('authorization', `Bearer ${token}`);
}

function fetchAt({ url: base, token, send }: Address, card?: AgentCard): typeof fetch {
  return async (input, init = {}) => {
    const url = new URL(input instanceof Request ? input.url : input);
    if (url.origin !== new URL(base).origin)
      throw new Refused(`Its card sends requests to ${url.origin}. If you trust that address, make it the "url".`);
    const sent = new Headers(init.headers);
    if (token) authenticate(url, sent, token.value, card);
    const { status, headers, body } = await send(url.href, {
      method: init.method ?? 'GET',
      headers: sent,
      body: init.body as string | undefined,
      signal: init.signal ?? undefined,
    });
    const stream = Readable.toWeb(Readable.from(limited(body, card ? MAX_RESPONSE_MB : MAX_CARD_MB)));
    const response = new Response(status === 204 ? null : (stream as ReadableStream), { status, headers });
    if (![401, 403, 413].includes(status)) return response;
    await response.text();
    if (status === 413) throw new Refused('It refused the message as too large. Attach fewer files.');
    throw new Refused(
      token
        ? `It refused the token in ${token.variable} (HTTP ${status}).`
        : `It needs a token (HTTP ${status}). Name the variable that holds one in "tokenEnv".`,
    );
  };
}

/** A card is looked for under the address, then at the root of its origin. An address may also be the card's own. */
function cardAddresses(url: string): string[] {
  const { origin, pathname } = new URL(url);
  if (pathname.endsWith('.json')) return [url];
  const folders = new Set([pathname.replace(/\/?$/, '/'), '/']);
  return [...folders].flatMap((folder) => CARD_PATHS.map((path) => origin + folder + path));
}

function parseCard(json: Partial<AgentCard>): AgentCard {
  const card = json.supportedInterfaces?.length
    ? AgentCard.fromJSON(json)
    : new DefaultAgentCardResolver({ legacyCompat }).normalizeAgentCard({ protocolVersion: '0.3', ...json });
  // The SDK's own server writes schemes in their in-memory form, which its parser drops.
  for (const [name, given] of Object.entries(json.securitySchemes ?? {}))
    if (given.scheme?.$case) card.securitySchemes[name] = given;
  return card;
}

async function fetchCard(address: Address, signal: AbortSignal): Promise<AgentCard> {
  const get = fetchAt(address);
  let fault: unknown;
  for (const url of cardAddresses(address.url)) {
    try {
      const response = await get(url, { headers: { [A2A_VERSION_HEADER]: A2A_PROTOCOL_VERSION }, signal });
      const text = await response.text();
      if (response.status === 404) continue;
      if (!response.ok) throw new Error(`HTTP ${response.status}.`);
      const json = JSON.parse(text) as Partial<AgentCard>;
      if (!json.supportedInterfaces?.length && !('url' in json)) throw new Error('It names no address for requests.');
      return parseCard(json);
    } catch (error) {
      if (signal.aborted || (error instanceof Error && 'syscall' in error)) throw error;
      fault ??=
        error instanceof Refused ? error : new Error(`${url} is no agent card: ${headline(messageOf(error), 300)}`);
    }
  }
  throw fault instanceof Error ? fault : new Error(`It has no card at ${CARD_PATHS.join(' or ')}.`);
}

export async function connect(address: Address, signal: AbortSignal): Promise<Peer> {
  const found = await fetchCard(address, signal);
  const { origin, hostname } = new URL(address.url);
  const offered = found.supportedInterfaces.filter(({ protocolBinding }) => !/grpc/i.test(protocolBinding));
  if (!offered.length) throw new Error('It speaks only gRPC, and Baton speaks JSON-RPC and HTTP+JSON.');
  const supportedInterfaces = offered.flatMap((entry) => {
    const url = new URL(entry.url, address.url);
    const isHere = url.hostname === hostname || OWN_HOST.test(url.hostname);
    return isHere ? [{ ...entry, url: origin + url.pathname + url.search }] : [];
  });
  if (!supportedInterfaces.length)
    throw new Refused(`Its card sends requests to ${offered[0]?.url}. If you trust that address, make it the "url".`);
  const card = { ...found, supportedInterfaces };
  const options = { fetchImpl: fetchAt(address, card), legacyCompat };
  const factory = new ClientFactory({
    transports: [new JsonRpcTransportFactory(options), new RestTransportFactory(options)],
    cardResolver: { resolve: () => Promise.resolve(card) },
  });
  return { card, client: await factory.createFromUrl(origin) };
}
