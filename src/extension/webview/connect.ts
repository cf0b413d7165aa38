import { commands, env, window, type Disposable, type Uri, type Webview } from 'vscode';
import { messageOf } from '../../protocol/format';
import type { RunState } from '../../protocol/state';
import type { Envelope, FeedMessage, Handlers, Reply, SharedMessage, Typed } from '../../protocol/webview';
import type { Run } from '../../run/api';
import { plainText } from '../app';
import { openFeed, type Feed } from './feed';
import { loadPage, type Entry } from './html';

interface Options<FromView extends Typed> {
  extensionUri: Uri;
  entry: Entry;
  /** Brings back the last run. The page is told nothing before that, so it never shows that there is none. */
  restore(): Promise<unknown>;
  /** What a handler returns or throws goes back to a `request`. After a `send`, an error becomes a notification. */
  handlers: Handlers<FromView>;
  /** The attempts whose transcripts go with a snapshot. The view asks for any others. */
  shown(state: RunState): string[];
  /** Called after the snapshot each time the page loads, which it does again after it was hidden. */
  onReady?(): void;
}

export interface Connection<ToView> extends Disposable {
  show(run: Run | undefined): void;
  /** Until the page first loads, messages are dropped: send what it needs from `onReady`. */
  post(message: ToView): void;
}

/** Loads a view into a webview, feeds it a run and routes its messages. */
export function connectWebview<FromView extends Typed, ToView extends Typed>(
  webview: Webview,
  options: Options<FromView>,
): Connection<ToView> {
  let run: Run | undefined;
  let feed: Feed | undefined;
  let live = false;
  let disposed = false;

  function post(message: ToView | FeedMessage | Reply): void {
    if (live) void webview.postMessage(message);
  }

  function restartFeed(): void {
    feed?.dispose();
    feed = run && live ? openFeed(run, options.shown(run.state), post) : undefined;
    if (!run) post({ type: 'snapshot' });
  }

  const shared: Handlers<SharedMessage> = {
    ready() {
      live = true;
      restartFeed();
      options.onReady?.();
    },
    watch(message) {
      if (message.run === run?.state.id) feed?.watch(message.attempts);
    },
    readEarlier(message) {
      if (message.run === run?.state.id) feed?.readEarlier(message.missing);
    },
    openFile: ({ path, line }) => commands.executeCommand('baton.openChange', { run: run?.state.id, path, line }),
    showCommandOutput: ({ log }) => commands.executeCommand('baton.showCommandOutput', { run: run?.state.id, log }),
    copy: ({ text }) => env.clipboard.writeText(text),
  };
  const handlers: Record<string, (message: never) => unknown> = { ...shared, ...options.handlers };

  async function receive({ message, ticket }: Envelope<never>): Promise<void> {
    await options.restore();
    if (disposed) return;
    try {
      const { type }: Typed = message;
      const result = await handlers[type]?.(message);
      if (ticket === undefined) return;
      feed?.flush();
      post({ type: 'reply', ticket, result });
    } catch (error) {
      if (ticket === undefined) void window.showErrorMessage(plainText(messageOf(error)));
      else post({ type: 'reply', ticket, error: messageOf(error) });
    }
  }

  const listener = webview.onDidReceiveMessage(receive);
  loadPage(webview, options.extensionUri, options.entry);

  return {
    show(next) {
      if (next === run) return;
      run = next;
      restartFeed();
    },
    post(message) {
      feed?.flush();
      post(message);
    },
    dispose() {
      live = false;
      disposed = true;
      feed?.dispose();
      listener.dispose();
    },
  };
}
