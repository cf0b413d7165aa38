import type { CheckedView, ChecksState } from './checks';
import type { InputBlock, ReplyBlock, StopReason, ToolSpec } from './conversation';
import type {
  ModelChoice,
  PauseReason,
  Role,
  RunOutcome,
  RunSettings,
  Severity,
  SkippedBy,
  SubTaskOutcome,
  ToolResult,
} from './events';
import type { Evidence, Verdict } from './evidence';
import type { UserInput } from './input';
import type { Report, SubTaskEdit, SubTaskSpec } from './plan';
import type { OpenRequest } from './requests';
import { emptyReview, type ReviewState } from './review';
import { noUsage, type Usage } from './usage';

export type RunStatus = 'running' | 'paused' | RunOutcome;
export type SubTaskStatus = 'waiting' | 'running' | SubTaskOutcome;

export interface Plan {
  id: string;
  /** `held` waits for the user's approval. The sub-tasks of a `void` plan do not count. */
  state: 'streaming' | 'held' | 'accepted' | 'void';
  /** The attempt and the tool call that made it. A saved plan has neither. */
  attempt?: string;
  call?: string;
  context?: string;
  /** The number of workers that the user asked for. */
  team?: number;
  /** What the user took out of the planner's own sub-tasks. */
  removed?: Pick<SubTaskSpec, 'id' | 'item'>[];
  cause?: string;
  /** What the user had done to it when it became void, in words for its planner. */
  edits?: string;
}

export interface SubTask extends SubTaskSpec {
  plan: string;
  status: SubTaskStatus;
  attempts: string[];
  addedAt: number;
  endedAt?: number;
  /** Why it waits, though its dependencies are done. */
  queued?: string;
  reopened?: { reason: string; by: 'engine' | 'coordinator' | 'user'; keepHistory: boolean };
  routed?: { choice: number | null; reason: string };
  cause?: string;
  report?: Report;
  skippedBy?: SkippedBy;
  /** The fields that the user set, unless they added all of it. */
  userEdits?: (keyof SubTaskEdit)[] | 'added';
  /** Whoever planned it knows how it ended. */
  delivered?: boolean;
  verdicts: Verdict[];
}

export interface Attempt {
  id: string;
  agent: string;
  role: Role;
  subTask?: string;
  /** The attempt whose history comes before this one's. */
  continues?: string;
  model: ModelChoice;
  prompt?: string;
  status: 'running' | RunOutcome;
  /** What it is doing or waiting for now. */
  action: string;
  startedAt: number;
  endedAt?: number;
  turns: number;
  /** When requests were retried. */
  retries: number[];
  usage: Usage;
  /** The estimate for its request in flight. */
  inFlight?: Usage;
  remote?: { task: string; context?: string };
  cause?: string;
  report?: Report;
  evidence?: Evidence;
}

export type Entry = { at: number } & (
  | { kind: 'input'; blocks: InputBlock[]; label?: string; user?: UserInput; attached?: string[] }
  | { kind: 'reply'; blocks: ReplyBlock[]; stop: StopReason; usage: Usage; malformed?: Record<string, string> }
  | { kind: 'summary'; blocks: InputBlock[] }
  | { kind: 'notice'; severity: Severity; text: string }
);

export interface Call {
  title: string;
  startedAt: number;
  endedAt?: number;
  /** It waits for the user. */
  held?: { since: number };
  /** The milliseconds of its finished waits for the user, in which it did not run. */
  waited: number;
  /** When it first started, if a pause or a crash then hid its result. */
  firstStartedAt?: number;
  /** The end of the live output, while it runs. */
  output?: string;
  result?: ToolResult;
}

/** Entries and calls are replaced, never changed, so a screen can compare them by identity. */
export interface Transcript {
  entries: Entry[];
  /** In a webview, how many entries before these are still on their way. */
  missing?: number;
  calls: Map<string, Call>;
  /** The reply that is streaming in. A `tool` part holds the tool's name. */
  draft: { part: 'text' | 'thinking' | 'tool'; text: string }[];
}

export interface QueuedMessage {
  id: string;
  input: UserInput;
  from: 'user' | 'engine';
  subTask?: string;
}

/** How one turn of the conversation ended. */
export interface Ending {
  at: number;
  status: RunOutcome;
  answer: string;
  gaps: string[];
  cause?: string;
}

export interface RunState {
  id: string;
  task: string;
  roots: string[];
  settings: RunSettings;
  status: RunStatus;
  pause?: { reason: PauseReason; cause: string };
  startedAt: number;
  /** When the run last started or resumed. */
  resumedAt: number;
  updatedAt: number;
  endings: Ending[];
  usage: Usage;
  plans: Map<string, Plan>;
  subTasks: Map<string, SubTask>;
  attempts: Map<string, Attempt>;
  /** By attempt. A webview holds only those that it shows. */
  transcripts: Map<string, Transcript>;
  prompts: Map<string, { system: string; tools: ToolSpec[] }>;
  inbox: QueuedMessage[];
  requests: Map<string, OpenRequest>;
  /** Rules that the user approved for this run. */
  approved: string[];
  notices: { at: number; severity: Severity; text: string }[];
  review: ReviewState;
  checks: ChecksState;
  checked?: CheckedView;
}

export const emptyRun = (id: string): RunState => ({
  id,
  task: '',
  roots: [],
  settings: { budget: 0, concurrency: 1 },
  status: 'running',
  startedAt: 0,
  resumedAt: 0,
  updatedAt: 0,
  endings: [],
  usage: noUsage(),
  plans: new Map(),
  subTasks: new Map(),
  attempts: new Map(),
  transcripts: new Map(),
  prompts: new Map(),
  inbox: [],
  requests: new Map(),
  approved: [],
  notices: [],
  review: emptyReview(),
  checks: new Map(),
});

/** What a list of runs shows, without reading their journals. */
export interface RunSummary {
  id: string;
  task: string;
  agent?: string;
  demo?: boolean;
  status: RunStatus;
  startedAt: number;
  updatedAt: number;
  usage: Usage;
  subTasks: number;
  /** Files that are proposed and not yet applied. */
  pending: number;
}
