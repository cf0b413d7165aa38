/** The tool and model names of Claude Code and Copilot. A name maps only to tools that can do no more than it can. */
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

/** The oldest version of each family that can still be called. */
const OLDEST: Record<string, number> = { haiku: 4.5, sonnet: 4.6, opus: 4.6, fable: 5 };

/**
 * The first of a file's models that Baton can name. Failing that, `lacking` is set, and `model` is the current one of
 * the same family, if there is one.
 */
export function foreignModel(written: string[]): { model?: string; lacking?: boolean } {
  let family: string | undefined;
  for (const name of written) {
    const id = name.toLowerCase().replace(/\s*(\(.*\)|\[1m\])$/, '');
    if (id === 'inherit' || Object.hasOwn(OLDEST, id)) return { model: id };
    if (/^[\w-]+\/\S+$/.test(name)) return { model: name };
    const line = Object.keys(OLDEST).find((each) => id.includes(each));
    if (!line) continue;
    const [, major, minor] = /(\d+)(?:[.-](\d)(?!\d))?/.exec(id) ?? [];
    if (Number(`${major}.${minor ?? 0}`) >= (OLDEST[line] ?? 0)) {
      return { model: ['claude', line, major, minor].filter(Boolean).join('-') };
    }
    family ??= line;
  }
  return { model: family, lacking: true };
}
