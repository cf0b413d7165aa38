import * as vscode from 'vscode';
import { ModelError } from '../../agent/model';
import type { Catalog } from '../../models/catalog';
import type { ListedModel } from '../../models/provider';
import { formatTokens, messageOf } from '../../protocol/format';
import { addServer, askForKey, setApiKey } from './connect';
import { EDITOR_PROVIDER, saveSetting } from './settings';
import type { ModelStore } from './store';

interface Item extends vscode.QuickPickItem {
  /** Does what the item says, and gives the model that this led to. */
  choose?(): Promise<string | undefined>;
}

interface PickOptions {
  purpose: string;
  /** The model to mark. By default, the default one. */
  current?: string;
  /** The one provider to list. */
  only?: string;
}

const AS_DEFAULT = { purpose: 'The model for the coordinator, and for agents that name none' };

const separator = (label: string): Item => ({ label, kind: vscode.QuickPickItemKind.Separator });
const titleOf = (provider: string): string =>
  provider === 'anthropic' ? 'Anthropic' : provider === EDITOR_PROVIDER ? 'This editor' : provider;
/** In a quick pick, `$(name)` is an icon. */
const literal = (value: string): string => value.replaceAll('$(', '\\$(');

async function modelItem(catalog: Catalog, provider: string, listed: ListedModel, current?: string): Promise<Item> {
  const id = `${provider}/${listed.id}`;
  const model = await catalog.resolve(id);
  const perMillion = (kind: 'input' | 'output') => {
    const price = model.price({ input: 0, output: 0, cacheRead: 0, cacheWrite: 0, [kind]: 1000 });
    return price === undefined ? undefined : `$${(price * 1000).toFixed(2).replace('.00', '')}`;
  };
  const notes = [
    listed.name && listed.name !== listed.id && listed.id,
    provider === EDITOR_PROVIDER && `${formatTokens(model.contextWindow)} context`,
    perMillion('input') && `${perMillion('input')} in, ${perMillion('output')} out per million tokens`,
    listed.unconfirmed && 'unconfirmed: this gateway lists no models',
  ];
  return {
    label: `$(${id === current ? 'check' : 'blank'}) ${literal(listed.name ?? listed.id)}`,
    description: literal(notes.filter(Boolean).join(' · ')),
    picked: id === current,
    choose: () => Promise.resolve(id),
  };
}

async function itemsOf(
  store: ModelStore,
  catalog: Catalog,
  provider: string,
  options: PickOptions,
  signal: AbortSignal,
): Promise<Item[]> {
  const current = await catalog.resolve(options.current).catch(() => undefined);
  try {
    const listed = await catalog.list(provider, signal);
    return await Promise.all(listed.map((model) => modelItem(catalog, provider, model, current?.id)));
  } catch (error) {
    if (signal.aborted) return [];
    store.log.warn(messageOf(error));
    const choose = async () => {
      if (error instanceof ModelError && error.kind === 'credentials') await setApiKey(store);
      return pickModel(store, options);
    };
    return [{ label: '$(warning) Not available', detail: literal(messageOf(error)), choose }];
  }
}

/** Lists each provider's models as soon as it answers, and gives the id of the one chosen. */
export async function pickModel(store: ModelStore, options: PickOptions): Promise<string | undefined> {
  const catalog = await store.catalog();
  const providers = options.only ? [options.only] : catalog.providers;
  const actions: Item[] = [
    {
      label: '$(key) Set an API key…',
      alwaysShow: true,
      choose: () => setApiKey(store).then(() => pickModel(store, { ...options, only: undefined })),
    },
    {
      label: '$(add) Add a local or OpenAI-compatible server…',
      alwaysShow: true,
      choose: () => pickFromNewServer(store, options),
    },
  ];
  const found = new Map<string, Item[]>();
  const closed = new AbortController();
  const pick = vscode.window.createQuickPick<Item>();
  Object.assign(pick, { title: 'Baton: Choose model', matchOnDescription: true, ignoreFocusOut: true });
  const render = () => {
    const groups = providers.flatMap((provider) =>
      found.get(provider)?.length ? [separator(titleOf(provider)), ...(found.get(provider) ?? [])] : [],
    );
    pick.busy = found.size < providers.length;
    pick.placeholder = pick.busy || groups.length ? options.purpose : 'No model is available yet';
    pick.items = [...groups, separator(''), ...actions];
    const current = groups.filter((item) => item.picked);
    if (current.length && !pick.value) pick.activeItems = current;
  };
  render();
  for (const provider of providers) {
    void itemsOf(store, catalog, provider, options, closed.signal).then((items) => {
      found.set(provider, items);
      if (!closed.signal.aborted) render();
    });
  }
  const chosen = await new Promise<Item | undefined>((resolve) => {
    pick.onDidAccept(() => resolve(pick.selectedItems[0]));
    pick.onDidHide(() => resolve(undefined));
    pick.show();
  });
  closed.abort();
  pick.dispose();
  return chosen?.choose?.();
}

async function pickFromNewServer(store: ModelStore, options: PickOptions): Promise<string | undefined> {
  const only = await addServer(store);
  return only && pickModel(store, { ...options, only });
}

async function makeDefault(choice: Promise<string | undefined>): Promise<boolean> {
  const id = await choice;
  if (id) await saveSetting('default', id);
  return id !== undefined;
}

export const chooseDefaultModel = (store: ModelStore): Promise<boolean> => makeDefault(pickModel(store, AS_DEFAULT));

/** Offers the three ways to get a model, and tells whether the user completed one. */
export async function firstRun(store: ModelStore): Promise<boolean> {
  const { anthropic } = await store.config();
  const lent = await (await store.catalog()).list(EDITOR_PROVIDER).catch(() => []);
  const ways = [
    {
      label: '$(key) Use an Anthropic API key',
      detail: 'Claude models, billed to your Anthropic account.',
      choose: () => askForKey(store, 'anthropic', anthropic.baseUrl),
    },
    {
      label: "$(copilot) Use this editor's models",
      description: lent.length ? `${lent.length} available` : 'none found',
      detail: lent.length
        ? 'From GitHub Copilot or another extension. No key needed.'
        : 'Sign in to GitHub Copilot first. No key needed.',
      choose: () => makeDefault(pickModel(store, { ...AS_DEFAULT, only: EDITOR_PROVIDER })),
    },
    {
      label: '$(server) Use a local or OpenAI-compatible server',
      detail: 'Ollama, LM Studio, llama.cpp, OpenAI and others.',
      choose: () => makeDefault(pickFromNewServer(store, AS_DEFAULT)),
    },
  ];
  const way = await vscode.window.showQuickPick(ways, {
    title: 'Baton needs a model',
    placeHolder: 'You can change this later with "Baton: Choose model"',
    ignoreFocusOut: true,
  });
  return (await way?.choose()) ?? false;
}
