/** What the run panel and the extension say to each other, beyond the messages of every webview. */
import type { RunEvent } from './events';
import type { SubTaskEdit } from './plan';
import type { EventFilter } from './query';
import type { Timeline } from './timeline';

export type PanelTab = 'graph' | 'timeline' | 'journal';

/** What the panel shows. Without a sub-task or an attempt, that is the lead's conversation. */
export interface Focus {
  /** A sub-task or a group. */
  subTask?: string;
  attempt?: string;
  /** The tool call, or else the time, to scroll to. */
  call?: string;
  at?: number;
}

export type ToPanel = { type: 'reveal'; run: string; tab: PanelTab; focus?: Focus };

/** Each is the command `baton.<action>`, which asks for whatever else it needs. */
export const PANEL_ACTIONS = [
  'coordinateTask',
  'showRequests',
  'message',
  'stop',
  'retry',
  'reassign',
  'skip',
  'evaluate',
  'pause',
  'resume',
  'savePlan',
  'showAttemptChanges',
] as const;
export type PanelAction = (typeof PANEL_ACTIONS)[number];

type NewSubTask = SubTaskEdit & { id: string; specialist: string; description: string };

export type FromPanel =
  | { type: 'act'; action: PanelAction; subTask?: string; attempt?: string }
  | { type: 'approvePlan'; plan: string }
  | { type: 'rejectPlan'; plan: string; reason: string }
  /** `cleared` names the fields that go back to their defaults. */
  | { type: 'editSubTask'; subTask: string; edit: SubTaskEdit; cleared: (keyof SubTaskEdit)[] }
  | { type: 'addSubTask'; plan: string; subTask: NewSubTask }
  | { type: 'removeSubTask'; subTask: string }
  | { type: 'specialists' }
  | { type: 'overlaps' }
  | { type: 'timeline' }
  | { type: 'queryJournal'; filter: EventFilter; limit: number }
  | { type: 'readEvent'; index: number };

export interface JournalLine extends Focus {
  /** Its place in the journal. */
  index: number;
  at: number;
  kind: RunEvent['kind'];
  agent?: string;
  status?: string;
  text: string;
}

export interface JournalPage {
  lines: JournalLine[];
  matches: number;
  /** The values that occur in the journal, to filter by. */
  kinds: string[];
  statuses: string[];
}

export interface PanelResults {
  specialists: { name: string; description: string }[];
  /** Sub-tasks, each with some of those whose `writes` overlap its own. */
  overlaps: [subTask: string, others: string[]][];
  timeline: Timeline;
  queryJournal: JournalPage;
  readEvent: RunEvent | undefined;
}
