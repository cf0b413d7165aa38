import type * as z from 'zod';
import type { Effect } from '../agent/toolbox';
import type { Origin, ToolResult } from '../protocol/events';
import type { Usage } from '../protocol/usage';
import type { Layer } from '../staging/view';

/** A call that needs the user's approval, unless rules cover it. */
export interface Permission {
  /** The name that rules use: `Bash`, `WebFetch`, `mcp__server__tool`. */
  tool: string;
  /** Shown to the user: the whole command, address or path. */
  subject: string;
  /**
   * What rules are matched against. Each part must be covered, by the pattern in some `tool(pattern)`, where `*` is
   * any text. Any part that a deny rule matches refuses the call.
   */
  parts: string[];
  /** Other spellings that only deny rules are matched against: `rm x` for `sudo /bin/rm x`. */
  hidden?: string[];
  /** The name under which it is approved, where a rule for `tool` must not be enough: `Network`. */
  approvedAs?: string;
  /** The call does more than its parts say, or could not be parsed, so no pattern covers it. */
  opaque?: boolean;
  /** Patterns to offer for "This run" and "Always". The default is the parts themselves. */
  patterns?: string[];
  /** Ask even if a rule covers it, because what the rule approved has changed. */
  askAgain?: boolean;
  detail?: string;
  confinement?: string;
}

/** What the gate hands to a tool. A path from a model is usable only through `readable` or `writable`. */
export interface ToolContext {
  readonly layer: Layer;
  readonly signal: AbortSignal;
  readonly call: string;
  readonly origin: Origin;
  /** Files that this agent has seen in its history, by reading, writing or attachment. */
  readonly seen: Set<string>;
  /** Resolves a path, and checks the boundary, the roster and secrets, asking the user where it must. */
  readable(path: string): Promise<string>;
  /** Resolves a path, and checks the boundary, the roster and `writes`. */
  writable(path: string, options?: { keepLink?: boolean }): Promise<string>;
  /** Whether a workspace path's content may reach the model with no further approval. For searches and diffs. */
  mayShow(path: string): boolean;
  /** Returns once the call is approved, and throws if it is outside the roster or denied. */
  approve(permission: Permission): Promise<void>;
  /** Live output, for the screen. */
  output(text: string): void;
  /** Bills the attempt for a model request that the tool made. */
  charge(usage: Usage): void;
}

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** Offered to the model in place of the schema of `input`. */
  inputSchema?: Record<string, unknown>;
  effect: Effect;
  /** It starts a program although it only reads. Tools that execute or reach outside always need trust. */
  needsTrust?: boolean;
  /** Gets ready for a call that the model is still writing. It does nothing that would need approval. */
  warmUp?(): Promise<unknown>;
  /** A few words for the screen: `Edit src/a.ts`. */
  title(input: Input): string;
  /** The message of whatever it throws goes to the model, so it should say how to recover. */
  run(input: Input, context: ToolContext): Promise<ToolResult | string>;
}

export const defineTool = <Input>(tool: Tool<Input>): Tool<Input> => tool;
