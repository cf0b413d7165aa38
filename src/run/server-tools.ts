import { Interruption } from '../agent/interruption';
import type { Origin } from '../protocol/events';
import { messageOf } from '../protocol/format';
import { fits } from '../roster/names';
import { mcpName, serverOf, splitRule } from '../roster/tool-names';
import type { Policy } from '../tools/access';
import { patternsFor } from '../tools/rules';
import type { Tool } from '../tools/tool';
import type { Session } from './session';

/** The tools of the MCP servers that a roster names. A server that fails is left out with its cause, and the agent goes on. */
export async function serverTools(
  { definitions, mcp, journal }: Session,
  { roster, deny }: Pick<Policy, 'roster' | 'deny'>,
  origin: Origin,
  signal: AbortSignal,
): Promise<{ tools: Tool[]; failures: string[] }> {
  const wanted = roster.flatMap((rule) => serverOf(splitRule(rule).tool) ?? []);
  const servers = definitions.mcpServers.filter(
    ({ name }) =>
      wanted.some((pattern) => fits(pattern, mcpName(name))) &&
      !patternsFor(deny, `mcp__${mcpName(name)}__`).includes(undefined),
  );
  const failures: string[] = [];
  // With several servers, the latest news of one that is still awaited is shown.
  const awaited = new Map<string, string>();
  const show = (name: string, news?: string) => {
    awaited.delete(name);
    if (news) awaited.set(name, news);
    const action = [...awaited.values()].at(-1);
    if (action) journal.emit({ kind: 'acting', action, ...origin });
  };
  const lists = servers.map(({ name }) =>
    mcp
      .toolsOf(name, signal, (news) => show(name, news))
      .finally(() => show(name))
      .catch((error: unknown) => {
        signal.throwIfAborted();
        if (error instanceof Interruption) throw error;
        const text = `The tools of the MCP server "${name}" are missing. ${messageOf(error)}`;
        journal.emit({ kind: 'noticed', severity: 'warning', text, ...origin });
        failures.push(text);
        return [];
      }),
  );
  return { tools: (await Promise.all(lists)).flat(), failures };
}
