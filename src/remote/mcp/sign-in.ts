/** OAuth for one server. The client speaks the protocol; this stores what it learns, and takes the browser's answer. */
import { hash, randomUUID } from 'node:crypto';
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
  /** Shows the user a sign-in page. It throws if they decline. */
  open(page: URL): Promise<void>;
  /** Where a browser on another machine must go to answer: an address that leads to `loopback`, or to `onAnswer`. */
  returnAddress?(loopback: URL): Promise<string>;
  onAnswer?(listener: (query: URLSearchParams) => void): { dispose(): void };
}

/** For a server that does not register clients by itself. */
interface KnownClient {
  clientId: string;
  clientSecret?: string;
  callbackPort?: number;
}

type Redeem = (answer: URLSearchParams) => Promise<void>;

interface Stored {
  port?: number;
  /** The address that the client was registered with. */
  redirect?: string;
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
}

export async function createSignIn(address: string, host: SignInHost, known?: KnownClient) {
  // By address, never by name, so that a workspace cannot point a known name at another server to get its tokens.
  const key = 'mcp.v1.' + hash('sha256', `${address} ${known?.clientId ?? ''}`);
  const load = async (): Promise<Stored> => JSON.parse((await host.secrets.get(key)) ?? '{}');
  const save = async (change: Stored) => host.secrets.store(key, JSON.stringify({ ...(await load()), ...change }));

  // A client is registered with its redirect address, so the port is kept with it.
  const stored = await load();
  const port = known?.callbackPort ?? stored.port ?? (await freePort());
  const loopback = new URL(`http://${known?.callbackPort ? 'localhost' : LOOPBACK}:${port}/callback`);
  let redirect = (!known?.callbackPort && stored.redirect) || loopback.href;
  /** It is asked for only when a sign-in is near, and serves for one, as the host may open a tunnel for it. */
  let route: Promise<string> | undefined;
  const findRoute = () => (route ??= host.returnAddress?.(loopback) ?? Promise.resolve(loopback.href));
  const state = randomUUID();
  let discovery: OAuthDiscoveryState | undefined;
  /** Calls that are refused together share one sign-in: the first. */
  let attempt: { verifier: string; page?: URL; finished?: Promise<void> } | undefined;
  const cancelled = new AbortController();

  const provider: OAuthClientProvider = {
    get redirectUrl() {
      return redirect;
    },
    sdkLogger: {},
    get clientMetadata() {
      return {
        client_name: 'Baton',
        redirect_uris: [redirect],
        grant_types: ['authorization_code', 'refresh_token'],
        response_types: ['code'],
      };
    },
    state: () => state,
    async clientInformation() {
      const { client } = await load();
      return known ? { ...client, client_id: known.clientId, client_secret: known.clientSecret } : client;
    },
    saveClientInformation: (client) => save({ client, port, redirect }),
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
    let relayed: { dispose(): void } | undefined;
    const answer = new Promise<URLSearchParams>((resolve) => {
      relayed = host.onAnswer?.((query) => query.get('state') === state && resolve(query));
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
      const opened = host.open(page).then(() => answer);
      return await unlessAborted(Promise.race([answer, opened]), AbortSignal.any([signal, timeout, cancelled.signal]));
    } catch (error) {
      throw timeout.aborted ? new Error(`Nobody signed in within ${WAIT_MINUTES} minutes.`) : error;
    } finally {
      relayed?.dispose();
      listener.close();
    }
  }

  async function signIn(page: URL, redeem: Redeem, signal: AbortSignal): Promise<void> {
    const reachable = await findRoute();
    // The client was registered from another window. Without it, the repeated request registers a new one.
    if (reachable !== redirect && !known?.callbackPort) return save({ client: undefined });
    await answerTo(page, signal)
      .then(redeem)
      .finally(() => (route = undefined));
  }

  return {
    provider,
    /** The server has refused a request, so a client may be registered next. */
    async prepare(): Promise<void> {
      if (!known?.callbackPort && !(await load()).client) redirect = await findRoute();
    },
    cancel: () => cancelled.abort(new Error('The connection was closed during sign-in.')),
    /** False if no sign-in has begun. `waiting` is told the host of the page. */
    async finish(redeem: Redeem, signal: AbortSignal, waiting: (host: string) => void): Promise<boolean> {
      if (!attempt?.page) return false;
      waiting(attempt.page.host);
      await (attempt.finished ??= signIn(attempt.page, redeem, signal).finally(() => (attempt = undefined)));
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
