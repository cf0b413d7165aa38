/** What stands between the run and its next step. */
import { useState } from 'react';
import { plural } from '../../src/protocol/format';
import type { RunState } from '../../src/protocol/state';
import { Button, Link, Notice } from '../shared/controls';
import { act, request, useSubmit } from './host';

export function Banners({ run }: { run: RunState }) {
  const held = [...run.plans.values()].filter(({ state }) => state === 'held');
  const open = run.status === 'running' || run.status === 'paused';
  return (
    <div className="banners" aria-live="polite">
      {run.pause && <Notice severity="warning">{run.pause.cause}</Notice>}
      {open && held.map(({ id }) => <HeldPlan key={id} plan={id} />)}
      {run.requests.size > 0 && (
        <Notice severity="warning">
          {plural(run.requests.size, 'request')} {run.requests.size === 1 ? 'needs' : 'need'} you.{' '}
          <Link onClick={() => act('showRequests')}>Answer in the Task view</Link>
        </Notice>
      )}
    </div>
  );
}

function HeldPlan({ plan }: { plan: string }) {
  /** Set while the user is rejecting the plan. */
  const [reason, setReason] = useState<string>();
  const { busy, error, submit } = useSubmit();
  return (
    <>
      <Notice severity="info">
        {reason === undefined ? (
          <div className="row wrap">
            <span className="banner-text">
              This plan waits for your approval. Select a sub-task to read or edit it.
            </span>
            <Button kind="primary" disabled={busy} onClick={() => submit(() => request({ type: 'approvePlan', plan }))}>
              Approve plan
            </Button>
            <Button onClick={() => setReason('')}>Reject…</Button>
          </div>
        ) : (
          <form
            className="row wrap"
            onKeyDown={({ key }) => key === 'Escape' && setReason(undefined)}
            onSubmit={(event) => {
              event.preventDefault();
              submit(() => request({ type: 'rejectPlan', plan, reason: reason.trim() }));
            }}
          >
            <input
              className="banner-text"
              autoFocus
              aria-label="What should change in the plan"
              placeholder="Tell the coordinator what should change"
              value={reason}
              onChange={({ target }) => setReason(target.value)}
            />
            <Button kind="primary" type="submit" disabled={busy}>
              Reject plan
            </Button>
            <Button onClick={() => setReason(undefined)}>Cancel</Button>
          </form>
        )}
      </Notice>
      {error && <Notice severity="error">{error}</Notice>}
    </>
  );
}
