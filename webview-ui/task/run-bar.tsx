import { formatDollars, formatSpend, plural } from '../../src/protocol/format';
import { pendingChanges } from '../../src/protocol/review';
import { needsUser } from '../../src/protocol/select';
import type { RunState } from '../../src/protocol/state';
import { Badge, Button, Icon, Notice } from '../shared/controls';
import { Elapsed, StatusIcon, statusLabel } from '../shared/status';
import { runCommand } from './channel';

export function RunBar({ run }: { run: RunState }) {
  const running = run.status === 'running';
  const status = needsUser(run) ? 'needsYou' : run.status;
  return (
    <div className="run-bar row wrap small">
      <span className="row" aria-hidden>
        <StatusIcon status={status} />
      </span>
      <strong role="status">{statusLabel(status)}</strong>
      {run.settings.demo && <Badge title="The replies come from a script, not a model.">scripted demo</Badge>}
      <span className="run-figures muted figure" title={`The budget is ${formatDollars(run.settings.budget)}.`}>
        {running && (
          <>
            <Elapsed from={run.resumedAt} /> ·{' '}
          </>
        )}
        {formatSpend(run.usage)}
      </span>
    </div>
  );
}

/** What the run leaves for the user to do: resume it, or review its changes. */
export function NextStep({ run }: { run: RunState }) {
  const files = pendingChanges(run.review).length;
  return (
    <>
      {run.pause && (
        <Notice severity={run.pause.reason === 'user' ? 'info' : 'warning'}>
          <div className="stack">
            {run.pause.cause}
            <div className="row wrap">
              <Button kind="primary" onClick={() => runCommand('baton.resume', { run: run.id })}>
                {run.pause.reason === 'budget' ? 'Raise budget…' : 'Resume'}
              </Button>
              <Button onClick={() => runCommand('baton.stop', { run: run.id })}>Stop</Button>
            </div>
          </div>
        </Notice>
      )}
      {files > 0 && (
        <div className="row small">
          <Icon name="diff-multiple" />
          <span className="grow ellipsis">{plural(files, 'file')} to review</span>
          <Button
            kind={run.status === 'running' || run.pause ? 'secondary' : 'primary'}
            onClick={() => runCommand('baton.openAllChanges')}
          >
            Review
          </Button>
        </div>
      )}
    </>
  );
}
