import type { Model, ModelRequest, ReplyOptions, StreamEvent } from '../../src/agent/model';
import { configFromEnv, createCatalog } from '../../src/models/catalog';
import type { ModelConfig } from '../../src/models/config';
import { text } from '../../src/protocol/conversation';
import { type Script, type ScriptedServerOptions, startScriptedServer } from '../../src/testing/scripted-server';
import { closing } from './servers';

const READ = { name: 'Read', description: 'Reads a file.', input_schema: { type: 'object' } };

export const requestFor = (prompt = 'Hello', more: Partial<ModelRequest> = {}): ModelRequest => ({
  system: 'Be brief.',
  tools: [READ],
  messages: [{ role: 'user', content: [text(prompt)] }],
  maxTokens: 1000,
  ...more,
});

/** Starts a reply, and collects its events. */
export function ask(model: Model, request = requestFor(), options: Partial<ReplyOptions> = {}) {
  const events: StreamEvent[] = [];
  const reply = model.reply(request, {
    signal: new AbortController().signal,
    ...options,
    onEvent(event) {
      events.push(event);
      options.onEvent?.(event);
    },
  });
  const eventsOf = <Kind extends StreamEvent['kind']>(kind: Kind) =>
    events.filter((event): event is StreamEvent & { kind: Kind } => event.kind === kind);
  return { reply, events, eventsOf };
}

export async function scripted(script: Script, config: ModelConfig = {}, options?: ScriptedServerOptions) {
  const server = closing(await startScriptedServer(script, options));
  const patience = { backoff: 2, ...config.patience };
  const catalog = createCatalog({ ...configFromEnv(server.env), ...config, patience });
  return { server, catalog, model: await catalog.resolve() };
}
