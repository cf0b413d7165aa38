/** The user's commands around tool calls and subagents. They see the attempt's files, and change none. */
import { textOf, type ToolUseBlock } from '../protocol/conversation';
import type { Origin, ToolResult } from '../protocol/events';
import { clip, headline, messageOf } from '../protocol/format';
import type { Journal } from '../protocol/journal';
import type { Report } from '../protocol/plan';
import type { Hook } from '../roster/definitions';
import { isRunBy } from '../shell/recipe';
import type { View } from '../staging/view';
import { patternsFor } from '../tools/rules';
import { NotPermitted, runWorkspaceCommand, type CommandHost } from './workspace-command';

interface HookTarget {
  origin: Origin;
  view: View;
  signal: AbortSignal;
}

/** Call them inside `journal.hold`. Each resolves to what its failing hooks said, which the user is told too. */
export interface Hooks {
  /** A result is a veto. */
  beforeTool(target: HookTarget, call: ToolUseBlock): Promise<string | undefined>;
  afterTool(target: HookTarget, call: ToolUseBlock, result: ToolResult): Promise<string | undefined>;
  subagentStart(target: HookTarget): Promise<string | undefined>;
  subagentEnd(target: HookTarget, ending: { status: string; report?: Report }): Promise<string | undefined>;
}

const TIMEOUT_MS = 60_000;

export function createHooks(options: CommandHost & { journal: Journal; hooks: Hook[] }): Hooks {
  const { journal } = options;
  /** The user is asked, and told, only once about each. */
  const declined = new Set<Hook>();

  /** Resolves to why it failed, if it did. */
  async function runOne(hook: Hook, { origin, view, signal }: HookTarget, fields: object): Promise<string | undefined> {
    const ids = { run: journal.state.id, subTask: origin.subTask, attempt: origin.attempt, agent: origin.agent };
    const isScript = isRunBy(hook.command);
    // An agent must not get past a hook by editing its script.
    const overlay = async () => new Map([...(await view.overlay())].filter(([path]) => !isScript(path)));
    try {
      const { exitCode, stopped, output } = await runWorkspaceCommand(
        options,
        { ...hook, name: `a ${hook.on} hook` },
        {
          view: { overlay },
          inherit: { attempt: origin.attempt ?? '' },
          timeoutMs: TIMEOUT_MS,
          signal,
          input: `${JSON.stringify({ hook: hook.on, ...ids, ...fields })}\n`,
          env: {
            BATON_RUN: ids.run,
            BATON_SUB_TASK: ids.subTask ?? '',
            BATON_ATTEMPT: ids.attempt ?? '',
            BATON_AGENT: ids.agent ?? '',
          },
        },
      );
      if (exitCode === 0) return undefined;
      return stopped ? `It was ended because ${stopped}.` : clip(output, 2000) || `It exited with code ${exitCode}.`;
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof NotPermitted)) return messageOf(error);
      const text = `The ${hook.on} hook "${headline(hook.command)}" does not run. ${error.message}`;
      if (!declined.has(hook)) journal.emit({ kind: 'noticed', severity: 'warning', text });
      declined.add(hook);
      return undefined;
    }
  }

  async function fire(on: Hook['on'], name: string, target: HookTarget, fields: () => object) {
    const failures: string[] = [];
    for (const hook of options.hooks) {
      if (hook.on !== on || declined.has(hook) || (hook.match && !patternsFor(hook.match, name).length)) continue;
      const failure = await runOne(hook, target, fields());
      if (failure === undefined) continue;
      const verb = on === 'beforeTool' ? `refused ${name}` : 'failed';
      const text = `The ${on} hook "${headline(hook.command)}" ${verb}: ${failure}`;
      journal.emit({ ...target.origin, kind: 'noticed', severity: 'warning', text });
      failures.push(failure);
      if (on === 'beforeTool') break;
    }
    return failures.length ? failures.join('\n') : undefined;
  }

  return {
    beforeTool: (target, { name, input }) => fire('beforeTool', name, target, () => ({ tool: name, input })),
    afterTool: (target, { name, input }, { content, isError = false }) =>
      fire('afterTool', name, target, () => ({ tool: name, input, result: textOf(content), isError })),
    subagentStart: (target) => fire('subagentStart', target.origin.agent ?? '', target, () => ({})),
    subagentEnd: (target, ending) => fire('subagentEnd', target.origin.agent ?? '', target, () => ending),
  };
}
