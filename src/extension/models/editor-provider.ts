import * as vscode from 'vscode';
import { ModelError, type ModelRequest } from '../../agent/model';
import { PassingFault } from '../../models/faults';
import type { Exchange, Provider } from '../../models/provider';
import { resultText } from '../../models/result-text';
import type { ImageBlock, Message } from '../../protocol/conversation';
import { codeOf, headline, messageOf } from '../../protocol/format';

const idOf = (chat: vscode.LanguageModelChat): string => `${chat.vendor}/${chat.id}`;
const textPart = (value: string) => new vscode.LanguageModelTextPart(value);
const imagePart = ({ source }: ImageBlock) =>
  vscode.LanguageModelDataPart.image(Buffer.from(source.data, 'base64'), source.media_type);

function chatMessage(message: Message): vscode.LanguageModelChatMessage {
  if (message.role === 'assistant') {
    return vscode.LanguageModelChatMessage.Assistant(
      message.content.flatMap<vscode.LanguageModelTextPart | vscode.LanguageModelToolCallPart>((block) => {
        if (block.type === 'text') return [textPart(block.text)];
        if (block.type !== 'tool_use') return [];
        return [new vscode.LanguageModelToolCallPart(block.id, block.name, block.input as object)];
      }),
    );
  }
  return vscode.LanguageModelChatMessage.User(
    message.content.map((block) => {
      if (block.type === 'text') return textPart(block.text);
      if (block.type === 'image') return imagePart(block);
      const images = typeof block.content === 'string' ? [] : block.content.filter((part) => part.type === 'image');
      return new vscode.LanguageModelToolResultPart(block.tool_use_id, [
        textPart(resultText(block)),
        ...images.map(imagePart),
      ]);
    }),
  );
}

/** Beyond three codes, an extension's errors can be told apart only by their words. */
function faultOf(error: unknown, name: string): ModelError | PassingFault {
  const code = codeOf(error);
  const message = messageOf(error);
  const said = `(${headline(message, 400)})`;
  const choose = 'run "Baton: Choose model"';
  if (code === 'NoPermissions')
    return new ModelError(
      'credentials',
      `Baton is not allowed to use ${name} ${said}. Allow it under Accounts, "Manage Language Model Access", or ${choose}.`,
    );
  if (code === 'NotFound')
    return new ModelError('unavailable', `The editor no longer has ${name}. Sign in again, or ${choose}.`);
  if (/rate.?limit|too many requests|\b429\b/i.test(message))
    return new PassingFault('limited', `${name} is limiting requests ${said}.`);
  if (code === 'Blocked' || /quota/i.test(message))
    return new ModelError(
      'spend',
      `${name} is blocked, or its quota is used up ${said}. Raise the quota, or ${choose}.`,
    );
  if (/token limit|too long|context (length|window)/i.test(message))
    return new ModelError('context', `The conversation is too long for ${name} ${said}.`);
  if (
    /network|connection|fetch failed|timed? ?out|overloaded|terminated|server error|\b5\d\d\b|ECONN|net::/i.test(
      message,
    )
  )
    return new PassingFault('busy', `${name} failed ${said}.`);
  return new ModelError('request', `${name} refused the request ${said}.`);
}

async function send(chat: vscode.LanguageModelChat, request: ModelRequest, { signal, draft }: Exchange): Promise<void> {
  const cancellation = new vscode.CancellationTokenSource();
  signal.addEventListener('abort', () => cancellation.cancel(), { once: true });
  // The stable API has no system role.
  const system = request.system.trim() ? [vscode.LanguageModelChatMessage.User(request.system)] : [];
  const tools = request.tools.map(({ name, description, input_schema }) => ({
    name,
    description,
    inputSchema: input_schema,
  }));
  try {
    const { stream } = await chat.sendRequest(
      [...system, ...request.messages.map(chatMessage)],
      { justification: 'Baton uses this model to work on your task.', tools },
      cancellation.token,
    );
    for await (const part of stream) {
      signal.throwIfAborted();
      draft.heard();
      if (part instanceof vscode.LanguageModelTextPart) draft.say(part.value);
      else if (part instanceof vscode.LanguageModelToolCallPart)
        draft.write(draft.addCall(part.name, part.callId), JSON.stringify(part.input ?? {}));
    }
    draft.stop = 'end_turn';
  } catch (error) {
    if (!/response too long/i.test(messageOf(error))) throw faultOf(error, chat.name);
    draft.stop = 'max_tokens';
  } finally {
    cancellation.dispose();
  }
}

/** The models that other extensions, such as Copilot, lend to the editor. Their ids are `vendor/id`. */
export const editorProvider: Provider = {
  async open(id) {
    const [vendor, ...rest] = id.split('/');
    const [chat] = await vscode.lm.selectChatModels({ vendor, id: rest.join('/') });
    if (!chat || !rest.length)
      throw new ModelError(
        'unavailable',
        `The editor has no model ${id}. Sign in to the extension that provides it, or run "Baton: Choose model".`,
      );
    return {
      contextWindow: chat.maxInputTokens,
      maxOutput: 16_000,
      efforts: [],
      send: (request, exchange) => send(chat, request, exchange),
    };
  },

  async list() {
    return (await vscode.lm.selectChatModels()).map((chat) => ({ id: idOf(chat), name: chat.name }));
  },

  async find(wanted) {
    const chat = (await vscode.lm.selectChatModels()).find(({ name, vendor, id }) =>
      [name, `${name} (${vendor})`, id].some((known) => known.toLowerCase() === wanted.toLowerCase()),
    );
    return chat && idOf(chat);
  },
};
