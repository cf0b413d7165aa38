/** Turns the tools that an entry lists into the ones that it gets. */
import { foreignTools } from './foreign-names';
import { fits, nearest, plain } from './names';
import type { Site } from './source-file';
import { EDITING_TOOLS, ENGINE_TOOLS, mcpName, serverOf, splitList, splitRule } from './tool-names';

/** The names that an entry may refer to. */
export interface Known {
  tools: string[];
  /** Every tool, the engine's included, by its `plain` name. */
  spellings: Map<string, string>;
  /** Agents and roles. */
  agents: Set<string>;
  /** The other names of Markdown agents, which a rule may use. */
  fileStems: string[];
  servers: string[];
}

export const listOf = (value: string | string[] | undefined): string[] => [value ?? []].flat().flatMap(splitList);

/** Rules in their proper spelling. Whatever cannot be understood is reported, and offers nothing. */
export function resolveRules(
  written: string | string[] | undefined,
  site: Site,
  known: Known,
  use: 'offer' | 'deny' | 'match',
): string[] {
  const rules = listOf(written).flatMap((rule): string[] => {
    const { tool, pattern } = splitRule(rule);
    const spelt = (name: string) =>
      pattern === undefined || pattern === '*' ? name : `${name}(${commandPattern(name, pattern)})`;

    if (/[()]/.test(tool) || pattern === '') {
      const report = use === 'offer' ? 'fault' : 'error';
      site[report](`Cannot read the rule "${rule}". Write Tool or Tool(pattern), in quotes if it has a comma.`, {
        text: rule,
      });
      return [];
    }
    if (tool === '*') return use === 'offer' ? known.tools : [...known.tools, 'mcp__*'];
    if (use === 'deny' && /^(agent|task)$/i.test(tool)) return deniedAgents(pattern, site, known);

    const own = known.spellings.get(plain(tool));
    if (own && ENGINE_TOOLS.includes(own)) return use === 'offer' ? [] : [own];
    const mapped = site.file.foreign ? foreignTools(tool, site.file.format, known.servers) : undefined;
    const tools = mapped ?? (own ? [own] : tool.startsWith('mcp__') ? [tool] : undefined);
    if (tools)
      return tools.map((name) => spelt(name.startsWith('mcp__') ? mcpTool(name, tool, site, known, use) : name));

    reportUnknown(tool, site, known, use);
    return [];
  });
  return [...new Set(rules)];
}

/** Claude Code's older `Bash(npm test:*)` means `Bash(npm test *)`. */
const commandPattern = (tool: string, pattern: string) => (tool === 'Bash' ? pattern.replace(/:\*$/, ' *') : pattern);

function mcpTool(rule: string, written: string, site: Site, known: Known, use: string): string {
  const name = mcpName(rule);
  const server = serverOf(name) ?? '';
  if (use === 'offer' && !known.servers.some((each) => fits(server, mcpName(each)))) {
    site.warn(`"${written}" needs the MCP server "${server}", which is not defined.`, { text: written });
  }
  return name === `mcp__${server}` && server !== '*' ? `${name}__*` : name;
}

function deniedAgents(pattern: string | undefined, site: Site, known: Known): string[] {
  return splitList(pattern ?? '*').map((name) => {
    if (
      !known.agents.has(name) &&
      ![...known.agents, ...known.fileStems].some((agent) => fits(plain(name), plain(agent)))
    ) {
      const fix = nearest(name, known.agents);
      site.warn(`No agent is named "${name}", so this rule denies nothing.`, { text: name, fix });
    }
    return `Agent(${name})`;
  });
}

function reportUnknown(tool: string, site: Site, known: Known, use: string): void {
  if (site.file.foreign) {
    if (use === 'offer' || nearest(tool, known.tools))
      site.warn(`Baton has no tool "${tool}", so it is left out.`, { text: tool });
    return;
  }
  const fix = nearest(tool, known.tools);
  if (/^(agent|task)$/i.test(tool)) {
    site.error('To let an agent delegate, list its specialists under "fleet".', { text: tool });
  } else if (fix) {
    site.error(`Unknown tool "${tool}". Did you mean "${fix}"?`, { text: tool, fix });
  } else {
    // A program that uses Baton as a library may add it.
    site.warn(`Unknown tool "${tool}", which is left out. Choose from: ${known.tools.join(', ')}.`, { text: tool });
  }
}

/** Drops the tools that a rule refuses outright. A rule with a pattern is applied to each call. */
export function withoutDenied(tools: string[], denied: string[], listed: string[]): string[] {
  const outright = denied.filter((rule) => splitRule(rule).pattern === undefined);
  // Someone who takes Edit or Write from the default roster does not expect Replace to stay.
  const readOnly = outright.includes('Edit') || outright.includes('Write');
  return tools.filter((rule) => {
    const { tool } = splitRule(rule);
    const implied = EDITING_TOOLS.includes(tool) && tool !== 'Edit' && tool !== 'Write' && !listed.includes(rule);
    return !(readOnly && implied) && !outright.some((each) => fits(each, tool));
  });
}
