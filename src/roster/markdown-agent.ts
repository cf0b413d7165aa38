/** Reads an agent that was written for Claude Code or Copilot. */
import type { AgentEntry } from './agent';

import { parseFrontmatter, type Entry } from './frontmatter';
import { foreignModel } from './model-names';
import { fileStem, nearest, plain } from './names';
import { listOf } from './rosters';
import { agentSchema, type AgentFields } from './schema';
import { foreignServers, type ServerEntry } from './servers';
import { Site, type SourceFile } from './source-file';
import { splitList, splitRule } from './tool-names';
import { reportIssues } from './validate';
import { isRecord } from './yaml';

/** Keys that mean the same in `agents.yaml`. */
export const SHARED_KEYS = [
  'description',
  'tools',
  'disallowedTools',
  'writes',
  'model',
  'effort',
  'maxTurns',
  'permissionMode',
  'skills',
  'mcpServers',
  'memory',
  'background',
  'initialPrompt',
];
const OTHER_KEYS = ['name', 'agents', 'hooks', 'handoffs', 'omitClaudeMd', 'disable-model-invocation', 'allowed-tools'];
const KEYS = [...SHARED_KEYS, ...OTHER_KEYS];
const KEY_BY_SPELLING = new Map([
  ...KEYS.map((key) => [plain(key), key] as const),
  ['allowedtools', 'tools'],
  ['fleet', 'agents'],
]);
/** Keys that limit an agent, so that overlooking one would give it more than was meant. */
const LIMITING_KEYS = ['tools', 'allowed-tools', 'disallowedTools', 'permissionMode'];
const LIMIT = /((?:allowed|disallowed)?[-_]?tools|permission[-_]?mode)/.source;
/** Such a key at the start of a later line, or anywhere before the name of a tool. */
const STRAY_LIMIT = new RegExp(
  String.raw`\n[^\p{L}#\n]{0,40}${LIMIT}(?:\S{0,9} *[:=;：[]| *\r?$)|${LIMIT}(?:[^]{0,20}[:=[]\W{0,9}|\W{1,9})(?:read|grep|glob)\b`,
  'gimu',
);
const DELEGATION = /^(agent|task|custom-agent|(agent\/)?runSubagent)$/i;

export const parseAgentHeader = (text: string) => parseFrontmatter(text, [...KEYS, 'color', 'target']);

/** The usual spelling of a header's key, if Baton reads it. */
export const headerKey = (written: string): string | undefined => KEY_BY_SPELLING.get(plain(written));

