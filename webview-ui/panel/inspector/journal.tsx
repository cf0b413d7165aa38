import { useState } from 'react';
import { Virtuoso } from 'react-virtuoso';
import { plural } from '../../../src/protocol/format';
import type { Focus, JournalLine } from '../../../src/protocol/panel-view';
import type { EventFilter } from '../../../src/protocol/query';
import { indexById } from '../../../src/protocol/select';
import type { RunState } from '../../../src/protocol/state';
import { sendShared } from '../../shared/channel';
import { Badge, Button, IconButton, Notice, Placeholder } from '../../shared/controls';
import { Lines } from '../../shared/transcript/content';
import { Fold, FoldMemory } from '../../shared/transcript/fold';
import { request, useAnswer } from '../host';
import './inspector.css';
import { useRevision } from './revision';

const PAGE = 300;
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

export function Journal({ run, show }: { run: RunState; show(this: void, focus: Focus): void }) {
  const [query, setQuery] = useState<{ filter: EventFilter; limit: number }>({ filter: {}, limit: PAGE });
  const [folds] = useState(() => ({ open: new Map<string, boolean>() }));
  const key = JSON.stringify([query, useRevision(run)]);
  const { value: page, error } = useAnswer(() => request({ type: 'queryJournal', ...query }), key);
  const { filter, limit } = query;
  const clear = () => setQuery({ filter: {}, limit: PAGE });

  const picker = (field: keyof EventFilter, label: string, any: string, values: Iterable<string> = []) => (
    <select
      aria-label={label}
      value={filter[field] ?? ''}
      onChange={({ target }) => setQuery({ filter: { ...filter, [field]: target.value }, limit: PAGE })}
    >
      <option value="">{any}</option>
      {[...values].map((value) => (
        <option key={value}>{value}</option>
      ))}
    </select>
  );

  return (
    <>
      <div className="filters" role="search" aria-label="Journal query">
        {picker('agent', 'Agent', 'Any agent', new Set([...run.attempts.values()].map(({ agent }) => agent)))}
        {picker('subTask', 'Sub-task', 'Any sub-task', indexById(run.subTasks.values()).keys())}
        {picker('kind', 'Kind', 'Any kind', page?.kinds)}
        {picker('status', 'Status', 'Any status', page?.statuses)}
      </div>
      {error && (
        <Placeholder icon="error" title="The journal could not be read">
          <p>{error}</p>
        </Placeholder>
      )}
      {!error && !page && <Placeholder icon="loading" title="Loading the journal" />}
      {page?.matches === 0 && (
        <Placeholder icon="list-filter" title="No event matches">
          <Button onClick={clear}>Clear the query</Button>
        </Placeholder>
      )}
      {page && page.matches > 0 && (
        <FoldMemory value={folds}>
          <Virtuoso
            key={JSON.stringify(filter)}
            role="region"
            aria-label="Journal"
            data={page.lines}
            computeItemKey={(_position, line) => line.index}
            itemContent={(_position, line) => <Line line={line} show={show} />}
            endReached={() => page.matches > limit && setQuery({ filter, limit: 2 * limit })}
          />
          <div className="legend muted small">{plural(page.matches, 'event')}</div>
        </FoldMemory>
      )}
    </>
  );
}

function Line({ line, show }: { line: JournalLine; show(this: void, focus: Focus): void }) {
  const { index, at, kind, agent, subTask, attempt, call, status, text } = line;
  const summary = (
    <>
      <span className="figure muted">{CLOCK.format(at)}</span>
      <span className="ellipsis event-who" title={agent}>
        {subTask ?? agent}
      </span>
      <span className="event-kind">{kind}</span>
      <span className="ellipsis grow muted" title={text}>
        {text}
      </span>
      {status && <Badge tone={status === 'failed' || status === 'blocked' ? 'error' : undefined}>{status}</Badge>}
    </>
  );
  const goTo = (subTask ?? attempt) !== undefined && (
    <IconButton
      icon="arrow-right"
      label="Show in the transcript"
      onClick={() => show({ subTask, attempt, call, at })}
    />
  );
  return (
    <Fold id={String(index)} className="event small" summary={summary} actions={goTo}>
      <StoredEvent index={index} />
    </Fold>
  );
}

function StoredEvent({ index }: { index: number }) {
  const { value, error } = useAnswer(() => request({ type: 'readEvent', index }), index);
  if (error) return <Notice severity="error">{error}</Notice>;
  const text = value ? JSON.stringify(value, null, 2) : '';
  return (
    <>
      <Lines text={text} />
      <IconButton icon="copy" label="Copy as JSON" onClick={() => sendShared({ type: 'copy', text })} />
    </>
  );
}
