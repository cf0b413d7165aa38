/** An OpenAI-compatible server on loopback. */
import type { IncomingHttpHeaders } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Interruption, ScriptedBlock } from '../../src/testing/scripted-server';
import { listen } from './servers';

export interface ChatRequest {
  body: any;
  headers: IncomingHttpHeaders;
  index: number;
  signal: AbortSignal;
}

/** Chunks to stream, or an error response. */
export type ChatReply = (object | Interruption)[] | { status: number; body: unknown };

export const chunk = (delta: object, finish_reason: string | null = null) => ({
  choices: [{ index: 0, delta, finish_reason }],
});

export const chunksOf = (blocks: ScriptedBlock[]): object[] => [
  ...blocks.flatMap((block, index): object[] => {
    if (block.type === 'text') return [chunk({ content: block.text })];
    if (block.type !== 'tool_use') return [block];
    return [
      chunk({ tool_calls: [{ index, id: `call_${index}`, type: 'function', function: { name: block.name } }] }),
      ...block.json
        .join('')
        .match(/.{1,8}/g)!
        .map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ];
  }),
  chunk({}, blocks.some((block) => block.type === 'tool_use') ? 'tool_calls' : 'stop'),
];

/** `pages` are the JSON answers to GET requests, by path. */
export async function startChatServer(
  script: (request: ChatRequest) => ChatReply,
  pages: Record<string, unknown> = {},
) {
  const requests: ChatRequest[] = [];
  const server = await listen(async (incoming, response) => {
    const answer = (status: number, body: unknown) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (incoming.url! in pages) return answer(200, pages[incoming.url!]);
    if (incoming.url !== '/v1/chat/completions') return answer(404, { error: 'Not found' });
    const left = new AbortController();
    response.on('close', () => left.abort());
    const request = {
      body: await json(incoming),
      headers: incoming.headers,
      index: requests.length,
      signal: left.signal,
    };
    requests.push(request);
    const reply = script(request);
    if ('status' in reply) return answer(reply.status, reply.body);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const step of reply as Interruption[]) {
      if (step.type === 'drop') return response.destroy();
      if (step.type === 'pause') await step.until;
      else response.write(`data: ${JSON.stringify(step)}\n\n`);
    }
    return response.end('data: [DONE]\n\n');
  });
  return { ...server, requests };
}
