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

/** The selected sub-task or group. With none, or one that was removed, the lead's conversation. */
export function Detail({ run, selected, focus, overlaps, show }: Props) {
  if (selected === undefined) return <LeadDetail run={run} focus={focus} />;
  const items = plannedSubTasks(run).filter(({ id, group }) => group === selected && id !== selected);
  if (items.length) return <GroupDetail run={run} id={selected} items={items} show={show} />;
  const subTask = run.subTasks.get(selected);
  if (!subTask) return <LeadDetail run={run} focus={{}} />;
  return (
    <SubTaskDetail
      key={selected}
      run={run}
      subTask={subTask}
      focus={focus}
      rivals={overlaps.get(selected)}
      show={show}
    />
  );
}
