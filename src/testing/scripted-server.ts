import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { messageOf } from '../protocol/format';
import type { Script, ScriptedError, ScriptedMessage, ScriptedReply } from './scripted-reply';
import { faultIn, type MessagesBody, type ScriptedRequest, viewOf } from './scripted-request';
import { type Pace, streamMessage } from './scripted-stream';

export * from './scripted-reply';
export type { ScriptedRequest, ScriptedResult } from './scripted-request';

export interface ScriptedServerOptions extends Pace {
  /** The only key that it accepts. By default, it accepts any. */
  apiKey?: string;
  /** The ids that `/v1/models` lists. By default it serves only `/v1/messages`, as some gateways do. */
  models?: string[];
}

export interface ScriptedServer {
  url: string;
  /** The variables that point Baton at this server. */
  env: { ANTHROPIC_BASE_URL: string; ANTHROPIC_API_KEY: string };
  /** Every request that reached the script, in order. */
  requests: ScriptedRequest[];
  /** Requests refused as invalid, and errors thrown by the script. A sound run leaves it empty. */
  faults: string[];
  close(): Promise<void>;
}

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

function refuse(response: ServerResponse, { status, errorType, message, headers }: ScriptedError): void {
  const type = errorType ?? ERROR_TYPES[status] ?? 'api_error';
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify({ type: 'error', error: { type, message: message ?? type } }));
}

function inFull(reply: ScriptedReply): ScriptedMessage | ScriptedError {
  if (Array.isArray(reply)) return { blocks: reply };
  return 'type' in reply ? { blocks: [reply] } : reply;
}

/** Serves the Messages API on loopback. `script` says what the model replies; invalid histories are refused. */
export async function startScriptedServer(
  script: Script,
  options: ScriptedServerOptions = {},
): Promise<ScriptedServer> {
  const requests: ScriptedRequest[] = [];
  const faults: string[] = [];
  let hasPaused = false;

  function fault(message: string): ScriptedError {
    faults.push(message);
    return { status: 400, message };
  }

  async function replyTo(request: ScriptedRequest): Promise<ScriptedReply> {
    const invalid = faultIn(request.body, hasPaused);
    if (invalid) return fault(invalid);
    requests.push(request);
    try {
      return await script(request);
    } catch (error) {
      return fault(`The script threw: ${messageOf(error)}`);
    }
  }

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { headers, url = '' } = incoming;
    const [path] = url.split('?');
    const listed = path === '/v1/models' && options.models;
    if (!listed && path !== '/v1/messages') return refuse(response, { status: 404 });
    const key = headers['x-api-key'] ?? headers.authorization?.replace(/^Bearer /, '');
    if (options.apiKey && key !== options.apiKey) return refuse(response, { status: 401, message: 'invalid API key' });

    if (listed) {
      const data = listed.map((id) => ({ type: 'model', id, display_name: id }));
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ data, has_more: false }));
      return;
    }

    const left = new AbortController();
    response.on('close', () => response.writableEnded || left.abort());
    const body = (await json(incoming)) as MessagesBody;
    if (!body.messages) return refuse(response, { status: 400, message: 'messages: Field required' });
    const request = viewOf(body, { headers, index: requests.length, signal: left.signal });
    const reply = inFull(await replyTo(request));
    if ('status' in reply) return refuse(response, reply);
    hasPaused ||= reply.stop === 'pause_turn';
    return streamMessage(request, reply, response, options);
  }

  // Whatever ends a reply early, the connection closes after what was already written.
  const server = createServer(
    (incoming, response) => void serve(incoming, response).catch(() => response.socket?.end()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: options.apiKey ?? 'scripted' },
    requests,
    faults,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
