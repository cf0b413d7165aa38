import * as vscode from 'vscode';
import { ModelError } from '../../agent/model';
import { createCatalog } from '../../models/catalog';
import { ANTHROPIC_URL, type Connection, OPENAI_URL } from '../../models/config';
import type { ListedModel } from '../../models/provider';
import { messageOf } from '../../protocol/format';
import { checkedInput } from './checked-input';
import { EDITOR_PROVIDER, saveSetting, setting } from './settings';
import type { ModelStore } from './store';

const KNOWN_SERVERS = [
  { label: 'Ollama', name: 'ollama', description: 'http://localhost:11434/v1' },
  { label: 'LM Studio', name: 'lmstudio', description: 'http://localhost:1234/v1' },
  { label: 'llama.cpp', name: 'llamacpp', description: 'http://localhost:8080/v1' },
  { label: 'OpenAI', name: 'openai', description: OPENAI_URL },
  { label: 'Another server', name: undefined, description: '' },
];

const hostOf = (url: string): string => (URL.canParse(url) ? new URL(url).host : url);

function probe(provider: string, connection: Connection, signal: AbortSignal): Promise<ListedModel[]> {
  const where = provider === 'anthropic' ? { anthropic: connection } : { servers: { [provider]: connection } };
  return createCatalog({ host: 'form', ...where }).list(provider, signal);
}

/** Asks for a key, and stores it once the server has accepted it. */
export async function askForKey(store: ModelStore, provider: string, baseUrl: string): Promise<boolean> {
  const stored = await store.hasKey(provider, baseUrl);
  const answer = await checkedInput({
    title: `Baton: API key for ${provider === 'anthropic' ? 'Anthropic' : provider}`,
    prompt: `It is checked with ${hostOf(baseUrl)}, and kept in the editor's secret storage.${stored ? ' Leave this empty to remove the stored key.' : ''}`,
    placeHolder: baseUrl === ANTHROPIC_URL ? 'Paste a key from platform.claude.com' : 'Paste the key',
    password: true,
    async check(apiKey, signal) {
      if (apiKey) await probe(provider, { baseUrl, apiKey }, signal);
      else if (!stored) throw new Error('Paste a key, or press Escape.');
      return apiKey;
    },
  });
  if (answer === undefined) return false;
  await store.saveKey(provider, baseUrl, answer);
  vscode.window.setStatusBarMessage(answer ? '$(check) Baton: the key is saved' : 'Baton: the key was removed', 5000);
  return answer !== '';
}

export async function setApiKey(store: ModelStore): Promise<void> {
  const { anthropic, servers } = await store.config();
  const choices = Object.entries({ anthropic, ...servers }).map(([label, { baseUrl }]) => ({
    label,
    description: baseUrl,
  }));
  const chosen =
    choices.length > 1
      ? await vscode.window.showQuickPick(choices, {
          ignoreFocusOut: true,
          title: 'Baton: Set API key',
          placeHolder: 'For which server?',
        })
      : choices[0];
  if (chosen) await askForKey(store, chosen.label, chosen.description);
}

/** Adds an OpenAI-compatible server once it has answered, and returns its name. */
export async function addServer(store: ModelStore): Promise<string | undefined> {
  const title = 'Baton: Add a server';
  const kind = await vscode.window.showQuickPick(KNOWN_SERVERS, {
    ignoreFocusOut: true,
    title,
    placeHolder: 'Which kind of server?',
  });
  if (!kind) return undefined;
  const name =
    kind.name ??
    (await vscode.window.showInputBox({
      title,
      prompt: "A short name for the server, which will begin its models' ids.",
      validateInput: (value) => {
        if (value === 'anthropic' || value === EDITOR_PROVIDER) return 'That name is taken.';
        return /^[a-z][a-z\d-]*$/.test(value) ? undefined : 'Use lower-case letters, digits and hyphens.';
      },
    }));
  if (!name) return undefined;

  const found = await checkedInput({
    title,
    prompt: 'The address of its OpenAI-compatible API.',
    value: kind.description,
    placeHolder: 'https://example.com/v1',
    async check(baseUrl, signal) {
      try {
        if ((await probe(name, { baseUrl }, signal)).length) return { baseUrl, needsKey: false };
      } catch (error) {
        if (error instanceof ModelError && error.kind === 'credentials') return { baseUrl, needsKey: true };
        store.log.warn(messageOf(error));
        throw error;
      }
      throw new Error(`${hostOf(baseUrl)} answers, but has no model. Load or download one there, then press Enter.`);
    },
  });
  if (!found || (found.needsKey && !(await askForKey(store, name, found.baseUrl)))) return undefined;
  await saveSetting('servers', { ...setting('servers'), [name]: found.baseUrl });
  return name;
}
