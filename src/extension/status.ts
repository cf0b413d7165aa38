import { formatSpend, plural } from '../protocol/format';
import { pendingChanges } from '../protocol/review';
import { needsUser, teamCounts } from '../protocol/select';
import type { RunState } from '../protocol/state';
import { totalUsage } from '../protocol/usage';

export interface Status {
  icon: string;
  text: string;
  urgent: boolean;
}

/** What the status bar says: all live runs together or, with none, what the current run still wants. */
export function statusOf(runs: RunState[], current: RunState | undefined): Status | undefined {
  const live = runs.filter((state) => state.status === 'running' || needsUser(state));
  if (live.length) {
    const sum = (count: (state: RunState) => number) => live.reduce((total, state) => total + count(state), 0);
    // With no specialist at work, the lead is.
    const running = sum((state) => (state.status === 'running' ? teamCounts(state).active || 1 : 0));
    const waiting = sum(needsUser);
    const spend = formatSpend(totalUsage(live));
    const needs = waiting ? [`${waiting} ${waiting === 1 ? 'needs' : 'need'} you`] : [];
    const text = [...(running ? [`${running} running`] : []), ...needs, spend].join(' · ');
    return { icon: waiting ? 'bell-dot' : 'loading~spin', text, urgent: waiting > 0 };
  }
  if (!current) return undefined;
  const spend = formatSpend(current.usage);
  if (current.status === 'paused')
    return { icon: 'debug-pause', text: `Paused · ${spend}`, urgent: current.pause?.reason !== 'user' };
  const files = pendingChanges(current.review).length;
  return files
    ? { icon: 'diff-multiple', text: `${plural(files, 'file')} to review · ${spend}`, urgent: false }
    : undefined;
}
