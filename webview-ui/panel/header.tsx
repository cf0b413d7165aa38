import type { KeyboardEvent } from 'react';
import { formatDollars, headline } from '../../src/protocol/format';
import type { PanelTab } from '../../src/protocol/panel-view';
import { teamLine } from '../../src/protocol/progress';
import { needsUser, plannedSubTasks } from '../../src/protocol/select';
import type { RunState } from '../../src/protocol/state';
import { Badge, Button, IconButton } from '../shared/controls';
import { Elapsed, Spend, StatusIcon, statusLabel } from '../shared/status';
import { act, request, useSubmit } from './host';

export function Header({ run }: { run: RunState }) {
  const { status, settings } = run;
  const progress = status === 'running' && needsUser(run) ? 'needsYou' : status;
  const planned = plannedSubTasks(run).length > 0;

  return (
    <header className="run-header">
      <div className="row">
        <StatusIcon status={progress} />
        <h1 className="ellipsis" title={headline(run.task, 600)}>
          {headline(run.task, 200)}
        </h1>
        {settings.demo && <Badge title="The replies come from a script, not a model.">Scripted demo</Badge>}
        <span className="grow" />
        {planned && <IconButton icon="save" label="Save plan" onClick={() => act('savePlan')} />}
        {status === 'running' && <PauseButton />}
        {status === 'paused' && (
          <Button kind="primary" icon="debug-continue" onClick={() => act('resume')}>
            Resume
          </Button>
        )}
        {(status === 'running' || status === 'paused') && (
          <Button icon="debug-stop" onClick={() => act('stop')}>
            Stop run
          </Button>
        )}
      </div>
      <div className="facts">
        <span role="status">{statusLabel(progress)}</span>
        {planned && <span>{teamLine(run)}</span>}
        <span>
          <Spend usage={run.usage} />
          {!run.usage.unpriced && ` of ${formatDollars(settings.budget)}`}
        </span>
        {status !== 'paused' && <Elapsed {...latestTurn(run)} />}
      </div>
    </header>
  );
}

/** From the user's latest message to its answer. A pause on the way does not set the clock back. */
function latestTurn(run: RunState): { from: number; to?: number } {
  const running = run.status === 'running';
  const previous = run.endings.at(running ? -1 : -2)?.at ?? 0;
  const first = [...run.attempts.values()].find(
    ({ role, startedAt }) => startedAt > previous && (role === 'lead' || role === 'worker'),
  );
  return {
    from: Math.min(run.resumedAt, first?.startedAt ?? Infinity),
    to: running ? undefined : run.endings.at(-1)?.at,
  };
}

/** A pause takes as long as the requests in flight. */
function PauseButton() {
  const { busy, submit } = useSubmit();
  return (
    <Button
      icon="debug-pause"
      title="Let requests in flight finish, and start no more"
      disabled={busy}
      onClick={() => submit(() => request({ type: 'act', action: 'pause' }))}
    >
      {busy ? 'Pausing…' : 'Pause'}
    </Button>
  );
}

const TABS: [PanelTab, string][] = [
  ['graph', 'Graph'],
  ['timeline', 'Timeline'],
  ['journal', 'Journal'],
];

export function Tabs({ tab, onChange }: { tab: PanelTab; onChange(this: void, tab: PanelTab): void }) {
  function onKeyDown({ key }: KeyboardEvent): void {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const next = step && TABS.at((TABS.findIndex(([id]) => id === tab) + step) % TABS.length);
    if (!next) return;
    onChange(next[0]);
    document.getElementById(`tab-${next[0]}`)?.focus();
  }
  return (
    <div className="tabs" role="tablist" aria-label="Views of the run" onKeyDown={onKeyDown}>
      {TABS.map(([id, label]) => (
        <button
          key={id}
          id={`tab-${id}`}
          type="button"
          role="tab"
          aria-selected={id === tab}
          aria-controls="overview"
          tabIndex={id === tab ? 0 : -1}
          onClick={() => onChange(id)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}
