import { Interruption } from '../agent/interruption';
import { messageOf } from '../protocol/format';
import type { Session } from './session';

/** Runs work that holds up no sub-task. A failure becomes a notice that starts with `what`. */
export function startChore({ chores, journal }: Session, what: string, work: Promise<unknown>): void {
  const chore: Promise<void> = work
    .then(
      () => {},
      (error: unknown) => {
        if (!(error instanceof Interruption))
          journal.emit({ kind: 'noticed', severity: 'warning', text: `${what} failed: ${messageOf(error)}` });
      },
    )
    .finally(() => chores.delete(chore));
  chores.add(chore);
}

export async function finishChores({ chores, control }: Session, signal?: AbortSignal): Promise<void> {
  while (chores.size) await control.wait(Promise.all(chores), signal);
}