export function readMarkdownAgent(file: SourceFile): { agent: AgentEntry; servers: ServerEntry[] } {
  const site = new Site(file);
  const header = parseAgentHeader(file.text);
  const entries = new Map<string, Entry>();
  file.locate = ([step], key) => {
    if (step === 'prompt' && header) return header.body;
    const entry = entries.get(headerKey(String(step ?? 'name')) ?? '');
    return entry ? (key || entry.span[0] >= entry.span[1] ? entry.keySpan : entry.span) : [0, 3];
  };

  if (!header) site.error('This is not an agent: it does not start with a header between "---" lines.');
  for (const { span, message } of header?.errors ?? []) file.report('error', span, message);
  for (const entry of header?.entries ?? []) {
    const key = headerKey(entry.key);
    const slip = key ? undefined : limitMeantBy(entry.key, header?.entries ?? []);
    if (slip) file.report('error', entry.keySpan, `Unknown key "${entry.key}". Did you mean "${slip}"?`, slip);
    else if (key && entries.has(key)) file.report('error', entry.keySpan, `"${key}" is given twice. Remove one.`);
    else if (key) entries.set(key, entry);
  }
  for (const entry of header?.entries ?? []) reportStrayLimit(entry, entries, file);

  const given = Object.fromEntries([...entries].map(([key, { value }]) => [key, value]));
  const { servers, names, serverTools } = serversOf(given.mcpServers, site.at('mcpServers'));
  const prompt = header ? file.text.slice(...header.body).replaceAll('\r\n', '\n') : '';
  const parsed = agentSchema.safeParse({ ...translate(given, site), prompt, mcpServers: names }, { reportInput: true });
  if (!parsed.success) reportIssues(parsed.error.issues, site, ['agents', 'name']);

  const stem = fileStem(file.file);
  const name = typeof given.name === 'string' ? given.name.replaceAll(/[\s,*]+/g, ' ').trim() || stem : stem;
  const fields = withFleet(parsed.data ?? {}, given.agents);
  fields.description ??= /[^\s#].{0,200}/.exec(prompt)?.[0] ?? name;
  const broken = file.errors > 0;
  return { agent: { name, fields, site, broken, serverTools }, servers: broken ? [] : servers };
}

function limitMeantBy(key: string, entries: Entry[]): string | undefined {
  const alike = LIMITING_KEYS.filter((each) => each[0] === plain(key)[0]);
  const meant = nearest(key, alike) ?? (/ools/i.test(key) ? 'tools' : undefined);
  return meant && !entries.some((entry) => headerKey(entry.key) === headerKey(meant)) ? meant : undefined;
}

/** A wrongly indented `tools:` becomes part of the entry above it, and the agent would get the default roster. */
function reportStrayLimit(entry: Entry, entries: Map<string, Entry>, file: SourceFile): void {
  if (plain(entry.key) === 'mcpservers') return;
  for (const match of file.text.slice(...entry.span).matchAll(STRAY_LIMIT)) {
    const written = match[1] ?? match[2] ?? '';
    const key = headerKey(written);
    if (!key || entries.has(key)) continue;
    const start = entry.span[0] + match.index + match[0].indexOf(written);
    file.report('error', [start, start + written.length], `Write "${key}:" at the start of its own line.`);
  }
}

function translate(given: Record<string, unknown>, site: Site): Record<string, unknown> {
  const fields: Record<string, unknown> = Object.fromEntries(
    SHARED_KEYS.flatMap((key) =>
      given[key] === undefined || given[key] === null || given[key] === '' ? [] : [[key, given[key]]],
    ),
  );
  if ('tools' in given && fields.tools === undefined) {
    site.at('tools').warn('"tools" is empty, so this agent gets none. List some, or remove the key.');
    fields.tools = [];
  }
  if ('writes' in given) fields.writes ??= [];
  if (typeof fields.maxTurns === 'string' && /^\d+$/.test(fields.maxTurns)) fields.maxTurns = Number(fields.maxTurns);
  if (given.omitClaudeMd === true) fields.projectInstructions = false;
  if (given['disable-model-invocation'] === true) fields.chatOnly = true;
  if (given.hooks) site.at('hooks').warn('Baton does not run these hooks. Declare them in agents.yaml.', { key: true });
  if ([given.handoffs].flat().some(Boolean)) {
    const advice = 'In a direct chat, ask this agent to hand over, or say in its prompt when it should.';
    site.at('handoffs').warn(`Baton shows no buttons for these handoffs. ${advice}`, { key: true });
  }

  if (/^(acceptEdits|bypassPermissions|auto|delegate)$/.test(String(fields.permissionMode))) {
    // Edits are staged without asking in any case.
    if (fields.permissionMode !== 'acceptEdits') {
      site.at('permissionMode').warn('A file cannot approve anything, so this agent asks like any other.');
    }
    delete fields.permissionMode;
  }

  if (fields.model !== undefined) {
    const written = [fields.model]
      .flat()
      .flatMap((each) => (typeof each === 'string' ? each.split('|') : JSON.stringify(each)));
    const names = written.map((name) => name.replaceAll(/["']/g, '').trim());
    const { model, lacking } = foreignModel(names);
    const instead = model ? `"${model}"` : 'the model of the run';
    if (lacking) site.at('model').warn(`Baton has no model "${names.join('" or "')}", so this agent uses ${instead}.`);
    fields.model = model;
  }
  return fields;
}

/** Claude Code names the agents that one may call as `Agent(a, b)`, and Copilot under `agents`. */
function withFleet(fields: AgentFields, agents: unknown): AgentFields {
  const rules = listOf(fields.tools).map((rule) => ({ rule, ...splitRule(rule) }));
  const delegating = rules.filter(({ tool }) => DELEGATION.test(tool));
  if (fields.tools !== undefined && delegating.length === 0) return fields;
  const named = delegating.flatMap(({ pattern }) => splitList(pattern ?? ''));
  const fleet = [
    ...named,
    ...[agents]
      .flat()
      .filter((name) => typeof name === 'string')
      .flatMap(splitList),
  ].filter((name) => name !== '*');
  if (fleet.length === 0) return fields;
  const tools = fields.tools && rules.filter((each) => !delegating.includes(each)).map(({ rule }) => rule);
  return { ...fields, fleet, tools };
}

/** Servers come as names, as a map of definitions, or as a list of both. */
function serversOf(given: unknown, site: Site) {
  const items = [given].flat();
  const maps = items.filter(isRecord);
  const servers = maps.flatMap((map) => foreignServers(map, site));
  const serverTools = new Map<string, string[]>();
  for (const [name, entry] of maps.flatMap(Object.entries)) {
    serverTools.set(name, isRecord(entry) && entry.tools !== undefined ? [entry.tools].flat().map(String) : ['*']);
  }
  const names = [
    ...items.filter((item) => typeof item === 'string').flatMap(splitList),
    ...servers.map(({ name }) => name),
  ];
  return { servers, names, serverTools };
}
