import { JOURNAL_FORMAT, type EventBody, type Origin } from '../../src/protocol/events';
import { openJournal } from '../../src/run/journal';
import { scratchFolder } from './files';

export const SETTINGS = { budget: 5, concurrency: 4 };

/** A run whose journal holds just the given events, after the one that starts it. */
export async function storedRun(task: string, events: (EventBody & Origin)[]) {
  const journal = openJournal(scratchFolder('run'), 'run-1');
  await journal.hold(() => {
    journal.emit({ kind: 'runStarted', format: JOURNAL_FORMAT, task, roots: [], settings: SETTINGS });
    for (const event of events) journal.emit(event);
  });
  return journal;
}
