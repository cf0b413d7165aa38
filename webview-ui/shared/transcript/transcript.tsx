import { useEffect, useMemo, useRef, useState, type ReactNode } from 'react';
import { Virtuoso, type VirtuosoHandle } from 'react-virtuoso';
import type { ToolUseBlock } from '../../../src/protocol/conversation';
import type { Attempt, RunState } from '../../../src/protocol/state';
import { Button, classes, Icon, Placeholder } from '../controls';
import { useTranscripts } from '../store';
import { FoldMemory } from './fold';
import { useFollow } from './follow';
import { RowView } from './row-view';
import { rowsOf, type Row } from './rows';
import './transcript.css';

/** The list keeps its place as rows are added above, if its first index falls by as many. That must stay positive. */
const ROOM_ABOVE = 10_000_000;

/** A moment to scroll to: a tool call or, failing that, the first row of `attempt` from `at` on. */
interface Moment {
  attempt?: string;
  call?: string;
  at?: number;
}

interface Props {
  run: RunState;
  /** Shown one after another. Give the component a `key`, so that it starts afresh for another conversation. */
  attempts: string[];
  label: string;
  /** These scroll with the rows. */
  header?: ReactNode;
  footer?: ReactNode;
  before?(attempt: Attempt): ReactNode;
  after?(attempt: Attempt): ReactNode;
  /** Draws a call in place of its card, unless it returns undefined. */
  renderCall?(block: ToolUseBlock, attempt: string): ReactNode;
  /** Leaves rows out. */
  omit?(row: Row): boolean;
  /** Each new object scrolls once. */
  reveal?: Moment;
}

type ListProps = Props & { whole: boolean };

const EARLIER = (
  <div className="row muted small">
    <Icon name="loading" spin />
    Loading earlier entries
  </div>
);

function allRows({ run, attempts, header, footer, before, after, omit, whole }: ListProps): Row[] {
  const custom = (key: string, node: ReactNode, attempt = '', at = 0): Row[] =>
    node ? [{ kind: 'custom', key, attempt, at, node }] : [];
  const body = attempts.map((id) => {
    const attempt = run.attempts.get(id);
    const transcript = run.transcripts.get(id);
    if (!attempt || !transcript || (transcript.missing && !transcript.entries.length)) return [];
    const rows = rowsOf(id, transcript);
    return custom(`${id}:before`, before?.(attempt), id, attempt.startedAt).concat(
      omit ? rows.filter((row) => !omit(row)) : rows,
      custom(`${id}:after`, after?.(attempt), id, Infinity),
    );
  });
  return custom('header', header).concat(custom('earlier', !whole && EARLIER), ...body, custom('footer', footer));
}

function indexOf(rows: Row[], { attempt, call, at = 0 }: Moment): number {
  const within = (row: Row) => attempt === undefined || row.attempt === attempt;
  const found = rows.findIndex((row) => row.kind === 'call' && row.block.id === call && within(row));
  if (found >= 0 || attempt === undefined) return found;
  const later = rows.findIndex((row) => within(row) && row.at >= at);
  return later >= 0 ? later : rows.findLastIndex(within);
}

/** A conversation as a virtual list, which follows the stream unless the user has scrolled up. */
export function Transcript(props: Props) {
  const { run, attempts, reveal } = props;
  const whole = useTranscripts(run, attempts);
  // The list takes its first position once, so it waits for its rows. Later attempts join it as they load.
  const [started, setStarted] = useState(false);
  if (!started && attempts.every((attempt) => run.transcripts.has(attempt)) && (whole || !reveal)) setStarted(true);
  if (!started) return <Placeholder icon="loading" title="Loading the transcript" />;
  return <List {...props} whole={whole} reveal={whole ? reveal : undefined} />;
}

function List(props: ListProps) {
  const { run, label, reveal, whole } = props;
  const rows = allRows(props);
  const target = useRevealed(rows, reveal);
  const [first] = useState(target);
  const firstItemIndex = ROOM_ABOVE - usePrepended(rows);
  const { scrollerRef, following, follow, keepUp } = useFollow(first < 0);
  const [atEnd, setAtEnd] = useState(true);
  const [atTop, setAtTop] = useState(true);
  const list = useRef<VirtuosoHandle>(null);
  const folds = useMemo(() => ({ open: new Map<string, boolean>(), onToggle: () => follow(false) }), [follow]);

  useEffect(() => {
    if (target < 0) return;
    follow(false);
    list.current?.scrollToIndex({ index: target, align: 'start' });
  }, [reveal, target, follow]);

  function drawRow(index: number, row: Row) {
    const live = run.status === 'running' && run.attempts.get(row.attempt)?.status === 'running';
    const call = row.kind === 'call' ? run.transcripts.get(row.attempt)?.calls.get(row.block.id) : undefined;
    const own = row.kind === 'call' ? props.renderCall?.(row.block, row.attempt) : undefined;
    const revealed = index - firstItemIndex === target && (reveal?.call ?? reveal?.at) !== undefined;
    return (
      <div className={classes('transcript-row', `row-${row.kind}`, revealed && 'revealed')}>
        {own === undefined ? <RowView row={row} call={call} live={live} revealed={revealed} /> : own}
      </div>
    );
  }

  function jumpToEnd() {
    follow(true);
    list.current?.scrollToIndex({ index: 'LAST', align: 'end' });
  }

  return (
    <div className={classes('transcript', !atTop && 'scrolled')} aria-busy={!whole}>
      <FoldMemory value={folds}>
        <Virtuoso
          ref={list}
          role="region"
          aria-label={label}
          data={rows}
          firstItemIndex={firstItemIndex}
          computeItemKey={(_index, row) => row.key}
          itemContent={drawRow}
          defaultItemHeight={40}
          increaseViewportBy={300}
          initialTopMostItemIndex={first < 0 ? { index: 'LAST', align: 'end' } : first}
          scrollerRef={scrollerRef}
          totalListHeightChanged={() => requestAnimationFrame(keepUp)}
          atTopStateChange={setAtTop}
          atBottomStateChange={setAtEnd}
        />
      </FoldMemory>
      {!following && !atEnd && (
        <Button className="jump" icon="arrow-down" onClick={jumpToEnd}>
          Latest
        </Button>
      )}
    </div>
  );
}

/** How many rows earlier pages have put above the first entry that was shown. */
function usePrepended(rows: Row[]): number {
  const [anchor] = useState(() => {
    const index = rows.findIndex(({ kind }) => kind !== 'custom');
    return { index, key: rows[index]?.key };
  });
  const [prepended, setPrepended] = useState(0);
  if (anchor.key === undefined || rows[anchor.index + prepended]?.key === anchor.key) return prepended;
  const now = Math.max(0, rows.findIndex(({ key }) => key === anchor.key) - anchor.index);
  if (now !== prepended) setPrepended(now);
  return now;
}

/** The index of the row that a moment names, or -1. It is settled once found, though rows are added later. */
function useRevealed(rows: Row[], moment: Moment | undefined): number {
  const [found, setFound] = useState<{ moment: Moment; index: number }>();
  if (!moment) return -1;
  if (found?.moment === moment) return found.index;
  const index = indexOf(rows, moment);
  if (index >= 0) setFound({ moment, index });
  return index;
}
