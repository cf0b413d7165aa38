import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { messageOf } from '../protocol/format';
import { agentFrom, type AgentEntry } from './agent';
import { readAgentsFile, type AgentsFile } from './agents-file';
import { builtInDefinitions } from './built-in';
import type { Definitions, McpServer, Problem } from './definitions';
import type { Found } from './discover';
import { readText } from './files';
import { readMarkdownAgent } from './markdown-agent';
import { readMcpFile } from './mcp-file';
import { fileStem, plain } from './names';
import { withoutDenied } from './rosters';
import { serverFrom, type ServerEntry } from './servers';
import { entriesOf, firstOfEachName, readSettings, usersFirst } from './settings';
import { Skills } from './skills';
import { SourceFile } from './source-file';
import { ENGINE_TOOLS, TOOLS } from './tool-names';

/** How many files are read before the editor gets a turn. */
const FILES_AT_A_TIME = 25;

/** Reads files that are given in order of precedence, and resolves what they say of each other. */
export async function assemble(found: Found[], extraTools: string[], problems: Problem[]): Promise<Definitions> {
  const { files, agentEntries, serverEntries } = await readAll(found, problems);
  const mcpServers = serversFrom(serverEntries);
  const entries = firstOfEachName('agent', agentEntries);
  const taken = new Set(entries.map(({ name }) => name.toLowerCase()));
  const builtIn = builtInDefinitions().agents.filter(({ name }) => !taken.has(name));

  const roles = entries.flatMap(({ fields }) => fields.role ?? []);
  const tools = [...new Set([...Object.keys(TOOLS), ...extraTools])];
  const known = {
    tools,
    spellings: new Map([...tools, ...ENGINE_TOOLS].map((tool) => [plain(tool), tool])),
    agents: new Set([...[...builtIn, ...entries].map(({ name }) => name), ...roles]),
    fileStems: entries.flatMap(({ site: { file } }) => (file.foreign ? [fileStem(file.file)] : [])),
    servers: mcpServers.map(({ name }) => name),
  };
  const settings = readSettings(files, known);
  const evaluators = entriesOf(files, 'evaluators').map(({ name }) => name);
  const context = { ...known, evaluators, deny: settings.deny, skills: new Skills() };
  for (const agent of [...builtIn, settings.coordinator]) agent.tools = withoutDenied(agent.tools, settings.deny, []);

  const agents = [...builtIn];
  for (const entry of entries) {
    const agent = await agentFrom(entry, context);
    if (agent) agents.push(agent);
  }
  return { ...settings, agents, mcpServers, instructions: '' };
}

async function readAll(found: Found[], problems: Problem[]) {
  const files: AgentsFile[] = [];
  const agents: AgentEntry[][] = [];
  const servers: ServerEntry[][] = [];
  for (const [index, each] of found.entries()) {
    if (index % FILES_AT_A_TIME === FILES_AT_A_TIME - 1) await setImmediate();
    try {
      const text = await readText(each.place, each.file);
      if (text === undefined) continue;
      const source = new SourceFile(each, text, problems);
      if (each.format === 'yaml') {
        const file = readAgentsFile(source);
        files.push(file);
        agents.push(entriesOf([file], 'agents').map((entry) => ({ ...entry, broken: file.isBroken(entry.name) })));
        servers.push(entriesOf([file], 'mcpServers'));
      } else if (each.format === 'mcp') servers.push(readMcpFile(source));
      else {
        const read = readMarkdownAgent(source);
        agents.push([read.agent]);
        servers.push(read.servers);
      }
    } catch (error) {
      new SourceFile(each, '', problems).report('error', [0, 0], `Cannot read this file. ${messageOf(error)}`);
    }
  }
  return { files, agentEntries: agents.flat(), serverEntries: servers.flat() };
}

/** The same server is often given once for each tool that a team uses, which is no clash. */
function serversFrom(entries: ServerEntry[]): McpServer[] {
  const first = new Map<string, McpServer>();
  const distinct = usersFirst(entries).flatMap((entry) => {
    const server = serverFrom(entry);
    if (!server) return [];
    const earlier = first.get(server.name);
    if (!earlier) first.set(server.name, server);
    return isDeepStrictEqual(earlier, { ...server, source: earlier?.source }) ? [] : [{ ...entry, server }];
  });
  return firstOfEachName('MCP server', distinct).map(({ server }) => server);
}
