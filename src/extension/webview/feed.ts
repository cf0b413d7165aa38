import type { RunEvent } from '../../protocol/events';
import type { RunState, Transcript } from '../../protocol/state';
import { pageOf, type Missing } from '../../protocol/transcript-pages';
import { pack, type FeedMessage } from '../../protocol/webview';
import type { Run } from '../../run/api';

/** Each batch costs the view a redraw. Text on screen should flow, but the others' status can wait a little. */
const BATCH_MS = { shown: 50, others: 200 };

export interface Feed {
  /** Sends the end of the transcripts that the webview lacks, and from then on keeps only these up to date. */
  watch(attempts: string[]): void;
  readEarlier(missing: Missing): void;
  /** Sends what is waiting, so that a message that follows finds the state current. */
  flush(): void;
  dispose(): void;
}

/** Sends a snapshot of a run, with the transcripts of `shown`, and then its events in batches. */
export function openFeed(
  run: Pick<Run, 'state' | 'subscribe'>,
  shown: string[],
  post: (message: FeedMessage) => void,
): Feed {
  let watched = new Set(shown);
  let batch: RunEvent[] = [];
  /** Where each attempt's latest event stands in the batch. */
  const latest = new Map<string | undefined, number>();
  /** What each attempt streamed with its latest event. More of the same changes nothing but its transcript. */
  const streaming = new Map<string | undefined, string | undefined>();
  const timers = new Map<number, NodeJS.Timeout>();

  function stopTimers(): void {
    timers.forEach(clearTimeout);
    timers.clear();
  }

  function flush(): void {
    stopTimers();
    if (batch.length) post({ type: 'events', events: batch });
    batch = [];
    latest.clear();
  }

  post({ type: 'snapshot', state: pack({ ...run.state, transcripts: lastPage(run.state, shown) }) });
  const unsubscribe = run.subscribe((full) => {
    const isShown = full.attempt === undefined || watched.has(full.attempt);
    const part = full.kind === 'streamed' ? full.part : undefined;
    if (!isShown && part && part === streaming.get(full.attempt)) return;
    streaming.set(full.attempt, part);
    const event = isShown ? full : withoutContent(full);
    if (!event) return;
    const position = latest.get(event.attempt) ?? -1;
    const joined = join(batch[position], event);
    if (joined) batch[position] = joined;
    else latest.set(event.attempt, batch.push(event) - 1);
    // What concerns the whole run, such as a pause, must stay between the deltas around it.
    if (event.attempt === undefined) latest.clear();
    const wait = isShown ? BATCH_MS.shown : BATCH_MS.others;
    if (!timers.has(wait)) timers.set(wait, setTimeout(flush, wait));
  });

  return {
    watch(attempts) {
      flush();
      const missing = attempts.filter((attempt) => !watched.has(attempt));
      watched = new Set(attempts);
      if (missing.length) post({ type: 'transcripts', transcripts: pack(lastPage(run.state, missing)) });
    },
    readEarlier(missing) {
      flush();
      post({ type: 'earlier', transcripts: pack(pageOf(run.state, missing)) });
    },
    flush,
    dispose() {
      unsubscribe();
      stopTimers();
    },
  };
}

const lastPage = (state: RunState, attempts: string[]): Map<string, Transcript> =>
  pageOf(
    state,
    attempts.map((attempt) => [attempt, Infinity]),
  );

/** An event of an attempt that is not on screen, cut down to what its status, usage and edits need. */
function withoutContent(event: RunEvent): RunEvent | undefined {
  switch (event.kind) {
    case 'toolOutput':
      return undefined;
    case 'streamed':
      return { ...event, text: '' };
    case 'prompted':
    case 'replied':
    case 'compacted':
      return { ...event, blocks: [] };
    case 'toolEnded':
      return { ...event, result: { content: '' } };
    default:
      return event;
  }
}

/** One event with the effect of both, if there is one. */
function join(first: RunEvent | undefined, second: RunEvent): RunEvent | undefined {
  if (first?.kind === 'streamed' && second.kind === 'streamed' && first.part === second.part && first.part !== 'tool')
    return { ...second, text: first.text + second.text };
  if (first?.kind === 'toolOutput' && second.kind === 'toolOutput' && first.call === second.call)
    return { ...second, text: first.text + second.text };
  return first?.kind === 'acting' && second.kind === 'acting' ? second : undefined;
}
