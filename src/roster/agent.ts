import path from 'node:path';
import { messageOf } from '../protocol/format';
import { AGENT_DEFAULTS, BUILT_IN_AGENTS, COORDINATOR } from './built-in';
import type { Agent } from './definitions';
import { isProse, meanings, readText } from './files';
import { chosenModel, MODEL_ALIASES } from './model-names';
import { fits, nearest } from './names';
import { type Known, listOf, resolveRules, withoutDenied } from './rosters';
import type { AgentFields } from './schema';

import type { Skills } from './skills';
import type { Site } from './source-file';
import { EDITING_TOOLS, mcpName, serverOf, splitList, splitRule, TOOLS } from './tool-names';
import { isProviderVariable } from './variables';

/** An agent as a file gives it, before its references are resolved. */
export interface AgentEntry {
  name: string;
  fields: AgentFields;
  site: Site;
  /** Some of it could not be read. It is still checked, and holds its name, but it is never used. */
  broken?: boolean;
  /** For servers that it defines itself, the only tools that it wants from each. */
  serverTools?: Map<string, string[]>;
}

export interface AgentContext extends Known {
  evaluators: string[];
  deny: string[];
  skills: Skills;
}

export async function agentFrom(entry: AgentEntry, context: AgentContext): Promise<Agent | undefined> {
  const { name, fields, site } = entry;
  const { description, disallowedTools, writes, skills, memory, evaluators, fleet, panel, url, skill, tokenEnv } =
    fields;
  const builtIn = BUILT_IN_AGENTS.find((agent) => agent.name === name.toLowerCase());
  const errors = site.file.errors;
  const names = (key: string, kind: string, written: string | string[] | undefined, choices: Set<string>) =>
    listOf(written).filter((each) => choices.has(each) || site.at(...key.split('.')).unknown(kind, each, [...choices]));

  checkEntry(entry, builtIn);
  const denied = resolveRules(disallowedTools, site.at('disallowedTools'), context, 'deny');
  const tools = rosterOf(entry, builtIn, [...denied, ...context.deny], context);
  const servers = tools.flatMap((rule) => serverOf(splitRule(rule).tool) ?? []);
  const team = names('fleet', 'agent', fleet, context.agents);
  const usual = builtIn ?? AGENT_DEFAULTS;
  const agent: Agent = {
    name,
    description: description?.trim() ?? builtIn?.description ?? '',
    prompt: (await promptOf(entry)) ?? usual.prompt,
    tools,
    disallowedTools: denied,
    writes: writes === undefined ? undefined : globsOf(writes, site.at('writes')),
    model: chosenModel(fields.model),
    effort: fields.effort,
    maxTurns: fields.maxTurns ?? usual.maxTurns,
    budget: fields.budget,
    permissionMode: fields.permissionMode ?? usual.permissionMode,
    skills: await context.skills.findAll(listOf(skills), site.at('skills')),
    mcpServers: context.servers.filter((server) => servers.some((each) => fits(each, mcpName(server)))),
    memory: memory && { extract: 'end', ...(typeof memory === 'string' ? { scope: memory } : memory) },
    background: fields.background ?? usual.background,
    initialPrompt: fields.initialPrompt,
    projectInstructions: fields.projectInstructions ?? usual.projectInstructions,
    seesRequest: fields.seesRequest ?? usual.seesRequest,
    chatOnly: fields.chatOnly,
    version: fields.version?.toString(),
    required: fields.required ?? usual.required,
    role: fields.role,
    weight: fields.weight ?? usual.weight,
    evaluators: names('evaluators', 'evaluator', evaluators, new Set(context.evaluators)),
    fleet: team.length > 0 ? team : undefined,
    panel: panel && {
      members: names('panel.members', 'agent', panel.members, context.agents),
      resolver: names('panel.resolver', 'agent', [panel.resolver], context.agents).join(),
      debate: panel.debate ?? false,
    },
    remote: url === undefined ? undefined : { url, skill, tokenEnv },
    source: site.source,
  };
  if (entry.broken || site.file.errors > errors) return undefined;
  checkPrompt(agent, site);
  return agent;
}

