import type { Envelope, Reply, SharedMessage, Typed } from '../../src/protocol/webview';

const editor = acquireVsCodeApi<Record<string, unknown>>();
let tickets = 0;

export interface Channel<FromView extends Typed, ToView extends Typed, Results> {
  /** If its handler fails, the editor shows the error. */
  send(this: void, message: FromView): void;
  /** Resolves to what its handler returns, or rejects with an error that is fit to show. */
  request<Message extends FromView>(
    this: void,
    message: Message,
  ): Promise<Message['type'] extends keyof Results ? Results[Message['type']] : void>;
  /** Returns a function that stops listening. */
  on<Type extends ToView['type']>(
    this: void,
    type: Type,
    listener: (message: Extract<ToView, { type: Type }>) => void,
  ): () => void;
}

function listen<Message>(type: string, listener: (message: Message) => void): () => void {
  const receive = ({ data }: MessageEvent) => data?.type === type && listener(data);
  window.addEventListener('message', receive);
  return () => window.removeEventListener('message', receive);
}

/** A typed line to the extension. `Results` maps a message's type to what its handler returns. */
export function openChannel<FromView extends Typed, ToView extends Typed, Results = object>(): Channel<
  FromView,
  ToView,
  Results
> {
  const post = (envelope: Envelope<FromView>) => editor.postMessage(envelope);
  return {
    send: (message) => post({ message }),
    request: (message) =>
      new Promise((resolve, reject) => {
        const ticket = ++tickets;
        const stop = listen<Reply & { result: never }>('reply', (reply) => {
          if (reply.ticket !== ticket) return;
          stop();
          if ('error' in reply) reject(new Error(reply.error));
          else resolve(reply.result);
        });
        post({ message, ticket });
      }),
    on: listen,
  };
}

export const { send: sendShared } = openChannel<SharedMessage, never>();

/** A value that outlives the page: it is there again after the view was hidden or the window reloaded. */
export function savedValue<Value>(key: string): { get(): Value | undefined; set(value: Value | undefined): void } {
  return {
    get: () => editor.getState()?.[key] as Value | undefined,
    set: (value) => void editor.setState({ ...editor.getState(), [key]: value }),
  };
}
