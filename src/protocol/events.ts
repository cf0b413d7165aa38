import type { ChecksEvent } from './checks';
import type { Effort, InputBlock, ReplyBlock, StopReason, ToolSpec } from './conversation';
import type { CommandEvidence, Evidence, Verdict } from './evidence';
import type { UserInput } from './input';
import type { Report, SubTaskEdit, SubTaskSpec } from './plan';
import type { Answer, Ask } from './requests';
import type { LayerDelta, ReviewEvent } from './review';
import type { Usage } from './usage';

/** The version of the journal's format. Raise it, with a migration, when a stored event changes shape. */
export const JOURNAL_FORMAT = 1;

export type Severity = 'info' | 'warning' | 'error';
/**
 * The `lead` is whoever the user talks to, with one attempt for each turn of the conversation.
 * A `judge` gives an evaluator's verdict, and a `scribe` writes an agent's memory.
 */
export type Role = 'lead' | 'worker' | 'judge' | 'scribe';
export type RunOutcome = 'complete' | 'partial' | 'blocked' | 'failed' | 'stopped';
export type SubTaskOutcome = RunOutcome | 'skipped';
/** Dependents still run after a skip by `choice` or by a `route`, and only the first leaves a gap. */
export type SkippedBy = 'dependency' | 'choice' | 'route';
export type PauseReason = 'user' | 'budget' | 'time' | 'outage' | 'interrupted';

export interface RunSettings {
  /** The agent that the user talks to directly. Without one, the coordinator leads. */
  agent?: string;
  model?: string;
  effort?: Effort;
  /** US dollars. */
  budget: number;
  concurrency: number;
  /** Plans wait for the user's approval. */
  planFirst?: boolean;
  /** The replies come from a script, not a model. */
  demo?: boolean;
}

/** What the screen shows of a tool call, beyond the text that the model gets. */
type ToolDetail =
  | { kind: 'file'; path: string; line?: number }
  | { kind: 'edit'; paths: string[]; patch: string }
  | ({ kind: 'command' } & CommandEvidence);

export interface ToolResult {
  content: string | InputBlock[];
  isError?: true;
  detail?: ToolDetail;
}

export interface ModelChoice {
  requested?: string;
  /** `provider/id`. It is empty until the model is found, and for a panel or a remote agent. */
  resolved: string;
  effort?: Effort;
}

type LifecycleEvent =
  | { kind: 'runStarted'; format: number; task: string; roots: string[]; settings: RunSettings }
  | { kind: 'runResumed'; settings: RunSettings }
  | { kind: 'settingsChanged'; settings: RunSettings }
  | { kind: 'runPaused'; reason: PauseReason; cause: string }
  /** Ends one turn of the conversation. `gaps` is the engine's list, whatever the answer says. */
  | { kind: 'runEnded'; status: RunOutcome; answer: string; gaps: string[]; cause?: string }
  /** For the sub-task in the envelope or, without one, for the lead. */
  | { kind: 'messageQueued'; id: string; input: UserInput; from: 'user' | 'engine' }
  /** Shown in the attempt's transcript or, without an attempt, for the whole run. No model sees it. */
  | { kind: 'noticed'; severity: Severity; text: string }
  | { kind: 'asked'; id: string; ask: Ask }
  /** Without an answer, the request was withdrawn. */
  | { kind: 'answered'; id: string; answer?: Answer };

type PlanEvent =
  | { kind: 'planOpened'; plan: string; call?: string }
  | { kind: 'planContextSet'; plan: string; context: string }
  | { kind: 'planHeld'; plan: string; team?: number }
  | { kind: 'planAccepted'; plan: string; team?: number }
  | { kind: 'planVoided'; plan: string; cause: string; edits?: string }
  /** For an id that exists already, this moves the sub-task, with its work, to a repaired plan. */
  | { kind: 'subTaskAdded'; plan: string; spec: SubTaskSpec; byUser?: boolean }
  | { kind: 'subTaskEdited'; edit: SubTaskEdit; cleared?: (keyof SubTaskEdit)[]; byUser?: boolean }
  /** `removedFrom` is set when the user took it out of that plan. */
  | { kind: 'subTaskRemoved'; removedFrom?: string }
  /** `choice` is the index of the case that matched, or null for the fallback. */
  | { kind: 'subTaskRouted'; choice: number | null; reason: string }
  /** Its dependencies are done, and something else holds it. */
  | { kind: 'subTaskQueued'; cause: string }
  /** It waits for another attempt, which is told `reason` and either takes up the history or starts fresh. */
  | { kind: 'subTaskReopened'; reason: string; by: 'engine' | 'coordinator' | 'user'; keepHistory: boolean }
  | { kind: 'subTaskEnded'; status: SubTaskOutcome; cause?: string; report?: Report; skippedBy?: SkippedBy }
  /** Whoever planned these sub-tasks has been given their results. */
  | { kind: 'resultsDelivered'; subTasks: string[] };

type AttemptEvent =
  /** Written once for each distinct system prompt and tool list, which attempts then name. */
  | { kind: 'promptDefined'; prompt: string; system: string; tools: ToolSpec[] }
  | { kind: 'attemptStarted'; model: ModelChoice; role: Role; continues?: string }
  | { kind: 'promptChosen'; prompt: string; model: string }
  /** `delivers` names the queued message that these blocks carry, and `attached` the files that they show. */
  | {
      kind: 'prompted';
      blocks: InputBlock[];
      label?: string;
      delivers?: string;
      attached?: string[];
      staged?: LayerDelta;
    }
  | { kind: 'replied'; blocks: ReplyBlock[]; stop: StopReason; usage: Usage; malformed?: Record<string, string> }
  /** A request is in flight. `estimate` is what it counts for if a crash hides its end. */
  | { kind: 'requested'; estimate: Usage }
  /** A request that was billed or refused, and left nothing in the history. */
  | { kind: 'requestLost'; cause: string; usage: Usage; retried: boolean }
  /** From here on, the history starts with `blocks`. */
  | { kind: 'compacted'; blocks: InputBlock[]; usage: Usage }
  | { kind: 'toolStarted'; call: string; title: string }
  /** While it is held for the user, a call has had no effect, so it can be repeated after a crash. */
  | { kind: 'toolHeld'; call: string; held: boolean }
  /** The cost of a request outside the conversation, such as a web search. */
  | { kind: 'charged'; usage: Usage }
  /** The result and its edits share a line, so a crash cannot keep one without the other. */
  | { kind: 'toolEnded'; call: string; result: ToolResult; staged?: LayerDelta }
  | { kind: 'remoteLinked'; task: string; context?: string }
  | { kind: 'attemptEnded'; status: RunOutcome; cause?: string; report?: Report; evidence: Evidence }
  | { kind: 'evaluated'; verdict: Verdict };

/** Progress that a stored event later supersedes. It reaches screens, but not the journal. */
type LiveEvent =
  | { kind: 'streamed'; part: 'text' | 'thinking' | 'tool'; text: string }
  | { kind: 'toolOutput'; call: string; text: string }
  | { kind: 'acting'; action: string };

export type EventBody = LifecycleEvent | PlanEvent | AttemptEvent | ReviewEvent | ChecksEvent | LiveEvent;

/** Whose event it is. */
export interface Origin {
  subTask?: string;
  attempt?: string;
  agent?: string;
}

export type RunEvent = EventBody & Origin & { run: string; at: number };
export type EventOf<Kind extends EventBody['kind']> = Extract<RunEvent, { kind: Kind }>;

export const isLive = ({ kind }: EventBody): boolean =>
  kind === 'streamed' || kind === 'toolOutput' || kind === 'acting';
