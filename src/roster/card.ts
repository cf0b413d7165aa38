import type { Agent, Source } from './definitions';

export const SOURCE_NAMES: Record<Source['kind'], string> = {
  workspace: 'Workspace',
  claude: 'Claude Code',
  copilot: 'Copilot',
  user: 'Personal',
  builtIn: 'Built-in',
};

/** What an agent comes to once everything is resolved, as labelled facts. */
export function factsOf(agent: Agent): [label: string, value: string][] {
  const { model = 'inherit', effort, remote, panel, role, weight } = agent;
  const runsHere = !remote && !panel;
  const facts: [string, string | false | undefined][] = [
    ['Model', runsHere && (effort ? `${model}, ${effort} effort` : model)],
    ['Tools', runsHere && (agent.tools.join(', ') || 'none')],
    ['Denied', agent.disallowedTools.join(', ')],
    ['Writes', agent.writes && (agent.writes.join(', ') || 'nothing')],
    ['Skills', agent.skills.map(({ name }) => name).join(', ')],
    ['Memory', agent.memory?.scope],
    ['Role', role && `${role}, weight ${weight}`],
    ['Fleet', agent.fleet?.join(', ')],
    ['Panel', panel && `${panel.members.join(', ')}, resolved by ${panel.resolver}`],
    ['Remote', remote?.url],
  ];
  return facts.flatMap(([label, value]) => (value ? [[label, value]] : []));
}

const escaped = (text: string) => text.replaceAll(/\s+/g, ' ').replaceAll(/[!-/:-@[-`{-~]/g, '\\$&');

/** Markdown for a hover, in which a file's text stays text. */
export function cardOf(agent: Agent): string {
  const facts = factsOf(agent).map(([label, value]) => `- ${label}: ${escaped(value)}`);
  const title = `**${escaped(agent.name)}** (${SOURCE_NAMES[agent.source.kind]})`;
  return [title, escaped(agent.description), facts.join('\n')].join('\n\n');
}
