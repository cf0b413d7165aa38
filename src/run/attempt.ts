/** What every attempt has, whatever its role: a start, a layer, and faults that are not its own. */
import { transcriptOf } from '../agent/history';
import { ModelError } from '../agent/model';
import { textOf, type Effort } from '../protocol/conversation';
import type { Origin } from '../protocol/events';
import { hasSucceeded } from '../protocol/select';
import type { Attempt, RunState } from '../protocol/state';
import type { Layer } from '../staging/view';
import type { Session } from './session';

export const originOf = ({ id, subTask, agent }: Attempt): Origin & { attempt: string } => ({
  subTask,
  attempt: id,
  agent,
});

interface Beginning extends Pick<Attempt, 'agent' | 'role' | 'subTask' | 'continues'> {
  model?: string;
  effort?: Effort;
}

/** The model is resolved later, so that the attempt shows at once and an unavailable model is its own failure. */
export function beginAttempt({ journal, state }: Session, { model, effort, ...start }: Beginning): Attempt {
  const id = `a${state.attempts.size + 1}`;
  journal.emit({ kind: 'attemptStarted', attempt: id, model: { requested: model, resolved: '', effort }, ...start });
  return state.attempts.get(id) as Attempt;
}

/** How many calls were answered with an error that starts with `opening`. */
export const countRefusals = (state: RunState, attempt: string, opening: string): number =>
  [...transcriptOf(state, attempt).calls.values()].filter(
    ({ result }) => result?.isError && textOf(result.content).startsWith(opening),
  ).length;

/** An attempt that takes up a history also takes up the edits in it that never merged. */
export function layerFor({ state, staging, shell }: Session, attempt: Attempt, candidate = false): Layer {
  const previous = state.attempts.get(attempt.continues ?? '');
  const merged = !candidate && previous && hasSucceeded(previous);
  shell.branch(attempt.id);
  return staging.layer(originOf(attempt), { from: merged ? undefined : previous?.id });
}

/** Some faults are not one agent's: they would hit every other too, so they halt the run and cost no attempt. */
export function escalate({ control }: Session, error: unknown): unknown {
  if (!(error instanceof ModelError)) return error;
  if (error.kind === 'outage') return control.pause('outage', error.message);
  return error.kind === 'credentials' || error.kind === 'spend' ? control.stop('failed', error.message) : error;
}
