/** The webview's copy of a run, kept current by the same reducer as the engine's. */
import { useEffect, useSyncExternalStore } from 'react';
import type { RunEvent } from '../../src/protocol/events';
import { applyEvent } from '../../src/protocol/reducer';
import type { RunState } from '../../src/protocol/state';
import { missingOf, takePage } from '../../src/protocol/transcript-pages';
import { unpack, type FeedMessage } from '../../src/protocol/webview';
import { openChannel, sendShared } from './channel';

/** The end of a long transcript gets this long to be drawn, before the rest is sent for. */
const FIRST_DRAW_MS = 200;

interface View {
  /** Whether the first snapshot has arrived. */
  loaded: boolean;
  /** Changes in place, so it is no use as a dependency of a memo. The `View` around it is new after each change. */
  run?: RunState;
}

let view: View = { loaded: false };
/** Counts the batches that only made text longer. Those redraw transcripts, and nothing else. */
let flow = 0;
const listeners = new Set<() => void>();
const watchers = new Set<readonly string[]>();
const watched = () => new Set([...watchers].flat());

const notify = () => listeners.forEach((listener) => listener());

function publish(run: RunState | undefined): void {
  view = { loaded: true, run };
  notify();
}

/** Whether the event changed anything outside its transcript. */
function take(run: RunState, event: RunEvent): boolean {
  const { kind, attempt = '' } = event;
  const action = run.attempts.get(attempt)?.action;
  const continues = kind === 'toolOutput' || (kind === 'streamed' && run.transcripts.get(attempt)?.draft.length);
  applyEvent(run, event);
  // Its events come without their content until a view asks for it.
  if (kind === 'attemptStarted') run.transcripts.delete(attempt);
  return !continues || run.attempts.get(attempt)?.action !== action;
}

const feed = openChannel<never, FeedMessage>();
feed.on('snapshot', ({ state }) => publish(state && unpack(state)));
feed.on('events', ({ events }) => {
  const { run } = view;
  if (!run) return;
  if (events.map((event) => take(run, event)).includes(true)) return publish(run);
  flow++;
  notify();
});
feed.on('transcripts', ({ transcripts }) => {
  const wanted = watched();
  for (const [attempt, transcript] of unpack(transcripts))
    if (wanted.has(attempt)) view.run?.transcripts.set(attempt, transcript);
  publish(view.run);
});

feed.on('earlier', ({ transcripts }) => {
  const { run } = view;
  if (!run) return;
  const missing = takePage(run, unpack(transcripts));
  if (missing.length) sendShared({ type: 'readEarlier', run: run.id, missing });
  else publish(run);
});

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** The run that is shown. The component renders again after each batch of events, unless only text flowed. */
export const useRun = (): View => useSyncExternalStore(subscribe, () => view);

let announcing = false;

/** Waits for the render's other effects, so that a transcript that only changes hands is not fetched again. */
function announceWatched(): void {
  if (announcing) return;
  announcing = true;
  queueMicrotask(() => {
    announcing = false;
    const { run } = view;
    if (!run) return;
    const wanted = watched();
    for (const attempt of run.transcripts.keys()) if (!wanted.has(attempt)) run.transcripts.delete(attempt);
    sendShared({ type: 'watch', run: run.id, attempts: [...wanted] });
  });
}

/** Keeps these attempts' transcripts in `run.transcripts` while the component is mounted. Says whether none is cut. */
export function useTranscripts(run: RunState, attempts: readonly string[]): boolean {
  useSyncExternalStore(subscribe, () => flow);
  const key = JSON.stringify(attempts);
  useEffect(() => {
    const watcher: string[] = JSON.parse(key);
    watchers.add(watcher);
    announceWatched();
    return () => {
      watchers.delete(watcher);
      announceWatched();
    };
  }, [run, key]);

  const cut = attempts.filter((attempt) => run.transcripts.get(attempt)?.missing);
  const cutKey = cut.length ? JSON.stringify(cut) : undefined;
  useEffect(() => {
    if (!cutKey) return undefined;
    const ask = () => sendShared({ type: 'readEarlier', run: run.id, missing: missingOf(run, JSON.parse(cutKey)) });
    const timer = setTimeout(ask, FIRST_DRAW_MS);
    return () => clearTimeout(timer);
  }, [run, cutKey]);
  return !cutKey;
}
