/** Drives a run from wherever its journal stands until it ends or pauses. Starting and resuming are the same thing. */
import { Interruption } from '../agent/interruption';
import { messageOf, plural } from '../protocol/format';
import { hasEnded, leadAttempts, plannedSubTasks } from '../protocol/select';
import { finishChores } from './chores';
import { debrief, isWanted, runChecks } from './debrief';
import type { Dispatcher } from './dispatcher';
import { endingOf } from './ending';
import { messagesFor, undelivered } from './family';
import { leadTurn, rememberTurn } from './lead';
import type { Session } from './session';
import { closeOut, queueForLead } from './steering';
import { withdrawDropped } from './withdrawal';

/** Resolves when there is nothing left to do. */
async function keepGoing(session: Session): Promise<void> {
  const { journal, state, control } = session;
  const leadIsDue = () => messagesFor(state, undefined).length > 0 || leadAttempts(state).at(-1)?.status === 'running';
  const isIdle = () => plannedSubTasks(state).every(hasEnded);
  // A saved plan has no lead to tell, until the user speaks.
  const hasLead = () => leadAttempts(state).length > 0;
  const hasNews = () => hasLead() && undelivered(state, undefined).length > 0;

  do {
    if (leadIsDue()) await leadTurn(session);
    await control.until(() => isIdle() || leadIsDue() || (hasLead() && isWanted(state, undefined)));
    if (hasNews()) {
      const { text, markDelivered } = await debrief(session, undefined, [], control.stopped);
      queueForLead(journal, { text: `These sub-tasks have ended.\n\n${text}` }, 'engine');
      markDelivered();
    } else if (!leadIsDue()) {
      await finishChores(session);
      await runChecks(session, control.stopped);
    }
  } while (leadIsDue() || !isIdle() || hasNews());
}

/** `onClosing` is called when the run takes no more work, so whatever comes later starts it again. */
export async function drive(session: Session, dispatcher: Dispatcher, onClosing: () => void): Promise<void> {
  const { journal, state, control, definitions, chores, shell } = session;
  const { minutes } = definitions.limits;
  const overtime = `It has run for ${plural(minutes, 'minute')}, which is the limit (limits.minutes). Resume to give it as long again.`;
  const timer = setTimeout(() => control.pause('time', overtime), Math.min(minutes * 60_000, 2 ** 31 - 1));
  let finished = false;
  try {
    // A saved plan that a crash caught half added has no planner to finish it.
    for (const { id: plan, state: stage, attempt } of state.plans.values())
      if (stage === 'streaming' && !attempt)
        journal.emit({ kind: 'planVoided', plan, cause: 'The run was interrupted as it began. Run the plan again.' });
    dispatcher.start();
    rememberTurn(session);
    await keepGoing(session);
    finished = true;
  } catch (error) {
    if (!(error instanceof Interruption)) control.stop('failed', messageOf(error));
  }
  onClosing();
  clearTimeout(timer);
  await dispatcher.drain();
  await Promise.all(chores);

  const halt = finished ? undefined : control.halt;
  if (halt?.kind === 'pause') journal.emit({ kind: 'runPaused', reason: halt.reason, cause: halt.cause });
  else {
    closeOut(journal, halt?.cause ?? 'The run ended.');
    await withdrawDropped(session.staging);
    journal.emit({ kind: 'runEnded', ...endingOf(state), ...(halt && { status: halt.kind, cause: halt.cause }) });
  }
  await Promise.all([shell.dispose(), session.mcp.close()]);
}
