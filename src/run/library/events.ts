import { EventEmitter, on } from 'node:events';
import { isLive, type RunEvent } from '../../protocol/events';
import { messageOf } from '../../protocol/format';
import type { Run } from '../api';
import type { JournalStore } from './types';

export async function* eventsOf(run: Run): AsyncGenerator<RunEvent> {
  const emitter = new EventEmitter();
  const coming = on(emitter, 'event', { close: ['settled'] }) as AsyncIterable<[RunEvent]>;
  const unsubscribe = run.subscribe((event) => emitter.emit('event', event));
  const close = () => emitter.emit('settled');
  run.settled().then(close, close);
  try {
    yield* run.events();
    for await (const [event] of coming) yield event;
  } finally {
    unsubscribe();
  }
}

/** Feeds a store in order, without holding up the run. `flush` rejects with the first fault since it was last called. */
export function feed(store: JournalStore) {
  let queue: Promise<void> = Promise.resolve();
  const faults: unknown[] = [];
  return {
    store,
    take(event: RunEvent): void {
      if (!isLive(event))
        queue = queue.then(() => store.append(event)).catch((error: unknown) => void faults.push(error));
    },
    async flush(): Promise<void> {
      await queue;
      const lost = faults.splice(0);
      if (lost.length)
        throw new Error(
          `A journal store missed ${lost.length} events, which the journal on disk still has: ${messageOf(lost[0])}`,
          { cause: lost[0] },
        );
    },
  };
}
