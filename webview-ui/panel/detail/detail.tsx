import type { Focus } from '../../../src/protocol/panel-view';
import { plannedSubTasks } from '../../../src/protocol/select';
import type { RunState } from '../../../src/protocol/state';
import type { Overlaps } from '../overlaps';
import './detail.css';
import { GroupDetail } from './group';
import { LeadDetail } from './lead';
import { SubTaskDetail } from './sub-task';

interface Props {
  run: RunState;
  selected?: string;
  focus: Focus;
  overlaps: Overlaps;
  show(this: void, focus: Focus): void;
}

/** The selected sub-task or group. With none, the lead's conversation. */
export function Detail({ run, selected, focus, overlaps, show }: Props) {
  const items = plannedSubTasks(run).filter(({ id, group }) => group === selected && id !== selected);
  if (selected !== undefined && items.length) return <GroupDetail run={run} id={selected} items={items} show={show} />;
  const subTask = run.subTasks.get(selected ?? '');
  if (!subTask) return <LeadDetail run={run} focus={focus} />;
  return (
    <SubTaskDetail
      key={selected}
      run={run}
      subTask={subTask}
      focus={focus}
      rivals={overlaps.get(subTask.id)}
      show={show}
    />
  );
}
