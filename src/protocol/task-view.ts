/** The messages between the Task view and the extension, beside the feed of the current run. */
import type { Attachment } from './input';
import type { Answer, OpenRequest } from './requests';

/** What a command acts on. Without `run`, it is the current run. */
export interface Target {
  run?: string;
  subTask?: string;
  /** Every item of a `for_each`. */
  group?: string;
  attempt?: string;
  plan?: string;
}

/** How the next message will be sent. */
export interface Choices {
  /** The agent that a new conversation is with. Without one, the coordinator leads. */
  agent?: string;
  model?: string;
  budget?: number;
  planFirst?: boolean;
}

/** Attachments can be large, so only their labels travel. */
export interface Composition extends Choices {
  /** The sub-task of the current run that gets the message, in place of the lead. */
  subTask?: string;
  attachments: { kind: Attachment['kind']; label: string }[];
}

/** One thing that waits for the user, in any live run. */
export type QueueItem = { key: string; run: string; task: string } & (
  | { kind: 'request'; request: OpenRequest }
  | { kind: 'plan'; plan: string; subTasks: number; overlaps: [string, string][] }
);

/** `sample` is the project that the scripted demo works on. */
export type Place = 'noFolder' | 'sample' | 'project';

export type ToTaskView =
  | { type: 'place'; place: Place }
  | { type: 'composition'; composition: Composition }
  | { type: 'text'; text: string }
  | { type: 'focus'; on: 'composer' | 'queue' }
  | { type: 'queue'; items: QueueItem[] };

/** The only commands that the view may run. */
export const TASK_VIEW_COMMANDS = [
  'baton.approvePlan',
  'baton.attach',
  'baton.chooseModel',
  'baton.chooseRecipient',
  'baton.openAllChanges',
  'baton.openRules',
  'baton.openRun',
  'baton.resume',
  'baton.retry',
  'baton.runDemo',
  'baton.setBudget',
  'baton.showRun',
  'baton.stop',
  'baton.togglePlanFirst',
  'vscode.openFolder',
] as const;
export type TaskViewCommand = (typeof TASK_VIEW_COMMANDS)[number];

export type FromTaskView =
  | { type: 'typed'; text: string }
  | { type: 'send'; text: string }
  | { type: 'addressLead' }
  | { type: 'findFiles'; query: string }
  /** A file that was pasted or dropped, in base64. */
  | { type: 'attachBytes'; name: string; data: string }
  | { type: 'attachUris'; uris: string[] }
  | { type: 'detach'; index: number }
  | { type: 'answer'; run: string; request: string; answer: Answer }
  | { type: 'rejectPlan'; run: string; plan: string; reason: string }
  | { type: 'command'; command: TaskViewCommand; target?: Target };

export interface TaskViewResults {
  findFiles: string[];
}
