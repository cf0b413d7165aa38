import { addAbortListener } from 'node:events';

/** Unwinds an agent without being a fault of the tool or request that it was in. */
export class Interruption extends Error {}

/** The attempt stays open in the journal, and goes on from there when the run resumes. */
export class Paused extends Interruption {}

/** The attempt ends as `stopped`, with this message as the cause. */
export class Stopped extends Interruption {}

/** Rejects with the reason of the first signal to abort, even if `work` never settles. */
export async function unlessAborted<T>(work: Promise<T>, ...signals: AbortSignal[]): Promise<T> {
  const listeners: Disposable[] = [];
  try {
    return await new Promise<T>((resolve, reject) => {
      work.then(resolve, reject);
      for (const signal of signals) {
        signal.throwIfAborted();
        listeners.push(addAbortListener(signal, () => reject(signal.reason as Error)));
      }
    });
  } finally {
    for (const listener of listeners) listener[Symbol.dispose]();
  }
}
