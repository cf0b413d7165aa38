/** Picks a run up after a crash, a stop or a fault. */
import type { Journal } from '../protocol/journal';
import { hasEnded, leadAttempts, plannedSubTasks } from '../protocol/select';
import type { RunState } from '../protocol/state';
import { originOf } from './attempt';
import { messagesFor } from './family';
import { queueForLead, reopen } from './steering';

export const INTERRUPTED = 'Its window or terminal closed while it ran. Resume to go on from where it was.';
const LOST_IN_FLIGHT = 'A request was in flight when the run was interrupted. Its cost is estimated on the high side.';

/** For a run that says it is running while nobody drives it. */
export function recordInterruption(journal: Journal): void {
  for (const attempt of journal.state.attempts.values()) {
    const { inFlight: usage } = attempt;
    if (usage)
      journal.emit({ kind: 'requestLost', cause: LOST_IN_FLIGHT, usage, retried: false, ...originOf(attempt) });
  }
  journal.emit({ kind: 'runPaused', reason: 'interrupted', cause: INTERRUPTED });
}

export const wasCutShort = (state: RunState): boolean =>
  state.status === 'stopped' || (state.status === 'failed' && !leadAttempts(state).at(-1)?.report);

export const hasWorkLeft = (state: RunState): boolean =>
  state.status === 'paused' ||
  state.status === 'running' ||
  !plannedSubTasks(state).every(hasEnded) ||
  messagesFor(state, undefined).length > 0;

/** Takes up what a stop or a fault cut short, each agent with its history. */
export function takeUp(journal: Journal): void {
  const { state } = journal;
  const since = state.endings.at(-2)?.at ?? 0;
  const stopped = plannedSubTasks(state).filter(
    ({ status, endedAt = 0, cause }) =>
      status === 'stopped' && endedAt > since && cause === state.endings.at(-1)?.cause,
  );
  reopen(journal, stopped, { reason: '', by: 'user', keepHistory: true });
  const lead = leadAttempts(state).at(-1);
  if (lead && !lead.report && !stopped.length && !messagesFor(state, undefined).length)
    queueForLead(journal, { text: 'You were interrupted. Carry on.' }, 'engine');
}
