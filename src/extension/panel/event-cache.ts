import { isLive, type RunEvent } from '../../protocol/events';
import type { Run } from '../../run/api';

export interface EventCache {
  of(run: Run): readonly RunEvent[];
  clear(): void;
}

/** The inspector asks for a live run's events every second, so those of one run are read once and then added to. */
export function createEventCache(): EventCache {
  let kept: { run: Run; events: RunEvent[]; unsubscribe(): void } | undefined;
  function clear(): void {
    kept?.unsubscribe();
    kept = undefined;
  }
  return {
    of(run) {
      if (kept?.run === run) return kept.events;
      clear();
      const events = run.events();
      kept = { run, events, unsubscribe: run.subscribe((event) => isLive(event) || events.push(event)) };
      return events;
    },
    clear,
  };
}
