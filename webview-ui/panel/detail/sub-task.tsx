import { useState } from 'react';
import type { Focus, PanelAction } from '../../../src/protocol/panel-view';
import { hasEnded, hasSucceeded, indexById, plannedSubTasks } from '../../../src/protocol/select';
import { progressOf } from '../../../src/protocol/progress';
import type { Attempt, RunState, SubTask } from '../../../src/protocol/state';
import { Button, IconButton, Notice } from '../../shared/controls';
import { StatusIcon, statusLabel } from '../../shared/status';
import { Transcript } from '../../shared/transcript/transcript';
import { activityLine } from '../describe';
import { act, send } from '../host';
import { Brief } from './brief';
import { Checks, Evidence, Verdicts } from './evidence';
import { AttemptFacts, DetailHead, Divider, UnreadMessages } from './parts';
import { ReportView } from './report';
import { SubTaskForm } from './sub-task-form';

interface Props {
  run: RunState;
  subTask: SubTask;
  focus: Focus;
  /** Sub-tasks that own some of the same files. */
  rivals?: string[];
  show(this: void, focus: Focus): void;
}

export function SubTaskDetail({ run, subTask, focus, rivals, show }: Props) {
  const [editing, setEditing] = useState(false);
  // The form stays though the sub-task starts meanwhile, so that what was typed is not lost.
  if (editing) return <SubTaskForm run={run} plan={subTask.plan} subTask={subTask} onDone={() => setEditing(false)} />;

  const { id } = subTask;
  const attempts = [...run.attempts.values()].filter((attempt) => attempt.subTask === id);
  const latest = attempts.findLast(({ role }) => role === 'worker');
  const chosen = attempts.find((attempt) => attempt.id === focus.attempt) ?? latest;
  const lastJudge = attempts.findLast(({ role, agent }) => role === 'judge' && agent === chosen?.agent);
  const history = historyOf(attempts, chosen);
  function nameOf(attempt: Attempt): string {
    if (attempt.role === 'worker') return `Attempt ${subTask.attempts.indexOf(attempt.id) + 1}`;
    return attempt.role === 'judge' ? `Evaluation by ${attempt.agent}` : 'Memory update';
  }
  const brief = <Brief run={run} subTask={subTask} rivals={rivals} show={show} />;

  return (
    <>
      <DetailHead
        status={progressOf(run, [subTask])}
        title={id}
        actions={<Actions subTask={subTask} onEdit={() => setEditing(true)} />}
      >
        <span>{chosen && subTask.status !== 'waiting' ? chosen.agent : subTask.specialist}</span>
        <AttemptFacts run={run} attempts={history} />
        {attempts.length > 1 && (
          <select
            aria-label="Attempt"
            value={chosen?.id}
            onChange={({ target }) =>
              show({ subTask: id, attempt: target.value === latest?.id ? undefined : target.value })
            }
          >
            {attempts.map((attempt) => (
              <option key={attempt.id} value={attempt.id}>
                {nameOf(attempt)}
                {!hasAnswered(attempt) && `: ${statusLabel(attempt.status).toLowerCase()}`}
              </option>
            ))}
          </select>
        )}
      </DetailHead>
      {history[0] ? (
        <Transcript
          key={history[0].id}
          run={run}
          attempts={history.map((attempt) => attempt.id)}
          label={`Transcript of ${id}`}
          reveal={(focus.call ?? focus.at) === undefined ? undefined : focus}
          header={brief}
          before={(attempt) => attempts.length > 1 && <Divider>{nameOf(attempt)}</Divider>}
          after={(attempt) =>
            attempt.endedAt !== undefined && !hasAnswered(attempt) && <Outcome run={run} attempt={attempt} />
          }
          footer={
            chosen === latest ? (
              <Standing run={run} subTask={subTask} latest={latest} />
            ) : (
              chosen === lastJudge && (
                <Verdicts
                  run={run}
                  verdicts={subTask.verdicts.filter(({ evaluator }) => evaluator === chosen?.agent)}
                />
              )
            )
          }
        />
      ) : (
        <div className="scroll stack detail-body" role="region" aria-label={`Brief of ${id}`} tabIndex={0}>
          {brief}
          <Standing run={run} subTask={subTask} />
        </div>
      )}
    </>
  );
}

