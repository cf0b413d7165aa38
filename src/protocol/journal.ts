import type { EventBody, Origin, RunEvent } from './events';
import type { RunState } from './state';

/** A run's events, and the state that they add up to. */
export interface Journal {
  readonly state: RunState;
  /** The run's private folder, for blobs, logs and side layers. */
  readonly folder: string;
  /** Stores the event, applies it to `state` and tells subscribers, all before it returns. Call it inside `hold`. */
  emit(event: EventBody & Origin): void;
  /** Makes what was emitted survive a power cut. */
  flush(): void;
  /**
   * Runs `work` as the run's only writer, with `state` caught up on what other processes wrote.
   * Holds may nest and overlap within a process. It throws if another window or terminal drives the run.
   */
  hold<T>(work: () => T | Promise<T>): Promise<T>;
  subscribe(listener: (event: RunEvent) => void): () => void;
}
