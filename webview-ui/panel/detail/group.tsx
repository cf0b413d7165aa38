import { Virtuoso } from 'react-virtuoso';
import type { Focus } from '../../../src/protocol/panel-view';
import { attemptsOf, indexById, plannedSubTasks } from '../../../src/protocol/select';
import { groupProgress, progressOf } from '../../../src/protocol/progress';
import type { RunState, SubTask } from '../../../src/protocol/state';
import { totalUsage } from '../../../src/protocol/usage';
import { Icon } from '../../shared/controls';
import { Spend, StatusIcon } from '../../shared/status';
import { activityLine, concernsOf } from '../describe';
import { DetailHead } from './parts';

interface Props {
  run: RunState;
  id: string;
  items: SubTask[];
  show(this: void, focus: Focus): void;
}

/** The items of a `for_each`, a line each. */
export function GroupDetail({ run, id, items, show }: Props) {
  const index = indexById(plannedSubTasks(run));
  return (
    <>
      <DetailHead status={progressOf(run, items)} title={id}>
        <span>{items[0]?.specialist}</span>
        <span>{groupProgress(items)}</span>
        <Spend usage={totalUsage(items.flatMap((item) => attemptsOf(run, item)))} />
      </DetailHead>
      <Virtuoso
        role="region"
        aria-label={`Items of ${id}`}
        data={items}
        itemContent={(_position, item) => {
          const concerns = concernsOf(run, item).join(' ');
          return (
            <button type="button" className="list-row row" onClick={() => show({ subTask: item.id })}>
              <StatusIcon status={progressOf(run, [item])} />
              <span className="ellipsis">{item.item ?? item.id}</span>
              <span className="ellipsis grow muted small">{activityLine(run, item, index)}</span>
              {concerns && <Icon name="report" tone="warning" label={concerns} />}
            </button>
          );
        }}
      />
    </>
  );
}
