/** Works out, once a sub-task's dependencies have ended, the parts of it that rest on their results. */
import { randomUUID } from 'node:crypto';
import { itemOf, splitReference } from '../plan/expand';
import { chooseRoute, fieldOf } from '../plan/route';
import { specOf } from '../protocol/plan';
import type { SubTask } from '../protocol/state';
import { inPlaceOf, messagesFor } from './family';
import type { Session } from './session';

function spread({ journal, state, definitions }: Session, subTask: SubTask, reference: string): void {
  const { id, field } = splitReference(reference);
  const sources = inPlaceOf(state, id);
  const lists = sources.map(({ report }) => fieldOf(report?.result, field));
  const items: unknown[] = lists.flat();
  const end = (status: 'failed' | 'skipped', cause: string) =>
    journal.emit({
      kind: 'subTaskEnded',
      subTask: subTask.id,
      status,
      cause,
      skippedBy: status === 'skipped' ? 'route' : undefined,
    });
  const { subTasks: limit } = definitions.limits;

  if (!lists.every(Array.isArray))
    return end('failed', `${reference} is not a list. Give ${id} a result_schema that has one there.`);
  if (!items.length) return end('skipped', `${reference} is empty, so there was nothing to do.`);
  if (state.subTasks.size - 1 + items.length > limit)
    return end(
      'failed',
      `${reference} has ${items.length} items, which would pass the limit of ${limit} sub-tasks in a run (limits.subTasks).`,
    );
  const { plan } = subTask;
  for (const [index, item] of items.entries()) {
    const spec = itemOf(
      { ...specOf(subTask), route: undefined },
      typeof item === 'string' ? item : JSON.stringify(item),
      index,
    );
    journal.emit({ kind: 'subTaskAdded', plan, spec, subTask: spec.id });
    for (const message of messagesFor(state, subTask.id))
      journal.emit({ kind: 'messageQueued', ...message, id: randomUUID(), subTask: spec.id });
  }
  journal.emit({ kind: 'subTaskRemoved', subTask: subTask.id });
}

export function resolveSubTask(session: Session, subTask: SubTask): void {
  const { journal, state } = session;
  const { id, route, routed, forEachIn } = subTask;
  if (!route || routed) return spread(session, subTask, forEachIn ?? '');
  const [source] = inPlaceOf(state, route.on);
  const { choice, reason } = source
    ? chooseRoute(route, source)
    : { choice: null, reason: `${route.on} was removed, so the fallback runs.` };
  // The skip goes first: once it is routed, a sub-task that a crash left waiting would run.
  if (choice !== null && route.cases[choice]?.skip)
    journal.emit({ kind: 'subTaskEnded', subTask: id, status: 'skipped', skippedBy: 'route', cause: reason });
  journal.emit({ kind: 'subTaskRouted', subTask: id, choice, reason });
}
