import { headline } from '../../src/protocol/format';
import { progressOf, teamLine } from '../../src/protocol/progress';
import { activityOf, hasEnded, indexById } from '../../src/protocol/select';
import type { Plan, RunState, SubTask } from '../../src/protocol/state';
import { Icon, IconButton, Link, Notice } from '../shared/controls';
import { StatusIcon } from '../shared/status';
import { runCommand } from './channel';

const MAX_ROWS = 12;

/** A plan at a glance, live. The run panel has the graph and the transcripts. */
export function PlanSummary({ run, plan }: { run: RunState; plan: Plan }) {
  if (plan.state === 'void') {
    return (
      <Notice severity="warning">
        <strong>Plan set aside.</strong> {plan.cause}
      </Notice>
    );
  }
  const index = indexById(run.subTasks.values());
  const subTasks = [...run.subTasks.values()].filter((subTask) => subTask.plan === plan.id && !subTask.parent);
  const names = [...new Set(subTasks.map(({ id, group }) => group ?? id))];
  const ended = subTasks.filter(hasEnded).length;
  const progress = {
    streaming: 'being written',
    held: 'waits for approval',
    accepted: `${ended} of ${subTasks.length} ended`,
  }[plan.state];
  const showGraph = () => runCommand('baton.showRun', { run: run.id });
  return (
    <section className="card plan" aria-label="Plan">
      <div className="plan-head row">
        <Icon name="type-hierarchy-sub" />
        <strong>Plan</strong>
        <span className="grow ellipsis muted small">{progress}</span>
        <Link className="small figure" onClick={showGraph}>
          Show graph
        </Link>
      </div>
      <ul>
        {names.slice(0, MAX_ROWS).map((name) => (
          <PlanRow key={name} run={run} name={name} index={index} />
        ))}
      </ul>
      {names.length > MAX_ROWS && (
        <Link className="card-note small" onClick={showGraph}>
          {names.length - MAX_ROWS} more
        </Link>
      )}
      {plan.team !== undefined && <div className="card-part card-note muted small">{teamLine(run)}</div>}
    </section>
  );
}

function PlanRow({ run, name, index }: { run: RunState; name: string; index: Map<string, SubTask[]> }) {
  const items = index.get(name) ?? [];
  const [first] = items;
  if (!first) return null;
  const single = first.group === undefined;
  const status = progressOf(run, items);
  const target = single ? { run: run.id, subTask: name } : { run: run.id, group: name };
  const activity = single ? activityOf(run, first, index) : `${items.filter(hasEnded).length} of ${items.length} ended`;
  return (
    <li className="row">
      <button
        type="button"
        className="row grow"
        title={`${first.specialist}: ${headline(first.description, 200)}\n${activity}`}
        onClick={() => runCommand('baton.showRun', { run: run.id, subTask: first.id })}
      >
        <StatusIcon status={status} />
        <span className="plan-name ellipsis">{single ? name : `${name} ×${items.length}`}</span>
        <span className="grow ellipsis muted small">{activity === 'complete' ? first.specialist : activity}</span>
      </button>
      {(status === 'failed' || status === 'blocked' || status === 'stopped') && (
        <IconButton icon="refresh" label={`Retry ${name}`} onClick={() => runCommand('baton.retry', target)} />
      )}
    </li>
  );
}
