import { textOf } from '../../src/protocol/conversation';
import type { Attempt, Ending, RunState } from '../../src/protocol/state';
import { Button, Notice } from '../shared/controls';
import { Digest } from '../shared/digest';
import { Markdown } from '../shared/markdown';
import { statusLabel } from '../shared/status';
import { runCommand } from './channel';

/** The answer, unless the transcript already ends with it. */
function unsaid(run: RunState, { answer }: Ending, lead?: Attempt): string {
  const reply = run.transcripts.get(lead?.id ?? '')?.entries.findLast((entry) => entry.kind === 'reply');
  return reply && textOf(reply.blocks).includes(answer.trim()) ? '' : answer;
}

export const needsTelling = (run: RunState, ending: Ending, lead?: Attempt): boolean =>
  ending.status !== 'complete' || ending.gaps.length > 0 || unsaid(run, ending, lead) !== '';

const SEVERITIES = {
  complete: 'info',
  stopped: 'info',
  partial: 'warning',
  blocked: 'error',
  failed: 'error',
} as const;

/** The engine's own account of how a turn ended, whatever the answer claims. */
export function EndingView({ run, ending, lead }: { run: RunState; ending: Ending; lead?: Attempt }) {
  const { status, cause, gaps } = ending;
  const answer = unsaid(run, ending, lead);
  const cutShort = status === 'stopped' || (status === 'failed' && !lead?.report);
  return (
    <>
      {answer && answer !== cause && <Markdown text={answer} />}
      {(status !== 'complete' || gaps.length > 0) && (
        <Notice severity={SEVERITIES[status]}>
          <strong>{status === 'complete' ? 'Complete, with gaps' : statusLabel(status)}.</strong> {cause}
          {gaps.length > 0 && <Digest label="Gaps and blockers" items={gaps} />}
          {cutShort && ending === run.endings.at(-1) && run.status === status && (
            <div className="ending-actions">
              <Button onClick={() => runCommand('baton.resume', { run: run.id })}>
                {status === 'stopped' ? 'Resume' : 'Try again'}
              </Button>
            </div>
          )}
        </Notice>
      )}
    </>
  );
}
