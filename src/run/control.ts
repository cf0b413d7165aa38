import { setMaxListeners } from 'node:events';
import { Paused, Stopped, unlessAborted } from '../agent/interruption';
import type { PauseReason, RunEvent } from '../protocol/events';
import type { Journal } from '../protocol/journal';

type Halt = { kind: 'pause'; reason: PauseReason; cause: string } | { kind: 'stopped' | 'failed'; cause: string };

/** How a run is brought to a halt, and how its parts wait without missing that. */
export interface Control {
  /** Aborts requests and tools in flight. */
  readonly stopped: AbortSignal;
  /** Aborts only waiting, so that paid work in flight is kept. */
  readonly pausing: AbortSignal;
  readonly halt: Halt | undefined;
  pause(reason: PauseReason, cause: string): Paused;
  stop(kind: 'stopped' | 'failed', cause: string): Stopped;
  /** Pauses without waiting for what is in flight. */
  abandon(cause: string): void;
  /** Waits for `work`, unless the run halts or `signal` aborts. */
  wait<T>(work: Promise<T>, signal?: AbortSignal): Promise<T>;
  /** Waits until the plans, sub-tasks and messages are such that `condition` holds. */
  until(condition: () => boolean, signal?: AbortSignal): Promise<void>;
}

export const changesGraph = ({ kind }: RunEvent): boolean =>
  (kind.startsWith('plan') || kind.startsWith('subTask') || kind === 'messageQueued' || kind === 'settingsChanged') &&
  kind !== 'subTaskQueued';

export function sharedController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

export function createControl(journal: Journal): Control {
  const [stopper, pauser] = [sharedController(), sharedController()];
  let halt: Halt | undefined;
  const wait: Control['wait'] = (work, signal = stopper.signal) =>
    unlessAborted(work, signal, stopper.signal, pauser.signal);

  return {
    stopped: stopper.signal,
    pausing: pauser.signal,
    get halt() {
      return halt;
    },
    pause(reason, cause) {
      halt ??= { kind: 'pause', reason, cause };
      pauser.abort(new Paused(cause));
      return pauser.signal.reason as Paused;
    },
    stop(kind, cause) {
      if (!stopper.signal.aborted) halt = { kind, cause };
      stopper.abort(new Stopped(cause));
      return stopper.signal.reason as Stopped;
    },
    abandon(cause) {
      halt ??= { kind: 'pause', reason: 'interrupted', cause };
      stopper.abort(new Paused(cause));
    },
    wait,
    async until(condition, signal) {
      // Several events often make one change, so the condition is read after they have all been emitted.
      while (!condition()) {
        let unsubscribe = () => {};
        const changed = new Promise<void>(
          (resolve) => (unsubscribe = journal.subscribe((event) => changesGraph(event) && resolve())),
        );
        await wait(changed, signal).finally(unsubscribe);
      }
    },
  };
}
