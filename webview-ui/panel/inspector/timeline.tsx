import { Virtuoso } from 'react-virtuoso';
import { formatDuration, plural } from '../../../src/protocol/format';
import type { Focus } from '../../../src/protocol/panel-view';
import { progressOf } from '../../../src/protocol/progress';
import type { RunState } from '../../../src/protocol/state';
import { workingTime, type Lane, type Span, type Timeline } from '../../../src/protocol/timeline';
import { classes, Icon, Placeholder } from '../../shared/controls';
import { StatusIcon } from '../../shared/status';
import { request, useAnswer } from '../host';
import './inspector.css';
import { useRevision } from './revision';

const TICK_SECONDS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600];
const MOST_TICKS = 5;
const NAMED_ON_PATH = 8;
const VERBS = { lead: 'Led', worker: 'Worked', judge: 'Evaluated', scribe: 'Wrote its memory' };

interface Props {
  run: RunState;
  selected?: string;
  show(this: void, focus: Focus): void;
}

export function TimelineView({ run, selected, show }: Props) {
  const { value: timeline, error } = useAnswer(() => request({ type: 'timeline' }), useRevision(run));
  if (error)
    return (
      <Placeholder icon="error" title="The timeline could not be read">
        <p>{error}</p>
      </Placeholder>
    );
  if (!timeline) return <Placeholder icon="loading" title="Loading the timeline" />;
  return <Chart run={run} timeline={timeline} selected={selected} show={show} />;
}

function Chart({ run, timeline, selected, show }: Props & { timeline: Timeline }) {
  const { criticalPath, lanes, breaks } = timeline;
  const total = Math.max(1, workingTime(timeline, timeline.to));
  const step = 1000 * (TICK_SECONDS.find((seconds) => total / seconds / 1000 <= MOST_TICKS) ?? total / 1000);
  const ticks = Array.from({ length: Math.ceil((0.92 * total) / step) }, (_, index) => index * step);
  const percent = (time: number) => `${(100 * time) / total}%`;
  const position = (at: number) => percent(workingTime(timeline, at));
  const critical = new Set(criticalPath);

  function drawLane(_index: number, lane: Lane) {
    const subTask = run.subTasks.get(lane.subTask ?? '');
    const name = lane.subTask ?? lane.agent;
    const onPath = lane.subTask !== undefined && critical.has(lane.subTask);
    const story = lane.spans.map((span) => describeSpan(timeline, span));
    return (
      <button
        type="button"
        className={classes('lane', onPath && 'critical')}
        aria-pressed={lane.subTask === selected}

        onClick={({ target }) =>
          show({ subTask: lane.subTask, attempt: target instanceof HTMLElement ? target.dataset.attempt : undefined })
        }
      >
        <span className="screen-reader-only">
          {[name, onPath && 'on the critical path', ...story].filter(Boolean).join('; ')}
        </span>
        <span className="row lane-name" aria-hidden title={`${name} (${lane.agent})`}>
          <StatusIcon status={subTask ? progressOf(run, [subTask]) : run.status} />
          <span className="ellipsis">{name}</span>
          {onPath && <Icon name="flame" />}
        </span>
        <span className="track" aria-hidden style={{ backgroundSize: `${percent(step)} 100%` }}>
          {lane.spans.map((span, index) => (
            <span
              key={index}
              className={span.kind === 'attempt' ? `bar is-${span.status} by-${span.role}` : `bar ${span.kind}`}
              style={{ left: position(span.from), width: percent(lengthOf(timeline, span)) }}
              title={story[index]}
              data-attempt={span.kind === 'attempt' ? span.attempt : undefined}
            />
          ))}
          {retriesOf(lane).map((at, index) => (
            <span key={index} className="retry" style={{ left: position(at) }} title="A request was retried" />
          ))}
          {breaks.map(({ from, to, cause }) => (
            <span
              key={from}
              className="break"
              style={{ left: position(from) }}
              title={`${cause} (${formatDuration(to - from)}, left out)`}
            />
          ))}
        </span>
      </button>
    );
  }

  return (
    <>
      <Summary timeline={timeline} total={total} />
      <div className="lane axis" aria-hidden>
        <span />
        <span className="track">
          {ticks.map((time) => (
            <span key={time} className="figure" style={{ left: percent(time) }}>
              {time ? formatDuration(time).replace(/\.0(?=s)| 0[sm]$/, '') : '0'}
            </span>
          ))}
        </span>
      </div>
      <Virtuoso
        className="lanes"
        role="region"
        aria-label="Timeline"
        data={lanes}
        fixedItemHeight={24}
        itemContent={drawLane}
      />
      <div className="legend row wrap muted small" aria-hidden>
        <span className="row">
          <Icon name="flame" />
          Critical path
        </span>
        <span className="row">
          <span className="bar queued" />
          Queued
        </span>
        <span className="row">
          <span className="bar user" />
          Waiting for you
        </span>
        <span className="row">
          <span className="bar is-failed" />
          Failed
        </span>
        <span className="row">
          <span className="retry" />
          Request retried
        </span>
        {breaks.length > 0 && (
          <span className="row">
            <span className="break" />
            Break, left out
          </span>
        )}
      </div>
    </>
  );
}

const lengthOf = (timeline: Timeline, { from, to }: Span) => workingTime(timeline, to) - workingTime(timeline, from);
const retriesOf = ({ spans }: Lane) => spans.flatMap((span) => (span.kind === 'attempt' ? span.retries : []));

function describeSpan(timeline: Timeline, span: Span): string {
  const length = formatDuration(lengthOf(timeline, span));
  if (span.kind !== 'attempt') return `${span.kind === 'queued' ? 'Queued' : 'Waited'} ${length}: ${span.cause}`;
  const retried = span.retries.length ? `, ${plural(span.retries.length, 'request')} retried` : '';
  return `${VERBS[span.role]} ${length}: ${span.status}${retried}`;
}

function Summary({ timeline, total }: { timeline: Timeline; total: number }) {
  const { lanes, criticalPath } = timeline;
  const spans = lanes.flatMap((lane) => lane.spans);
  const sum = (some: Span[]) => formatDuration(some.reduce((time, span) => time + lengthOf(timeline, span), 0));
  const isWork = (span: Span) => span.kind === 'attempt' && span.role === 'worker';
  const further = lanes.reduce((count, lane) => count + Math.max(0, lane.spans.filter(isWork).length - 1), 0);
  const unnamed = criticalPath.length - NAMED_ON_PATH;
  return (
    <div className="timeline-summary small">
      <div className="facts">
        <span>{formatDuration(total)} in all</span>
        <span>{sum(spans.filter(isWork))} of subagent work</span>
        <span>{sum(spans.filter(({ kind }) => kind === 'queued'))} queued</span>
        <span>{plural(further, 'further attempt')}</span>
        <span>{plural(lanes.flatMap(retriesOf).length, 'request')} retried</span>
      </div>
      {criticalPath.length > 0 && (
        <div>
          Critical path: {criticalPath.slice(0, NAMED_ON_PATH).join(' → ')}
          {unnamed > 0 && ` → ${unnamed} more`}
        </div>
      )}
    </div>
  );
}
