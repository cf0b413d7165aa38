import type { RunEvent } from './events';

export interface EventFilter {
  agent?: string;
  /** A sub-task's id, which also takes in its items and children. */
  subTask?: string;
  attempt?: string;
  kind?: string;
  status?: string;
}

/** How the thing that an event tells of turned out, if it says. */
export function statusOf(event: RunEvent): string | undefined {
  if (event.kind === 'toolEnded') return event.result.isError ? 'failed' : 'complete';
  if (event.kind === 'requestLost') return 'failed';
  if (event.kind === 'runPaused') return event.reason === 'interrupted' ? 'interrupted' : 'paused';
  if (event.kind === 'evaluated') return event.verdict.passed ? 'passed' : 'failed';
  if (event.kind === 'checked') return event.check.status;
  return 'status' in event ? event.status : undefined;
}

export function queryEvents(
  events: readonly RunEvent[],
  { agent, subTask, attempt, kind, status }: EventFilter,
): RunEvent[] {
  const isWithin = (id = '') => id === subTask || id.startsWith(`${subTask}#`) || id.startsWith(`${subTask}/`);
  return events.filter(
    (event) =>
      (!agent || event.agent === agent) &&
      (!subTask || isWithin(event.subTask)) &&
      (!attempt || event.attempt === attempt) &&
      (!kind || event.kind === kind) &&
      (!status || statusOf(event) === status),
  );
}
