import type { RunEvent } from './events';
import type { CommandEvidence } from './evidence';

export interface CheckResult extends CommandEvidence {
  name: string;
  /** `failedBefore` also fails without the proposal, so it does not count against the run. */
  status: 'running' | 'passed' | 'failed' | 'failedBefore' | 'notRun';
  /** The end of the output, or why the check did not run. */
  excerpt: string;
  on: 'proposal' | 'accepted';
}

export type ChecksEvent = { kind: 'checked'; check: CheckResult };

/** The latest result of each check, by name. */
export type ChecksState = Map<string, CheckResult>;

export function applyChecksEvent(checks: ChecksState, event: RunEvent): void {
  if (event.kind === 'checked') checks.set(event.check.name, event.check);
  // Whoever ran them is gone.
  if (event.kind === 'runPaused' || event.kind === 'runResumed') {
    for (const check of checks.values()) {
      if (check.status === 'running')
        checks.set(check.name, { ...check, status: 'notRun', excerpt: 'It was interrupted.' });
    }
  }
}

/** Whether checks have run, but not on the view with this fingerprint. Those that never ran are not started unasked. */
export const isUnchecked = (checks: ChecksState, fingerprint: string): boolean =>
  fingerprint !== '' &&
  [...checks.values()].some(
    ({ view, status }) => status === 'running' || (status !== 'notRun' && view !== fingerprint),
  );
