import type { ToolSpec, ToolUseBlock } from '../protocol/conversation';
import type { ToolResult } from '../protocol/events';
import type { LayerDelta } from '../protocol/review';

/** How the loop and the gate treat each kind of tool. */
export const EFFECTS = {
  /** Looks at the view. */
  read: { parallel: true, repeatable: true, early: true },
  /** Changes the layer. */
  stage: { parallel: false, repeatable: true, early: true },
  /** Runs a program on the layer. */
  execute: { parallel: false, repeatable: false, early: false },
  /** Reaches outside Baton. */
  external: { parallel: true, repeatable: false, early: false },
  /** Steers the run, through the journal alone. */
  coordinate: { parallel: false, repeatable: true, early: false },
  /** Ends the attempt when it succeeds. */
  finish: { parallel: false, repeatable: true, early: true },
} satisfies Record<string, Treatment>;

interface Treatment {
  parallel: boolean;
  /** Safe to run again when a crash hid its result. */
  repeatable: boolean;
  /** May run while the plan that started the agent is still streaming in. */
  early: boolean;
}

export type Effect = keyof typeof EFFECTS;

export interface Toolbox {
  specs: ToolSpec[];
  effectOf(name: string): Effect | undefined;
  /** Faults come back as error results. It rejects only with an `Interruption`. */
  call(call: ToolUseBlock): Promise<ToolResult>;
  takeDelta(): LayerDelta | undefined;
}
