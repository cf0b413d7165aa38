/** The tool names of Claude Code and Copilot. A name maps only to tools that can do no more than it can. */
import type { Found } from './discover';

const table = (rows: [tools: string[], names: string][]) =>
  new Map(rows.flatMap(([tools, names]) => names.split(' ').map((name) => [name.toLowerCase(), tools] as const)));

const CLAUDE_TOOLS = table([
  [['Edit'], 'MultiEdit'],
  [['Glob'], 'LS'],
  [['Code'], 'LSP'],
  [['Ask'], 'AskUserQuestion'],
]);

const COPILOT_TOOLS = table([
  [['Read'], 'read view readFile read/readFile search/readFile read/viewImage'],
  [['Read', 'Glob', 'Grep'], 'search codebase search/codebase'],
  [['Glob'], 'fileSearch search/fileSearch listDirectory search/listDirectory'],
  [['Grep'], 'textSearch search/textSearch'],
  [['Code'], 'usages search/usages problems read/problems'],
  [['Git'], 'changes search/changes git git_diff git_log git_show git_status'],
  [['Edit', 'Write'], 'edit editFiles edit/editFiles'],
  [['Write'], 'createFile edit/createFile'],
  [['Bash'], 'execute shell powershell terminalCommand runCommands'],
  [['Bash'], 'runInTerminal execute/runInTerminal runCommands/runInTerminal'],
  [['WebFetch'], 'fetch web/fetch'],
  [['WebFetch', 'WebSearch'], 'web'],
  [['Ask'], 'askQuestions vscode/askQuestions'],
]);

/** In `group/tool`, any other group is an MCP server. */
const COPILOT_GROUPS = /^(agent|browser|edit|execute|read|runCommands|runTasks|search|vscode|web)$/;

export function foreignTools(name: string, format: Found['format'], servers: string[]): string[] | undefined {
  const mapped = (format === 'copilot' ? COPILOT_TOOLS : CLAUDE_TOOLS).get(name.toLowerCase().replace(/\/\*$/, ''));
  if (mapped || format !== 'copilot') return mapped;
  if (servers.includes(name)) return [`mcp__${name}__*`];
  const [, server, tool] = /^([\w.-]+)\/([\w.*-]+)$/.exec(name) ?? [];
  return server && !COPILOT_GROUPS.test(server) ? [`mcp__${server}__${tool}`] : undefined;
}
