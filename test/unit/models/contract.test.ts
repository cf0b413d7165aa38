import { createCatalog } from '../../../src/models/catalog';
import { chunksOf, startChatServer } from '../../support/chat-server';
import { modelContract } from '../../support/model-contract';
import { scripted } from '../../support/models';

describe('the model contract, with Anthropic', () => {
  modelContract(async (script) => {
    const { model } = await scripted((request) => script({ ...request, json: JSON.stringify(request.body) }));
    return model;
  });
});

describe('the model contract, with an OpenAI-compatible server', () => {
  modelContract(async (script) => {
    const { url } = await startChatServer(({ body, index, signal }) => {
      const tools = body.tools.map((tool: any) => tool.function.name);
      const reply = script({ index, signal, tools, json: JSON.stringify(body) });
      return 'status' in reply
        ? { status: reply.status, body: { error: { message: reply.message } } }
        : chunksOf(reply);
    });
    return createCatalog({ servers: { local: { baseUrl: url } }, patience: { backoff: 2 } }).resolve('local/model');
  });
});
