import type { ModelCatalog } from '../agent/model';
import type { Journal } from '../protocol/journal';
import type { RunState } from '../protocol/state';
import type { McpPool } from '../remote/mcp/pool';
import type { Definitions } from '../roster/definitions';
import type { Fleet } from '../roster/fleet';
import type { Shell } from '../shell/shell';
import type { Staging } from '../staging/staging';
import type { Tool } from '../tools/tool';
import type { AddedEvaluator } from './additions';
import type { Host } from './api';
import type { Approvals } from './approvals';
import type { Budget } from './budget';
import type { Checks } from './checks';
import type { Control } from './control';
import type { Hooks } from './hooks';
import type { MemoryStore } from './memory-store';
import type { CommandHost } from './workspace-command';

/** The sub-tasks that are at work. */
export interface Crew {
  /** Ends a sub-task's running attempt, if it has one. */
  interrupt(subTask: string, cause: string): void;
  /** Gives the attempt's slot to others while it waits, and takes one back afterwards. */
  standBy<T>(attempt: string, waiting: Promise<T>): Promise<T>;
}

/** What the parts of a run share, from when it starts or resumes until it ends or pauses. */
export interface Session {
  journal: Journal;
  state: RunState;
  host: Host;
  home: string;
  definitions: Definitions;
  fleet: Fleet;
  models: ModelCatalog;
  staging: Staging;
  shell: Shell;
  commands: CommandHost;
  approvals: Approvals;
  control: Control;
  budget: Budget;
  checks: Checks;
  hooks: Hooks;
  crew: Crew;
  memory: MemoryStore;
  addedEvaluators: AddedEvaluator[];
  mcp: McpPool;
  /** The tools that a roster can name. Those of MCP servers are added for the agents that use them. */
  tools: Tool[];
  /** Work that holds up no sub-task, but ends before results are given: evaluators, hooks and memory. */
  chores: Set<Promise<void>>;
}
