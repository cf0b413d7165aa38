import * as z from 'zod';
import { transcriptOf } from '../../agent/history';
import { leadAttempts } from '../../protocol/select';
import type { Agent } from '../../roster/definitions';
import { defineTool } from '../../tools/tool';
import type { Session } from '../session';

export const handoffSchema = z.object({ agent: z.string(), reason: z.string().trim().min(1) });

/** The agent that takes the chat. It throws if there is none, or if the chat would go round in a loop. */
export function successor({ state, fleet }: Session, from: Agent, name: string): Agent {
  const found = fleet.find(name, from);
  if ('refused' in found) throw new Error(found.message);
  const { agent } = found;
  if (agent.panel || agent.remote)
    throw new Error(`${agent.name} takes only assignments from a coordinator, not a chat.`);
  const leads = leadAttempts(state);
  const spokenTo = leads.findLastIndex(({ id }) =>
    transcriptOf(state, id).entries.some((entry) => entry.kind === 'input' && entry.user),
  );
  if (leads.slice(Math.max(0, spokenTo)).some((lead) => lead.agent === agent.name))
    throw new Error(
      `${agent.name} has had this message already, so handing it over would be a loop. Answer the user yourself.`,
    );
  return agent;
}

export const handoffTool = (session: Session, from: Agent, beforeLeaving: () => Promise<void>) =>
  defineTool({
    name: 'Handoff',
    description: `Hands this chat, with its history, to an agent that is better suited:\n${session.fleet.describe(from).text}`,
    input: handoffSchema,
    effect: 'finish',
    title: ({ agent }) => `Hand over to ${agent}`,
    async run({ agent }) {
      const { name } = successor(session, from, agent);
      await beforeLeaving();
      return `Handed over to ${name}.`;
    },
  });
