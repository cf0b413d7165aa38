/** What hosts (the extension, the CLI and the library's users) see of the engine. */
import type { ModelCatalog } from '../agent/model';
import type { RunEvent, RunSettings } from '../protocol/events';
import type { UserInput } from '../protocol/input';
import type { SubTaskEdit } from '../protocol/plan';
import type { Answer } from '../protocol/requests';
import type { RunState } from '../protocol/state';
import type { SignInHost } from '../remote/mcp/sign-in';
import type { Review } from '../staging/review';
import type { Selection } from '../staging/selection';
import type { Workspace } from '../staging/workspace';
import type { Tool } from '../tools/tool';
import type { AddedEvaluator } from './additions';

/** @internal */
export interface Host {
  workspace: Workspace;
  models: ModelCatalog;
  /** The per-user folder for runs, rules and consent. The default is the one that the extension and the CLI share. */
  home?: string;
  /** The path of a ripgrep binary. */
  ripgrep: string;
  /** Whether someone can answer approvals and questions. If not, they are refused. */
  interactive: boolean;
  /** In an untrusted workspace nothing executes. */
  trusted(): boolean;
  /** How the user signs in to an MCP server that uses OAuth. */
  signIn?: SignInHost;
  /** Tools that only this host has, such as the editor's `Code`. */
  tools?: Tool[];
}

export interface RunOptions extends Partial<RunSettings> {
  /** Rules that are approved for this run, written as in a roster. */
  allow?: string[];
  /** Consents to the commands and servers that the workspace's files name. */
  trust?: boolean;
  /** Replaces the host's models for this run. */
  models?: ModelCatalog;
  /** The text of a saved plan, which runs with no planning call, and the values of its inputs. */
  plan?: { source: string; inputs: Record<string, string> };
}

/** Every action rejects with an error whose message is fit to show. */
export interface Run {
  /** Changes in place. Subscribe to learn when. */
  readonly state: RunState;
  readonly folder: string;
  readonly review: Review;
  subscribe(listener: (event: RunEvent) => void): () => void;
  /** Every stored event. */
  events(): RunEvent[];
  /** Catches up on what another window or terminal wrote. */
  refresh(): Promise<void>;
  /** Resolves once the run has ended or paused. */
  settled(): Promise<RunState>;

  /**
   * Sends a message to the lead, or to one sub-task. A running agent gets it at its next turn. One that has ended
   * continues with its history, on the proposal as it stands.
   */
  send(input: UserInput, to?: { subTask?: string }, options?: RunOptions): Promise<void>;
  /** Marks the end of a direct chat's conversation, which is when its agent writes its memory. The chat can go on. */
  endConversation(): Promise<void>;
  /** Changes the budget, the model and the like from now on, without starting or resuming anything. */
  configure(options: RunOptions): Promise<void>;
  answer(request: string, answer: Answer): void;
  /** Stops one sub-task, or the whole run. */
  stop(subTask?: string): Promise<void>;
  /** Lets requests in flight finish, and starts no more. */
  pause(): Promise<void>;
  resume(options?: RunOptions): Promise<void>;

  /** Gives sub-tasks a fresh attempt, and reopens whatever was skipped for want of them. */
  retry(subTasks: string[], options?: { specialist?: string; reason?: string }): Promise<void>;
  skip(subTask: string): Promise<void>;
  /** Has each sub-task's specialist continue, with its history, on the feedback. The key `undefined` is the lead. */
  rework(feedback: ReadonlyMap<string | undefined, string>): Promise<void>;

  approvePlan(plan: string): Promise<void>;
  rejectPlan(plan: string, reason: string): Promise<void>;
  editSubTask(subTask: string, edit: SubTaskEdit): Promise<void>;
  addSubTask(
    plan: string,
    subTask: SubTaskEdit & { id: string; specialist: string; description: string },
  ): Promise<void>;
  removeSubTask(subTask: string): Promise<void>;
  /** Pairs of unfinished sub-tasks whose `writes` overlap, so that they must run in turn. */
  overlaps(): [string, string][];
  /** A plan as the text of a file that `RunOptions.plan` takes. */
  exportPlan(plan: string): Promise<string>;

  /** Runs the checks on the whole proposal, or on exactly what the user accepted or is about to apply. */
  check(on: 'proposal' | 'accepted', options?: { fresh?: boolean; selection?: Selection }): Promise<void>;
  /** Makes the checks stale if these workspace files have changed since. By default it looks at them all. */
  noticeChanges(paths?: readonly string[]): Promise<void>;
  /** Runs one evaluator, or all that apply, on a sub-task that has ended. */
  evaluate(subTask: string, evaluator?: string | AddedEvaluator): Promise<void>;
}
