import type { RunEvent } from '../../protocol/events';
import type { ChangeSummary, Verdict } from '../../protocol/evidence';
import type { UserInput } from '../../protocol/input';
import type { FailureClass, RouteCase } from '../../protocol/plan';
import type { EventFilter } from '../../protocol/query';
import type { RunStatus, RunSummary, SubTaskStatus } from '../../protocol/state';
import type { Usage } from '../../protocol/usage';
import type { AddedEvaluator } from '../additions';
import type { Run, RunOptions } from '../api';
import type { MemoryStore } from '../memory-store';

export interface Result {
  agent: string;
  text: string;
  /** Its status is `complete`. */
  success: boolean;
  /** Milliseconds. */
  duration: number;
  metadata: {
    run: string;
    subTask?: string;
    status: RunStatus | SubTaskStatus;
    cause?: string;
    gaps: string[];
    changes: ChangeSummary[];
    usage: Usage;
    /** Fits the step's `resultSchema`. */
    result?: unknown;
    verdicts: Verdict[];
  };
  /** For `run.review.patch()`, `run.review.apply()`, follow-ups and the rest. */
  run: Run;
}

/** One agent's piece of work. */
export interface Step {
  agent: string;
  task: string;
  files?: string[];
  writes?: string[];
  input?: unknown;
  resultSchema?: Record<string, unknown>;
  model?: string;
  onFailure?: FailureClass;
}

/** A case's conditions are about the first step. A case changes only the agent and the task of the fallback. */
export interface Routing {
  first: Step;
  cases: (Omit<RouteCase, 'specialist' | 'description'> & Partial<Pick<Step, 'agent' | 'task'>>)[];
  fallback: Step;
}

export interface CallOptions extends Omit<RunOptions, 'plan' | 'demo'> {
  /** Stops the run. */
  signal?: AbortSignal;
  /** Constraints that every step gets. */
  context?: string;
}

export interface Task {
  run: Run;
  /** Every stored event so far, then each event as it happens, until the run ends or pauses. */
  events(): AsyncIterable<RunEvent>;
  result(): Promise<Result>;
}

export interface AgentInfo {
  name: string;
  description: string;
  tools: string[];
  model?: string;
  available: boolean;
  /** Why it is not available. */
  cause?: string;
}

export interface AddedTool<Input = never> {
  name: string;
  description: string;
  /** A JSON schema of an object. Calls that do not fit it never reach `run`. */
  inputSchema: Record<string, unknown>;
  /** Agents that are offered it, beside those whose roster lists it. */
  agents?: string[];
  /** It changes nothing, so it needs no approval and may be repeated after a crash. */
  readOnly?: boolean;
  run(input: Input, context: { signal: AbortSignal; agent?: string; subTask?: string }): string | Promise<string>;
}

/** Gets each run's stored events, in order, beside the journal on disk. */
export interface JournalStore {
  append(event: RunEvent): void | Promise<void>;
  /** Lets `query` find runs that this machine does not hold. */
  read?(run: string): Promise<RunEvent[]>;
}

export interface Baton {
  /** Starts a task for the coordinator or, with `options.agent`, a direct chat. */
  coordinate(task: string | UserInput, options?: CallOptions): Promise<Task>;
  agents(): Promise<AgentInfo[]>;
  call(step: Step, options?: CallOptions): Promise<Result>;
  /** Yields the agent's text as it is written, and last its result. */
  stream(step: Step, options?: CallOptions): AsyncIterable<string | Result>;
  parallel(steps: Step[], options?: CallOptions): Promise<Result[]>;
  /** Each step sees the edits and the report of the one before. */
  pipeline(steps: Step[], options?: CallOptions): Promise<Result[]>;
  route(routing: Routing, options?: CallOptions): Promise<Result>;
  /** Runs an evaluator, by name or given here, or all that apply, on the work behind a result. */
  evaluate(result: Result, evaluator?: string | AddedEvaluator): Promise<Verdict[]>;
  runs(): Promise<RunSummary[]>;
  open(run?: string): Promise<Run>;
  query(run: string, filter?: EventFilter): Promise<RunEvent[]>;
  addTool<Input>(tool: AddedTool<Input>): Promise<void>;
  addEvaluator(evaluator: AddedEvaluator): Promise<void>;
  addJournalStore(store: JournalStore): Promise<void>;
  setMemoryStore(store: MemoryStore): Promise<void>;
}
