import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { editorProvider } from '../../src/extension/models/editor-provider';
import { createCatalog } from '../../src/models/catalog';
import { call, say, type ScriptedError } from '../../src/testing/scripted-server';
import { type ContractScript, modelContract, type Received } from '../support/model-contract';

const VENDOR = 'scripted';

function errorFor({ status, message }: ScriptedError): Error {
  if (status === 401) return vscode.LanguageModelError.NoPermissions(message);
  if (status === 402) return vscode.LanguageModelError.Blocked(message);
  return status === 404 ? vscode.LanguageModelError.NotFound(message) : new Error(message);
}

function plain(part: unknown): unknown {
  if (part instanceof vscode.LanguageModelTextPart) return part.value;
  if (part instanceof vscode.LanguageModelDataPart) return Buffer.from(part.data).toString('base64');
  if (part instanceof vscode.LanguageModelToolResultPart) return [part.callId, part.content.map(plain)];
  return part;
}

describe("the model contract, with the editor's models", () => {
  let script: ContractScript;
  let index = 0;
  let registration: vscode.Disposable;
  const catalog = () =>
    createCatalog({ host: 'editor', providers: { vscode: async () => editorProvider }, patience: { backoff: 2 } });

  before(() => {
    registration = vscode.lm.registerLanguageModelChatProvider(VENDOR, {
      provideLanguageModelChatInformation: () => [
        {
          id: 'small-1',
          name: 'Small One',
          family: 'small',
          version: '1',
          maxInputTokens: 64_000,
          maxOutputTokens: 4000,
          capabilities: { toolCalling: true, imageInput: true },
        },
      ],
      provideTokenCount: async () => 1,
      async provideLanguageModelChatResponse(_, messages, options, progress, token) {
        const left = new AbortController();
        token.onCancellationRequested(() => left.abort());
        const json = JSON.stringify(messages.map(({ content }) => content.map(plain)));
        const reply = script({
          index: index++,
          json,
          signal: left.signal,
          tools: options.tools?.map(({ name }) => name) ?? [],
        });
        if ('status' in reply) throw errorFor(reply);
        for (const [at, block] of reply.entries()) {
          if (block.type === 'text') progress.report(new vscode.LanguageModelTextPart(block.text));
          else if (block.type === 'pause') await block.until;
          else if (block.type !== 'tool_use') throw new Error('The network connection was lost.');
          else
            progress.report(
              new vscode.LanguageModelToolCallPart(`call_${at}`, block.name, JSON.parse(block.json.join(''))),
            );
        }
      },
    });
  });
  after(() => registration.dispose());

  // VS Code does not pass a cancellation on to the provider once the reply has begun.
  modelContract(
    (next) => {
      script = next;
      index = 0;
      return catalog().resolve(`vscode/${VENDOR}/small-1`);
    },
    { seesStop: false },
  );

  it('runs a task in the installed extension, with no key', async () => {
    const settings = vscode.workspace.getConfiguration('baton.models');
    await settings.update('default', `vscode/${VENDOR}/small-1`, vscode.ConfigurationTarget.Global);
    try {
      index = 0;
      const second = new Promise<Received>((resolve) => {
        script = (received) =>
          received.index ? (resolve(received), [say('Done.')]) : [call('Read', { file_path: 'absent.txt' })];
      });
      await vscode.commands.executeCommand('baton.coordinateTask', 'Look around');
      const { tools, json } = await second;
      assert.ok(tools.includes('Plan'));
      assert.match(json, /Look around.*Error: .*absent\.txt/);
    } finally {
      await settings.update('default', undefined, vscode.ConfigurationTarget.Global);
    }
  });

  it('lists a model, and finds it by the name that agent files use', async () => {
    assert.deepEqual(await catalog().list('vscode'), [{ id: `${VENDOR}/small-1`, name: 'Small One' }]);
    const model = await catalog().resolve(`small one (${VENDOR})`);
    assert.deepEqual([model.id, model.contextWindow], [`vscode/${VENDOR}/small-1`, 64_000]);
    await assert.rejects(catalog().resolve(`vscode/${VENDOR}/other`), { kind: 'unavailable', message: /Choose model/ });
  });
});
