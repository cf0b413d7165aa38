import { randomUUID } from 'node:crypto';
import { AgentCard, Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server';
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express from 'express';
import { serve } from './servers';

export const patchOf = (path: string, before: string, after: string) =>
  `--- a/${path}\n+++ b/${path}\n@@ -1 +1 @@\n-${before}\n+${after}\n`;

/** An agent on the official SDK, on loopback. `act` handles each message, and the task completes unless it ends it. */
export async function startAgent(act: (turn: any) => unknown, options: any = {}) {
  const { version = '1.0', binding = 'JSONRPC', streaming = true, cardPath = '/.well-known/agent-card.json' } = options;
  const app = express();
  const server = await serve(app);
  const { url } = server;
  const requests: { method: string; path: string; rpc?: string; headers: any }[] = [];
  const turns: any[] = [];
  const cancelled: string[] = [];
  const description = { name: 'Test agent', description: 'Scripted.', version: '2.0.0', capabilities: { streaming } };
  const skills = [{ id: 'translate', name: 'Translate', description: 'Translates into {language}.', tags: [] }];
  const card = {
    ...description,
    skills,
    supportedInterfaces: [{ url: `${url}/rpc`, protocolBinding: binding, protocolVersion: version }],
    ...options.card,
  };

  const statusOf = (state: string, text?: string) => ({
    state: `TASK_STATE_${state}`,
    message: text && { messageId: randomUUID(), role: 'ROLE_AGENT', parts: [{ text }] },
  });
  const executor = {
    async execute({ taskId, contextId, userMessage, task }, bus) {
      let [started, ended] = [false, false];
      function start() {
        if (!started)
          bus.publish(AgentEvent.task(task ?? Task.fromJSON({ id: taskId, contextId, status: statusOf('SUBMITTED') })));
        started = true;
      }
      function status(state: string, text?: string) {
        start();
        ended = state !== 'WORKING';
        const update = TaskStatusUpdateEvent.fromJSON({ taskId, contextId, status: statusOf(state, text) });
        bus.publish(AgentEvent.statusUpdate(update));
      }
      function artifact(name: string, part: object, append = false) {
        start();
        const event = { taskId, contextId, append, artifact: { artifactId: name, name, parts: [part] } };
        bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(event)));
      }
      const valuesOf = (kind: string) =>
        userMessage.parts.flatMap(({ content }) => (content.$case === kind ? [content.value] : []));
      const turn = {
        index: turns.length,
        taskId,
        contextId,
        text: valuesOf('text').join('\n'),
        data: valuesOf('data'),
        metadata: userMessage.metadata,
        status,
        artifact,
        answer: (text: string, append?: boolean) => artifact('answer', { text }, append),
        patch: (text: string) => artifact('changes.patch', { text }),
        message(text: string) {
          ended = true;
          bus.publish(AgentEvent.message(Message.fromJSON({ ...(statusOf('', text).message as object), contextId })));
        },
      };
      turns.push(turn);
      await act(turn);
      if (!ended) status('COMPLETED');
    },
    async cancelTask(taskId: string, bus) {
      cancelled.push(taskId);
      const { contextId } = turns.find((turn) => turn.taskId === taskId);
      const update = TaskStatusUpdateEvent.fromJSON({ taskId, contextId, status: statusOf('CANCELED') });
      bus.publish(AgentEvent.statusUpdate(update));
    },
  };

  const requestHandler = new DefaultRequestHandler(AgentCard.fromJSON(card), new InMemoryTaskStore(), executor);
  const legacyCompat = { enabled: version === '0.3' };
  app.use(express.json({ limit: '8mb' }), (request, response, next) => {
    const { method, path, headers, body } = request;
    requests.push({ method, path, headers, rpc: body?.method });
    if (!options.intercept?.(request, response)) next();
  });
  const oldCard = { ...description, skills, url: `${url}/rpc`, defaultInputModes: [], defaultOutputModes: [] };
  if (version === '0.3') app.get(cardPath, (_, response) => void response.json(oldCard));
  else if (options.plainCard) app.get(cardPath, (_, response) => void response.json(card));
  else app.use(cardPath, agentCardHandler({ agentCardProvider: requestHandler }));
  const handler = binding === 'JSONRPC' ? jsonRpcHandler : restHandler;
  app.use('/rpc', handler({ requestHandler, userBuilder: UserBuilder.noAuthentication, legacyCompat }));

  return { ...server, requests, turns, cancelled };
}
