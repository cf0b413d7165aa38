/** What turns an agent into a planner: its tools, and the watch on its stream. */
import * as z from 'zod';
import { defineTool, type Tool } from '../tools/tool';
import type { Post } from './conversation';
import { createDrafting } from './drafting';
import type { Planner } from './staffing';
import type { Session } from './session';
import { controlTool } from './tools/control';
import { planTool } from './tools/plan';

export function delegation(
  session: Session,
  planner: Planner,
  task: string,
): { team: string; tools: Tool[] } & Pick<Post, 'onStream' | 'beforeTurn' | 'readOnly'> {
  const { text: team, cut } = session.fleet.describe(planner.agent, task);
  const { onStream, voidUnfinished } = createDrafting(session, planner);
  const search = defineTool({
    name: 'Specialists',
    description: 'Searches the specialists that your list leaves out.',
    input: z.object({ query: z.string() }),
    effect: 'read',
    title: ({ query }) => `Find specialists: ${query}`,
    run: async ({ query }) => session.fleet.search(query, planner.agent),
  });
  const tools = [planTool(session, planner), controlTool(session, planner), ...(cut ? [search] : [])];
  return { team, tools, onStream, beforeTurn: voidUnfinished, readOnly: true };
}
