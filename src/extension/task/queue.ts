import { headline, plural } from '../../protocol/format';
import type { QueueItem } from '../../protocol/task-view';
import type { Run } from '../../run/api';

/** The approvals, consents, questions and held plans of all runs, with the oldest request first. */
export function queueOf(runs: Iterable<Pick<Run, 'state' | 'overlaps'>>): QueueItem[] {
  const items = [...runs].flatMap((run): QueueItem[] => {
    const { id, task, requests, plans, subTasks } = run.state;
    const origin = { run: id, task: headline(task) };
    const held = [...plans.values()].filter(({ state }) => state === 'held');
    return [
      ...[...requests.values()].map((request) => ({
        ...origin,
        kind: 'request' as const,
        key: `${id} request ${request.id}`,
        request,
      })),
      ...held.map(({ id: plan }) => ({
        ...origin,
        kind: 'plan' as const,
        key: `${id} plan ${plan}`,
        plan,
        subTasks: [...subTasks.values()].filter((subTask) => subTask.plan === plan).length,
        overlaps: run.overlaps(),
      })),
    ];
  });
  const since = (item: QueueItem) => (item.kind === 'request' ? item.request.at : 0);
  return items.toSorted((a, b) => since(a) - since(b));
}

/** One line for a notification. */
export function describeItem(item: QueueItem): string {
  if (item.kind === 'plan') return `A plan of ${plural(item.subTasks, 'sub-task')} waits for your approval.`;
  const { ask, askers } = item.request;
  const agent = askers[0]?.agent ?? 'Baton';
  if (ask.kind === 'question') return `${agent} asks: ${headline(ask.question)}`;
  if (ask.kind === 'consent') return `Your consent is needed: ${headline(ask.title)}`;
  return `${agent} needs your approval for ${ask.tool}: ${headline(ask.subject)}`;
}
