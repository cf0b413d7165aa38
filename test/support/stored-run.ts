import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { JOURNAL_FORMAT, type EventBody, type Origin } from '../../src/protocol/events';
import { openJournal } from '../../src/run/journal';

const scratch = mkdtempSync(join(tmpdir(), 'baton-runs-'));
process.once('exit', () => rmSync(scratch, { recursive: true, force: true }));

export const SETTINGS = { budget: 5, concurrency: 4 };

/** A run whose journal holds just the given events, after the one that starts it. */
export async function storedRun(task: string, events: (EventBody & Origin)[]) {
  const folder = mkdtempSync(join(scratch, 'run-'));
  const journal = openJournal(folder, 'run-1');
  await journal.hold(() => {
    journal.emit({ kind: 'runStarted', format: JOURNAL_FORMAT, task, roots: [], settings: SETTINGS });
    for (const event of events) journal.emit(event);
  });
  return journal;
}
