/** OAuth for one server. The client speaks the protocol; this stores what it learns, and takes the browser's answer. */
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type {
  OAuthClientProvider,
  OAuthDiscoveryState,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import { unlessAborted } from '../../agent/interruption';

const LOOPBACK = '127.0.0.1';
const WAIT_MINUTES = 5;

export interface SignInHost {
  secrets: {
    get(key: string): PromiseLike<string | undefined>;
    store(key: string, value: string): PromiseLike<void>;
  };
  /** Shows the user a sign-in page, which ends by going to `redirect` on this machine. It throws if they decline. */
  open(page: URL, redirect: URL): Promise<void>;
}

/** For a server that does not register clients by itself. */
interface KnownClient {
  clientId: string;
  clientSecret?: string;
  callbackPort?: number;
}

interface Stored {
  port?: number;
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
}

export async function createSignIn(address: string, host: SignInHost, known?: KnownClient) {
  // By address, never by name, so that a workspace cannot point a known name at another server to get its tokens.
  const key =
    'mcp.v1.' +
    createHash('sha256')
      .update(`${address} ${known?.clientId ?? ''}`)
      .digest('hex');
  const load = async (): Promise<Stored> => JSON.parse((await host.secrets.get(key)) ?? '{}');
  const save = async (change: Stored) => host.secrets.store(key, JSON.stringify({ ...(await load()), ...change }));

  // A client is registered with its redirect address, so the port is kept with it.
  const port = known?.callbackPort ?? (await load()).port ?? (await freePort());
  const redirect = new URL(`http://${known?.callbackPort ? 'localhost' : LOOPBACK}:${port}/callback`);
  const state = randomUUID();
  let discovery: OAuthDiscoveryState | undefined;
  /** Calls that are refused together share one sign-in: the first. */
  let attempt: { verifier: string; page?: URL; finished?: Promise<void> } | undefined;
  const cancelled = new AbortController();

  const provider: OAuthClientProvider = {
    redirectUrl: redirect,
    sdkLogger: {},
    clientMetadata: {
      client_name: 'Baton',
      redirect_uris: [redirect.href],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
    },
    state: () => state,
    async clientInformation() {
      const { client } = await load();
      return known ? { ...client, client_id: known.clientId, client_secret: known.clientSecret } : client;
    },
    saveClientInformation: (client) => save({ client, port }),
    tokens: async () => (await load()).tokens,
    saveTokens: (tokens) => save({ tokens }),
    discoveryState: () => discovery,
    saveDiscoveryState(found) {
      discovery = found;
    },
    saveCodeVerifier(verifier) {
      attempt ??= { verifier };
    },
    codeVerifier: () => attempt?.verifier ?? '',
    redirectToAuthorization(page) {
      if (attempt) attempt.page ??= page;
    },
    async invalidateCredentials(scope) {
      if (scope === 'all' || scope === 'discovery') discovery = undefined;
      if (scope === 'all' || scope === 'client') await save({ client: undefined });
      if (scope === 'all' || scope === 'tokens') await save({ tokens: undefined });
    },
  };

  async function answerTo(page: URL, signal: AbortSignal): Promise<URLSearchParams> {
    if (!/^https?:$/.test(page.protocol)) throw new Error(`Its sign-in page is not a web address: ${page.protocol}`);
    const listener = await listen(port).catch(async () => {
      await save({ client: undefined, port: undefined });
      throw new Error(`Port ${port}, which its sign-in returns to, is in use. Try again.`);
    });
    const answer = new Promise<URLSearchParams>((resolve) => {
      listener.on('request', ({ url = '' }, response) => {
        const query = new URLSearchParams(url.slice(url.indexOf('?')));
        const expected = query.get('state') === state;
        response.writeHead(expected ? 200 : 400, { 'content-type': 'text/plain', connection: 'close' });
        response.end(expected ? 'Baton has the answer. You can close this page.' : 'Baton is not waiting for this.');
        if (expected) resolve(query);
      });
    });
    const timeout = AbortSignal.timeout(WAIT_MINUTES * 60_000);
    try {
      const opened = host.open(page, redirect).then(() => answer);
      return await unlessAborted(Promise.race([answer, opened]), AbortSignal.any([signal, timeout, cancelled.signal]));
    } catch (error) {
      throw timeout.aborted ? new Error(`Nobody signed in within ${WAIT_MINUTES} minutes.`) : error;
    } finally {
      listener.close();
    }
  }

  return {
    provider,
    cancel: () => cancelled.abort(new Error('The connection was closed during sign-in.')),
    /** False if no sign-in has begun. */
    async finish(redeem: (answer: URLSearchParams) => Promise<void>, signal: AbortSignal): Promise<boolean> {
      if (!attempt?.page) return false;
      await (attempt.finished ??= answerTo(attempt.page, signal)
        .then(redeem)
        .finally(() => (attempt = undefined)));
      return true;
    },
  };
}

async function listen(port: number): Promise<Server> {
  const listener = createServer().listen(port, LOOPBACK);
  await once(listener, 'listening');
  return listener;
}

async function freePort(): Promise<number> {
  const listener = await listen(0);
  const address = listener.address();
  await once(listener.close(), 'close');
  return typeof address === 'object' && address ? address.port : 0;
}
