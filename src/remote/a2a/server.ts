/** Publishes work as an A2A agent, over JSON-RPC in protocols 1.0 and 0.3. */
import { hash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { AGENT_CARD_PATH, AgentCard, type SendMessageRequest } from '@a2a-js/sdk';
import { UnsupportedOperationError } from '@a2a-js/sdk/errors';
import { DefaultRequestHandler, type ServerCallContext } from '@a2a-js/sdk/server';
import { agentCardHandler, jsonRpcHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express, { type ErrorRequestHandler, type RequestHandler } from 'express';
import { version } from '../../../package.json';
import { messageOf } from '../../protocol/format';
import { createExecutor, recentTasks, type Work } from './executor';
import { PATCH_TYPE } from './parts';

const MAX_REQUEST_MB = 16;
const legacyCompat = { enabled: true };

export interface ServerOptions {
  name: string;
  description: string;
  host: string;
  port: number;
  /** The address that the card names. The default is the one that the server listens on. */
  url?: string;
  token: string;
  maxRuns: number;
  work: Work;
}

function cardOf({ name, description }: ServerOptions, url: string): AgentCard {
  return AgentCard.fromJSON({
    name,
    description,
    version,
    supportedInterfaces: ['1.0', '0.3'].map((protocolVersion) => ({
      url,
      protocolBinding: 'JSONRPC',
      protocolVersion,
    })),
    capabilities: { streaming: true },
    securitySchemes: { token: { httpAuthSecurityScheme: { scheme: 'Bearer' } } },
    securityRequirements: [{ schemes: { token: { list: [] } } }],
    defaultInputModes: ['text/plain', 'application/json', 'image/png', 'image/jpeg'],
    defaultOutputModes: ['text/plain', PATCH_TYPE],
    skills: [
      {
        id: 'coordinate',
        name: 'Coordinate a task',
        description: 'Does a task in its own copy of the code, and returns an answer and a patch.',
        tags: ['code'],
      },
    ],
  });
}

function startingTask(request: SendMessageRequest): SendMessageRequest {
  if (!request.message?.taskId) return request;
  throw new UnsupportedOperationError('A task takes one message. When it has ended, send the next to its context.');
}

/** No task here asks for input, and a second message would end the events of the first. */
class Handler extends DefaultRequestHandler {
  override async sendMessage(request: SendMessageRequest, context: ServerCallContext) {
    return super.sendMessage(startingTask(request), context);
  }

  override async *sendMessageStream(request: SendMessageRequest, context: ServerCallContext) {
    yield* super.sendMessageStream(startingTask(request), context);
  }
}

function requireToken(token: string): RequestHandler {
  const digest = (value: string) => hash('sha256', value, 'buffer');
  return (request, response, next) => {
    const [, given = ''] = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? '') ?? [];
    if (timingSafeEqual(digest(given), digest(token))) next();
    else
      response.status(401).set('WWW-Authenticate', 'Bearer').json({ error: 'The bearer token is missing or wrong.' });
  };
}

/** Express would answer with a stack trace. */
const refuse: ErrorRequestHandler = (error: { status?: number }, _request, response, _next) => {
  const { status = 500 } = error;
  const message = status === 413 ? `The request is over ${MAX_REQUEST_MB} MB, which is the limit.` : messageOf(error);
  response
    .status(status)
    .json({ jsonrpc: '2.0', id: null, error: { code: status === 400 ? -32700 : -32600, message } });
};

/** The card is public, as the protocol expects. Everything else needs the token, before its body is read. */
export async function startServer(options: ServerOptions): Promise<{ url: string; close(): Promise<void> }> {
  const app = express().disable('x-powered-by');
  const server = createServer(app).listen(options.port, options.host);
  await once(server, 'listening');
  const { address, port } = server.address() as AddressInfo;
  const url = options.url ?? `http://${address.includes(':') ? `[${address}]` : address}:${port}/`;
  const executor = createExecutor(options.work, options.maxRuns);
  const requestHandler = new Handler(cardOf(options, url), recentTasks(), executor);
  app.use(
    [`/${AGENT_CARD_PATH}`, '/.well-known/agent.json'],
    agentCardHandler({ agentCardProvider: requestHandler, legacyCompat, cache: { maxAge: 0 } }),
  );
  app.use(requireToken(options.token), express.json({ limit: `${MAX_REQUEST_MB}mb` }));
  app.use(jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication, legacyCompat }), refuse);
  return {
    url,
    async close() {
      server.close();
      await executor.stopAll();
      // The last events are written to their streams in the turns that follow.
      await new Promise(setImmediate);
      server.closeAllConnections();
    },
  };
}
