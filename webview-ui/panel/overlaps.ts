import { hasEnded, plannedSubTasks } from '../../src/protocol/select';
import type { RunState } from '../../src/protocol/state';
import { request, useAnswer } from './host';

/** For each unfinished sub-task, the others that own some of the same files. */
export type Overlaps = ReadonlyMap<string, string[]>;

export function useOverlaps(run: RunState): Overlaps {
  const settled = plannedSubTasks(run).filter(({ plan }) => run.plans.get(plan)?.state !== 'streaming');
  const ownership = settled.map(({ id, writes, specialist, dependencies }) => [id, writes, specialist, dependencies]);
  const { value = [] } = useAnswer(() => request({ type: 'overlaps' }), JSON.stringify(ownership));
  function unfinished(id: string): boolean {
    const subTask = run.subTasks.get(id);
    return subTask !== undefined && !hasEnded(subTask);
  }
  return new Map(
    value.flatMap(([id, all]) => {
      const others = unfinished(id) ? all.filter(unfinished) : [];
      return others.length ? [[id, others] as const] : [];
    }),
  );
}
