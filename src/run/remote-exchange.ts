/** One message to a remote agent and its reply, and what each way of failing means for the attempt. */
import { ModelError } from '../agent/model';
import type { EventBody } from '../protocol/events';
import { clip, headline } from '../protocol/format';
import { Refused } from '../remote/a2a/client';
import { neverArrived, OutOfReach, type Reply, type Watcher } from '../remote/a2a/task';
import { originOf } from './attempt';
import { causeOf } from './remote-link';
import type { Session } from './session';
import type { Job } from './specialist';

/** How long a halt waits to learn the id of a task that has just been sent. */
const RECEIPT_MS = 5000;
/** Further progress is shown as the current action, and not stored. */
const KEPT_UPDATES = 200;
export const UNKNOWN =
  'It is not known whether the message arrived, so it was not sent again. Check there, then retry.';

/** A fault that the engine must not answer by sending the work again. */
export const final = (message: string) => new ModelError('unavailable', message);

/** Like a provider's outage, a task that is out of reach pauses a run that needs it, so that the work is not lost. */
export const outOfReach = ({ subTask, agent }: Job, cause: string): ModelError | undefined =>
  ['required', 'critical'].includes(subTask.onFailure)
    ? new ModelError('outage', `${agent.name} cannot be reached. Resume when it is back. ${cause}`)
    : undefined;

/** Runs one exchange. A halt lets go of it, but only once the task can be found again. */
export async function exchange(session: Session, job: Job, talk: (watcher: Watcher) => Promise<Reply>): Promise<Reply> {
  const { attempt, agent } = job;
  const emit = (event: EventBody) => session.journal.emit({ ...event, ...originOf(attempt) });
  const halt = AbortSignal.any([job.signal, session.control.pausing]);
  const line = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  let updates = 0;
  const letGo = () => {
    if (attempt.remote?.task) line.abort();
    else if (job.signal.aborted) timer ??= setTimeout(() => line.abort(), RECEIPT_MS);
  };
  for (const signal of [halt, job.signal]) signal.addEventListener('abort', letGo, { signal: line.signal });
  try {
    halt.throwIfAborted();
    emit({ kind: 'acting', action: 'Working remotely' });
    return await talk({
      signal: line.signal,
      linked(link) {
        emit({ kind: 'remoteLinked', ...link });
        if (halt.aborted) letGo();
      },
      progress(words) {
        if (updates++ < KEPT_UPDATES) emit({ kind: 'noticed', severity: 'info', text: clip(words, 2000) });
        emit({ kind: 'acting', action: headline(words) });
      },
      streamed: (more) => emit({ kind: 'streamed', part: 'text', text: more }),
    });
  } catch (error) {
    halt.throwIfAborted();
    const cause = causeOf(agent, error);
    const task = attempt.remote?.task;
    const outage = error instanceof OutOfReach && outOfReach(job, cause);
    if (outage) throw outage;
    if (task) throw final(`Its task ${task} cannot be followed. ${cause}`);
    if (error instanceof Refused) throw final(cause);
    throw neverArrived(error) ? new Error(`It did not take the message. ${cause}`) : final(`${cause}\n${UNKNOWN}`);
  } finally {
    clearTimeout(timer);
    line.abort();
  }
}
