import type { Effort } from '../protocol/conversation';

/** Where a definition came from. Only `builtIn` and `user` are the user's word. */
export interface Source {
  kind: 'builtIn' | 'user' | 'workspace' | 'claude' | 'copilot';
  file?: string;
  line?: number;
}

export interface Skill {
  name: string;
  description: string;
  /** The absolute path of the folder that holds its SKILL.md. */
  folder: string;
}

export interface Agent {
  name: string;
  description: string;
  prompt: string;
  /** The resolved roster: `Read`, `Bash(npm test *)`, `mcp__server__*`. */
  tools: string[];
  /** Rules that refuse a call whatever else allows it, `Agent(name)` included. */
  disallowedTools: string[];
  writes?: string[];
  /** Absent for `inherit`. */
  model?: string;
  effort?: Effort;
  maxTurns: number;
  /** US dollars for each attempt. */
  budget?: number;
  /** `plan` drops the tools that change or run things; `dontAsk` refuses what would need approval. */
  permissionMode: 'default' | 'plan' | 'dontAsk';
  skills: Skill[];
  /** The defined servers that `tools` reaches. */
  mcpServers: string[];
  memory?: { scope: 'user' | 'project' | 'local'; extract: 'end' | 'message' | number };
  background: boolean;
  initialPrompt?: string;
  projectInstructions: boolean;
  /** It gets the user's request word for word. */
  seesRequest: boolean;
  /** A coordinator gets it only by naming it in its `fleet`. */
  chatOnly?: boolean;
  version?: string;
  required: boolean;
  /** Plans may name a role; of the available agents that offer it, the heaviest gets the work. */
  role?: string;
  weight: number;
  /** Names of evaluators that run after each of its sub-tasks, beside those for all agents. */
  evaluators: string[];
  /** Makes it a sub-coordinator, which can plan for these agents. */
  fleet?: string[];
  panel?: { members: string[]; resolver: string; debate: boolean };
  /** Makes it a remote A2A agent. The fleet adds `skills`, from its card. */
  remote?: { url: string; skill?: string; tokenEnv?: string; skills?: string };
  source: Source;
}

export interface Check {
  name: string;
  command: string;
  timeoutMs: number;
  source: Source;
}

export type Evaluator = {
  name: string;
  /** `after` holds nothing up, `gate` sends failed work back, and `manual` runs only on request. */
  when: 'after' | 'gate' | 'manual';
  allAgents: boolean;
  source: Source;
} & ({ command: string } | { rubric: string; model?: string; thresholds: Record<string, number> });

export interface Hook {
  on: 'beforeTool' | 'afterTool' | 'subagentStart' | 'subagentEnd';
  command: string;
  /** Tool or agent names that it is limited to. */
  match?: string[];
  source: Source;
}

/** Values may hold `${NAME}`. Fill them in with `expandVariables` when the server starts, so that no secret is stored. */
export type McpServer = { name: string; source: Source } & (
  | { command: string; args: string[]; env: Record<string, string>; cwd?: string }
  | {
      url: string;
      headers: Record<string, string>;
      oauth?: { clientId: string; clientSecret?: string; callbackPort?: number };
    }
);

export interface Limits {
  /** US dollars for a run. */
  budget: number;
  /** The cap for models with no known price. */
  unpricedTokens: number;
  /** Agents are told of it, and nothing enforces it. */
  advisoryTokens?: number;
  concurrency: number;
  depth: number;
  subTasks: number;
  team: number;
  minutes: number;
  /** Further attempts for a required sub-task that failed. */
  retries: number;
}

/** The offsets of a start and an end in a file's text. */
export type Span = [number, number];

export interface Problem {
  file: string;
  line: number;
  severity: 'error' | 'warning';
  message: string;
  /** No run may start. A broken Markdown agent is an error too, but it is only left out. */
  stopsRun?: boolean;
  span?: Span;
  /** Text that mends the problem when it replaces `span`. */
  fix?: string;
}

/** Plain data, so that a run can freeze it as JSON. */
export interface Definitions {
  /** `prompt` holds only the added instructions. */
  coordinator: Agent;
  agents: Agent[];
  prepare?: Omit<Check, 'name'>;
  checks: Check[];
  evaluators: Evaluator[];
  hooks: Hook[];
  mcpServers: McpServer[];
  limits: Limits;
  /** Rules that refuse a call or a specialist for every agent. */
  deny: string[];
  /** The text of `AGENTS.md` and `CLAUDE.md`. */
  instructions: string;
}
