/** What an attempt's requests count against, beside the run's own cap. */
import type { Requester, Reservation } from '../agent/request';
import { isWithin } from '../protocol/paths';
import type { Attempt } from '../protocol/state';
import type { Agent } from '../roster/definitions';
import type { Permission, Tool } from '../tools/tool';
import type { Allowance } from './budget';
import { plannersOf } from './family';
import type { Session } from './session';

/** The provider fills a search's prompt with pages, so its size is not known beforehand. This is on the high side. */
const SEARCH_TOKENS = { inputTokens: 80_000, least: 4000, most: 4000 };

export function allowancesOf({ state, definitions }: Session, attempt: Attempt, agent: Agent): Allowance[] {
  const subTask = state.subTasks.get(attempt.subTask ?? '');
  return [attempt, ...(subTask ? plannersOf(state, subTask) : [])].flatMap((holder) => {
    const owner = holder === attempt ? agent : definitions.agents.find(({ name }) => name === holder.agent);
    if (owner?.budget === undefined) return [];
    const isDelegated = (other: Attempt) =>
      other.startedAt >= holder.startedAt &&
      other.subTask !== holder.subTask &&
      (holder.subTask === undefined || isWithin(holder.subTask, other.subTask ?? ''));
    const spent = () =>
      [...state.attempts.values()]
        .filter((other) => other === holder || isDelegated(other))
        .reduce((sum, { usage }) => sum + usage.cost, 0);
    return { attempt: holder.id, agent: holder.agent, dollars: owner.budget, spent };
  });
}

/** A web search is a model request too. Money is set aside for it from its approval until it has been billed. */
export function metered(search: Tool, { models }: Session, reserve: Requester['reserve']): Tool {
  return {
    ...search,
    async run(input, context) {
      let reservation: Reservation | undefined;
      async function approve(permission: Permission): Promise<void> {
        await context.approve(permission);
        reservation = await reserve({ model: await models.resolve(), ...SEARCH_TOKENS });
      }
      try {
        return await search.run(input, { ...context, approve });
      } finally {
        reservation?.release();
      }
    },
  };
}
