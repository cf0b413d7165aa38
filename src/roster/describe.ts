import { shorten } from '../protocol/format';
import type { Agent } from './definitions';
import { abilities } from './tool-names';

const PROMPT_CHARACTERS = 6000;
const LINE_CHARACTERS = 400;
const DESCRIPTION_CHARACTERS = 240;
const SKILLS_CHARACTERS = 1000;
const SEARCH_RESULTS = 12;

/** Lists agents for a prompt. A roster that fits reads the same for every task, so that the prompt stays cached. */
export function describeAgents(agents: Agent[], task: string): { text: string; cut: boolean } {
  const whole = fitting(agents);
  if (whole.length === agents.length) return { text: whole.join('\n'), cut: false };

  const builtIn = agents.filter(({ source }) => source.kind === 'builtIn');
  const own = agents.filter(({ source }) => source.kind === 'workspace' || source.kind === 'user');
  const suited = rank(agents, task);
  const lines = fitting(new Set([...builtIn, ...suited.slice(0, SEARCH_RESULTS), ...own, ...suited, ...agents]));
  return { text: `${lines.join('\n')}\n${agents.length - lines.length} more are not listed.`, cut: true };
}

export function searchAgents(agents: Agent[], query: string): string {
  const found = rank(agents, query);
  if (found.length === 0) return 'No specialist matches. Try other words, or use one that is listed.';
  const more = found.length - SEARCH_RESULTS;
  return [...found.slice(0, SEARCH_RESULTS).map(line), ...(more > 0 ? [`${more} more match less well.`] : [])].join(
    '\n',
  );
}

function fitting(agents: Iterable<Agent>): string[] {
  const lines: string[] = [];
  let size = 0;
  for (const agent of agents) {
    const text = line(agent);
    size += text.length + 1;
    if (size > PROMPT_CHARACTERS) break;
    lines.push(text);
  }
  return lines;
}

function line(agent: Agent): string {
  const traits = [...kind(agent), ...(agent.role ? [`role ${agent.role}`] : [])].join(', ');
  const description = shorten(agent.description.replaceAll(/\s+/g, ' '), DESCRIPTION_CHARACTERS);
  return `- ${agent.name} (${shorten(traits, LINE_CHARACTERS - DESCRIPTION_CHARACTERS)}): ${description}${skillsOf(agent)}`;
}

function skillsOf({ remote }: Agent): string {
  if (!remote?.skills) return '';
  const choice = remote.skill ? '' : ', the choice in input.skill';
  return ` Skills (arguments go in input${choice}): ${shorten(remote.skills, SKILLS_CHARACTERS)}`;
}

function kind({ remote, panel, fleet, tools, writes }: Agent): string[] {
  if (remote) return ['remote'];
  if (panel) return [`panel of ${panel.members.length}`];
  const can = abilities(tools).map((each) => (each === 'edits' && writes ? `edits only ${writes.join(' ')}` : each));
  if (fleet) can.unshift('leads a team');
  return can.length > 0 ? can : [tools.length > 0 ? 'read-only' : 'no tools'];
}

/** Words are cut short, so that "migrate" finds "migrations". */
const stems = (text: string) =>
  new Set((text.toLowerCase().match(/[\p{L}\p{N}#+]{2,}/gu) ?? []).map((word) => word.replace(/s$/, '').slice(0, 6)));

/** The agents that share words with the query, best first. Rare words, and those in a name, count for more. */
function rank(agents: Agent[], query: string): Agent[] {
  const wanted = stems(query);
  const holders = new Map<string, number>();
  const matches = agents.map((agent) => {
    const title = `${agent.name} ${agent.role ?? ''}`;
    const shared = [...stems(`${title} ${agent.description} ${agent.remote?.skills ?? ''}`)].filter((stem) =>
      wanted.has(stem),
    );
    for (const stem of shared) holders.set(stem, (holders.get(stem) ?? 0) + 1);
    return { agent, shared, title: stems(title) };
  });
  return matches
    .filter(({ shared }) => shared.length > 0)
    .map(({ agent, shared, title }) => {
      const worth = (stem: string) =>
        Math.log(1 + agents.length / (holders.get(stem) ?? 1)) * (title.has(stem) ? 3 : 1);
      return { agent, score: shared.reduce((sum, stem) => sum + worth(stem), 0) };
    })
    .toSorted((a, b) => b.score - a.score)
    .map(({ agent }) => agent);
}
