import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Interruption, ScriptedBlock, ScriptedMessage } from './scripted-reply';
import { type ScriptedRequest, signatureFor } from './scripted-request';

export interface Pace {
  firstTokenMs?: number;
  tokensPerSecond?: number;
}

const tokensIn = (value: string): number => Math.ceil(value.length / 4);
const newId = (prefix: string): string => `${prefix}_${randomUUID().replaceAll('-', '').slice(0, 20)}`;

/** Writes a reply as Messages API events. It rejects once the request's signal aborts or the script breaks off. */
export async function streamMessage(
  request: ScriptedRequest,
  reply: ScriptedMessage,
  response: ServerResponse,
  { firstTokenMs, tokensPerSecond }: Pace,
): Promise<void> {
  const { body, signal } = request;
  const send = (type: string, fields: object = {}) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  let output = 0;
  let index = 0;

  async function interrupt(step: Interruption): Promise<void> {
    if (step.type === 'pause') {
      await step.until;
      return signal.throwIfAborted();
    }
    if (step.type === 'error') {
      send('error', { error: { type: step.errorType, message: step.message } });
      response.end();
    } else response.socket?.end();
    throw new Error('The script broke off the reply.');
  }

  async function sendDeltas(type: string, field: string, value: string): Promise<void> {
    output += tokensIn(value);
    for (const piece of value.match(/[^]{1,32}/gu) ?? []) {
      if (tokensPerSecond) await sleep((tokensIn(piece) / tokensPerSecond) * 1000, undefined, { signal });
      send('content_block_delta', { index, delta: { type, [field]: piece } });
    }
  }

  async function sendBlock(block: ScriptedBlock): Promise<void> {
    const start = (content_block: object) => send('content_block_start', { index, content_block });
    switch (block.type) {
      case 'text':
        start({ type: 'text', text: '' });
        await sendDeltas('text_delta', 'text', block.text);
        break;
      case 'thinking': {
        start({ type: 'thinking', thinking: '', signature: '' });
        await sendDeltas('thinking_delta', 'thinking', block.thinking);
        const signature = signatureFor(body, body.messages.length, block.thinking);
        send('content_block_delta', { index, delta: { type: 'signature_delta', signature } });
        break;
      }
      case 'tool_use':
        start({ type: 'tool_use', id: newId('toolu'), name: block.name, input: {} });
        for (const part of block.json)
          await (typeof part === 'string' ? sendDeltas('input_json_delta', 'partial_json', part) : interrupt(part));
        break;
      case 'verbatim':
        start(block.block);
        break;
      default:
        return interrupt(block);
    }
    send('content_block_stop', { index: index++ });
  }

  if (firstTokenMs) await sleep(firstTokenMs, undefined, { signal });
  const [first] = reply.blocks;
  if (first?.type === 'pause' || first?.type === 'drop') await interrupt(first);

  const { usage = {} } = reply;
  const inputUsage = {
    input_tokens: usage.input ?? tokensIn(JSON.stringify([body.system, body.tools, body.messages])),
    cache_read_input_tokens: usage.cacheRead ?? 0,
    cache_creation_input_tokens: usage.cacheWrite ?? 0,
  };
  const message = { id: newId('msg'), type: 'message', role: 'assistant', model: body.model, content: [] };
  response.writeHead(200, { 'content-type': 'text/event-stream', ...reply.headers });
  send('message_start', { message: { ...message, stop_reason: null, usage: { ...inputUsage, output_tokens: 0 } } });
  for (const block of reply.blocks) await sendBlock(block);
  send('message_delta', {
    delta: {
      stop_reason: reply.stop ?? (reply.blocks.some((block) => block.type === 'tool_use') ? 'tool_use' : 'end_turn'),
      stop_details: reply.stopDetail ? { type: 'refusal', category: null, explanation: reply.stopDetail } : null,
    },
    usage: { output_tokens: usage.output ?? output, server_tool_use: { web_search_requests: usage.searches ?? 0 } },
  });
  send('message_stop');
  response.end();
}
