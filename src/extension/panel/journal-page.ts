import { describeEvent } from '../../protocol/describe';
import type { RunEvent } from '../../protocol/events';
import type { JournalLine, JournalPage } from '../../protocol/panel-view';
import { queryEvents, statusOf, type EventFilter } from '../../protocol/query';

const distinct = (values: (string | undefined)[]): string[] =>
  [...new Set(values)].filter((value) => value !== undefined).toSorted();

/** The first `limit` events that match, a line each. */
export function journalPage(events: readonly RunEvent[], filter: EventFilter, limit: number): JournalPage {
  const matches = queryEvents(events, filter);
  let index = -1;
  const lines = matches.slice(0, limit).map((event): JournalLine => {
    const { at, kind, agent, subTask, attempt } = event;
    const call = 'call' in event ? event.call : undefined;
    index = events.indexOf(event, index + 1);
    return { index, at, kind, agent, subTask, attempt, call, status: statusOf(event), text: describeEvent(event) };
  });
  const kinds = distinct(events.map(({ kind }) => kind));
  return { lines, matches: matches.length, kinds, statuses: distinct(events.map(statusOf)) };
}
