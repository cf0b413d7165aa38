/** The one way to a tool: roster, arguments, trust, hooks and approval are all settled here. */
import * as z from 'zod';
import { Interruption, unlessAborted } from '../agent/interruption';
import { EFFECTS, type Toolbox } from '../agent/toolbox';
import type { ToolUseBlock } from '../protocol/conversation';
import type { EventBody, Origin, ToolResult } from '../protocol/events';
import { clip, messageOf } from '../protocol/format';
import type { Layer } from '../staging/view';
import { createAccess, type Policy } from './access';
import { patternsFor } from './rules';
import { specOf } from './spec';
import type { Tool, ToolContext } from './tool';

/** Tools page their own output. This is the backstop, for instance for a noisy server. */
const MAX_RESULT_CHARS = 200_000;

export interface GateOptions {
  tools: Tool[];
  policy: Policy;
  layer: Layer;
  origin: Origin;
  signal: AbortSignal;
  seen: Set<string>;
  emit(event: EventBody): void;
  trusted(): boolean;
  /** Resolves once the plan that started this agent is valid. */
  planValid(): Promise<void>;
  /** Gives the reason for a veto. */
  beforeCall?(call: ToolUseBlock): Promise<string | undefined>;
  /** Gives an objection, which the model is told. */
  afterCall?(call: ToolUseBlock, result: ToolResult): Promise<string | undefined>;
}

export interface Gate extends Toolbox {
  /** The same checks, for reading that the engine does on the agent's behalf. */
  contextFor(tool: string, call: string): ToolContext;
  warmUp(tool: string): void;
}

/** The tools that a roster offers. `readOnly` drops those that change or run things. */
export function offeredTools(
  tools: Tool[],
  { roster, deny }: Pick<Policy, 'roster' | 'deny'>,
  readOnly = false,
): Tool[] {
  const isDenied = (name: string) => patternsFor(deny, name).includes(undefined);
  return tools.filter(
    ({ name, effect }) =>
      patternsFor(roster, name).length > 0 &&
      !isDenied(name) &&
      !(effect === 'stage' && isDenied('Edit')) &&
      !(readOnly && (effect === 'stage' || effect === 'execute')),
  );
}

export function createGate(options: GateOptions): Gate {
  const { layer, origin, signal, seen } = options;
  const tools = new Map(options.tools.map((tool) => [tool.name, tool]));
  const accessFor = createAccess(options.policy, layer);

  const contextFor = (tool: string, call: string): ToolContext => ({
    ...accessFor(tool, call),
    layer,
    signal,
    call,
    origin,
    seen,
    output: (text) => options.emit({ kind: 'toolOutput', call, text }),
    charge: (usage) => options.emit({ kind: 'charged', usage }),
  });

  async function run(call: ToolUseBlock): Promise<ToolResult> {
    const tool = tools.get(call.name);
    if (!tool) throw new Error(`${call.name} is not one of your tools. You have: ${[...tools.keys()].join(', ')}.`);
    const parsed = tool.input.safeParse(call.input);
    if (!parsed.success) throw new Error(`The input does not fit ${call.name}:\n${z.prettifyError(parsed.error)}`);
    const { early, repeatable } = EFFECTS[tool.effect];
    if ((!repeatable || tool.needsTrust) && !options.trusted())
      throw new Error(
        `${call.name} cannot run, because the user has not trusted this workspace. Work without it, and say what you could not verify.`,
      );
    if (!early) await options.planValid();
    const veto = await options.beforeCall?.(call);
    if (veto !== undefined) throw new Error(`A hook of this project refused the call: ${veto}`);
    signal.throwIfAborted();
    options.emit({ kind: 'toolStarted', call: call.id, title: tool.title(parsed.data) });
    const result = await tool
      .run(parsed.data, contextFor(call.name, call.id))
      .then((output) => (typeof output === 'string' ? { content: output } : output), failure);
    const objection = await options.afterCall?.(call, result);
    if (objection === undefined || typeof result.content !== 'string') return result;
    return { ...result, content: `${result.content}\nA hook of this project said: ${objection}` };
  }

  function failure(error: unknown): ToolResult {
    signal.throwIfAborted();
    if (error instanceof Interruption) throw error;
    return { content: messageOf(error), isError: true };
  }

  return {
    specs: options.tools.map(specOf),
    effectOf: (name) => tools.get(name)?.effect,
    takeDelta: () => layer.takeDelta(),
    contextFor,
    warmUp(name) {
      // The call itself meets the same failure, and reports it.
      if (options.trusted())
        tools
          .get(name)
          ?.warmUp?.()
          .catch(() => {});
    },
    async call(call) {
      const result = await unlessAborted(run(call), signal).catch(failure);
      if (typeof result.content !== 'string') return result;
      return { ...result, content: result.content.trim() ? clip(result.content, MAX_RESULT_CHARS) : '(no output)' };
    },
  };
}