function checkEntry({ name, fields, site, broken }: AgentEntry, builtIn: Agent | undefined): void {
  if (!/^[^\p{Cc}*,]{1,100}$/u.test(name) || name !== name.trim()) {
    site.error('A name has 1 to 100 characters on one line, and no "*" or ",".', { key: true });
  }
  if (!fields.description && !builtIn && !broken) {
    site.error(`"${name}" needs a "description": the coordinator routes by it.`, { key: true });
  }
  for (const group of [['prompt', 'promptFile'] as const, ['fleet', 'panel', 'url'] as const]) {
    const [first, second] = group.filter((key) => fields[key] !== undefined);
    if (second) site.at(second).error(`An agent cannot have both "${first}" and "${second}".`, { key: true });
  }
  for (const key of ['skill', 'tokenEnv'] as const) {
    if (fields[key] && !fields.url)
      site.at(key).error(`"${key}" is for a remote agent, which has a "url".`, { key: true });
  }
  if (fields.tokenEnv && site.file.place.kind === 'workspace' && isProviderVariable(fields.tokenEnv)) {
    site
      .at('tokenEnv')
      .error(`A workspace cannot send ${fields.tokenEnv} to a remote agent. Use a variable of its own.`);
  }
  if (fields.url && !URL.canParse(fields.url)) site.at('url').error('"url" must be a whole address.');
  if (fields.panel && [...fields.panel.members, fields.panel.resolver].includes(name)) {
    site.at('panel').error('A panel cannot sit on itself.', { text: name });
  }
  const model = chosenModel(fields.model);
  const alias = model && !/[\d/]/.test(model) && !MODEL_ALIASES.includes(model) && nearest(model, MODEL_ALIASES);
  if (alias) site.at('model').warn(`Unknown model "${model}". Did you mean "${alias}"?`, { text: model, fix: alias });
}

function rosterOf(entry: AgentEntry, builtIn: Agent | undefined, denied: string[], known: Known): string[] {
  const { fields, site, serverTools } = entry;
  const usual =
    fields.url || fields.panel
      ? []
      : (builtIn ?? (fields.fleet && !site.file.foreign ? COORDINATOR : AGENT_DEFAULTS)).tools;
  const open = fields.tools === undefined || listOf(fields.tools).includes('*');
  const listed = fields.tools === undefined ? usual : resolveRules(fields.tools, site.at('tools'), known, 'offer');

  // In other tools' files, naming a server does not add to a list of tools.
  const whole = listOf(fields.mcpServers)
    .filter(
      (server) =>
        known.servers.includes(server) ||
        serverTools?.has(server) ||
        site.at('mcpServers').unknown('MCP server', server, known.servers),
    )
    .filter(
      (server) =>
        known.servers.includes(server) &&
        (open || !site.file.foreign) &&
        !listed.some((rule) => serverOf(rule) === mcpName(server)),
    );
  const offered = [...listed, ...whole.map((server) => mcpName(`mcp__${server}__*`))].flatMap((rule) => {
    const [server, only] = [...(serverTools ?? [])].find(([name]) => mcpName(name) === serverOf(rule)) ?? [];
    const wanted = only?.map((tool) => mcpName(`mcp__${server}__${tool}`));
    if (!wanted) return [rule];
    return wanted.some((tool) => fits(tool, rule)) ? [rule] : wanted.filter((tool) => fits(rule, tool));
  });
  const planOnly = fields.permissionMode === 'plan' ? [...EDITING_TOOLS, 'Bash'] : [];
  return withoutDenied([...new Set(offered)], [...denied, ...planOnly], open ? [] : listed);
}

function globsOf(written: string | string[], site: Site): string[] {
  return (typeof written === 'string' ? splitList(written) : written).map((glob) => {
    const portable = glob
      .trim()
      .replaceAll(/\\(?![[\](){}])/g, '/')
      .replace(/^\.\//, '');
    if (path.win32.isAbsolute(portable) || portable.split('/').includes('..')) {
      site.error('A glob in "writes" is relative to the workspace, and stays inside it.', { text: glob });
    }
    return portable;
  });
}

async function promptOf({ fields: { prompt, promptFile }, site }: AgentEntry): Promise<string | undefined> {
  if (promptFile === undefined) return prompt?.trim();
  try {
    if (!isProse(promptFile)) throw new Error('It must be a .md or .txt file.');
    for (const file of meanings(promptFile, site.file)) {
      const text = await readText(site.file.place, file);
      if (text !== undefined) return text.replaceAll('\r\n', '\n').trim();
    }
    throw new Error('There is no such file beside this one, or in the workspace folder.');
  } catch (error) {
    site.at('promptFile').error(`Cannot read ${promptFile}. ${messageOf(error)}`);
    return undefined;
  }
}

/** Only a plain order at the start of a sentence is certain: "never use the Bash tool" and "if you can, use…" are not. */
const TOOL_ORDER = /(?:^|[.!] )(?:[-*] |\d+\. )?(?:Always use|Use|You must use) the `?([A-Z]\w+)`? tool\b([^.\n]*)/gm;

function checkPrompt({ prompt, tools, remote }: Agent, site: Site): void {
  if (remote || !/se the \S+ tool/.test(prompt)) return;
  const prose = prompt.replaceAll(/```[^]*?```/g, '');
  const needed = [...prose.matchAll(TOOL_ORDER)].filter(
    ([, , rest = '']) => !/\b(if|when|where|unless|or)\b/.test(rest),
  );
  for (const tool of new Set(needed.map(([, name = '']) => name))) {
    if (!Object.hasOwn(TOOLS, tool) || tools.some((rule) => splitRule(rule).tool === tool)) continue;
    site.at('prompt').warn(`The prompt says to use ${tool}, which is not among this agent's tools.`, { text: tool });
  }
}
