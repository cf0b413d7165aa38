import type { RunState } from '../../../src/protocol/state';
import { useNow } from '../../shared/status';

/** Changes when the journal is worth reading again: each second while the run works, and at any event after that. */
export function useRevision(run: RunState): number {
  const running = run.status === 'running';
  const now = useNow(running);
  return running ? now : run.updatedAt;
}