/** A judge or scribe that did its job. Calling that "complete" would read as a pass, whatever the verdict. */
const hasAnswered = ({ role, status }: Attempt): boolean => role !== 'worker' && status === 'complete';

/** An attempt, after those of the same sub-task whose history it took up. */
function historyOf(attempts: Attempt[], last: Attempt | undefined): Attempt[] {
  if (!last) return [];
  return [
    ...historyOf(
      attempts,
      attempts.find(({ id }) => id === last.continues),
    ),
    last,
  ];
}

function Actions({ subTask, onEdit }: { subTask: SubTask; onEdit(this: void): void }) {
  const { id, status, attempts } = subTask;
  const on = (action: PanelAction) => () => act(action, { subTask: id });
  const button = (action: PanelAction, icon: string, label: string) => (
    <Button kind="quiet" icon={icon} onClick={on(action)}>
      {label}
    </Button>
  );
  const ended = hasEnded(subTask);
  const succeeded = hasSucceeded(subTask);
  return (
    <>
      {status === 'waiting' && (
        <Button kind="quiet" icon="edit" onClick={onEdit}>
          Edit
        </Button>
      )}
      {(attempts.length > 0 || !ended) && button('message', 'comment', 'Message')}
      {status === 'running' && button('stop', 'debug-stop', 'Stop')}
      {ended && button('retry', 'debug-restart', 'Retry')}
      {ended && <IconButton icon="arrow-swap" label="Reassign to another specialist" onClick={on('reassign')} />}
      {succeeded && <IconButton icon="law" label="Evaluate" onClick={on('evaluate')} />}
      {!succeeded && status !== 'skipped' && status !== 'running' && (
        <IconButton icon="debug-step-over" label="Skip, and let its dependents run" onClick={on('skip')} />
      )}
      {status === 'waiting' && !attempts.length && (
        <IconButton
          icon="trash"
          label="Remove from the plan"
          onClick={() => send({ type: 'removeSubTask', subTask: id })}
        />
      )}
    </>
  );
}

/** What an attempt says it did, beside what the engine saw it do. */
function Outcome({ run, attempt }: { run: RunState; attempt: Attempt }) {
  const { status, cause, report } = attempt;
  return (
    <div className="outcome">
      <ReportView status={status} cause={cause} report={report} />
      {attempt.role === 'worker' && <Evidence run={run} attempt={attempt} />}
    </div>
  );
}

/** Where the sub-task stands now, as far as its latest attempt does not say. */
function Standing({ run, subTask, latest }: { run: RunState; subTask: SubTask; latest?: Attempt }) {
  const { status, cause, report, reopened } = subTask;
  const ended = hasEnded(subTask);
  const news =
    ended && (status !== latest?.status || (cause ?? latest.cause) !== latest.cause || (report && !latest.report));
  return (
    <div className="stack detail-foot">
      {news && (
        <div className="outcome">
          <ReportView status={status} cause={cause} report={latest?.report ? undefined : report} />
        </div>
      )}
      <Verdicts run={run} verdicts={subTask.verdicts} />
      {ended && Boolean(latest?.evidence?.files.length) && <Checks run={run} />}
      {status === 'waiting' && reopened && (
        <Notice severity="info">Its next attempt will be told: {reopened.reason}</Notice>
      )}
      <UnreadMessages run={run} subTask={subTask.id} />
      {!ended && (
        <div className="row muted small">
          <StatusIcon status={progressOf(run, [subTask])} />
          <span className="ellipsis">{activityLine(run, subTask, indexById(plannedSubTasks(run)))}</span>
        </div>
      )}
    </div>
  );
}
