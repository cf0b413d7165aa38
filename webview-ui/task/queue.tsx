import { useEffect, useRef, useState } from 'react';
import type { QueueItem } from '../../src/protocol/task-view';
import { Icon, IconButton, Link } from '../shared/controls';
import { runCommand, useLatest, useMessage } from './channel';
import { ItemBody, titleOf } from './queue-item';

/** Everything that waits for the user, one card at a time. A new arrival never replaces the card being read. */
export function Queue({ current }: { current?: string }) {
  const items = useLatest('queue')?.items ?? [];
  const [shownKey, show] = useState<string>();
  const item: QueueItem | undefined = items.find(({ key }) => key === shownKey) ?? items[0];
  if (item?.key !== shownKey) show(item?.key);
  const position = item ? items.indexOf(item) : 0;
  const step = (by: number) => show(items.at((position + by) % items.length)?.key);

  const card = useRef<HTMLElement>(null);
  const [focusRequests, setFocusRequests] = useState(0);
  useMessage('focus', ({ on }) => on === 'queue' && setFocusRequests((count) => count + 1));
  useEffect(() => {
    if (focusRequests) card.current?.focus();
  }, [focusRequests]);

  /** The pressed button is about to go, so the keyboard moves to the next card or, with none, to the composer. */
  const keepPlace = () =>
    (items.length > 1 ? card.current : document.querySelector<HTMLElement>('.composer textarea'))?.focus();

  return (
    <>
      <div className="screen-reader-only" role="alert">
        {item && titleOf(item)}
      </div>
      {item && (
        <section ref={card} className="request" aria-label="Needs you" tabIndex={-1}>
          <div className="row">
            <Icon name={item.kind === 'request' && item.request.ask.kind === 'question' ? 'question' : 'shield'} />
            <strong className="grow request-title">{titleOf(item)}</strong>
            {items.length > 1 && (
              <span className="pager row small">
                <IconButton icon="chevron-left" label="Previous request" onClick={() => step(-1)} />
                <span className="figure">
                  {position + 1}/{items.length}
                </span>
                <IconButton icon="chevron-right" label="Next request" onClick={() => step(1)} />
              </span>
            )}
          </div>
          {item.run !== current && (
            <Link className="small" onClick={() => runCommand('baton.openRun', { run: item.run })}>
              In another run: {item.task}
            </Link>
          )}
          <ItemBody key={item.key} item={item} onDone={keepPlace} />
        </section>
      )}
    </>
  );
}
