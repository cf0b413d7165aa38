/** What each tool does, in the words of completions and the reference page. */
export const TOOLS: Record<string, string> = {
  Read: 'Reads a file or an image.',
  Glob: 'Finds files by name.',
  Grep: 'Searches the text of files.',
  Diff: 'Shows the proposed changes.',
  Git: 'Reads history: log, show and blame.',
  Code: "Asks the editor's language services for definitions, references and problems.",
  Edit: 'Stages a change to part of a file.',
  Write: 'Stages a whole file.',
  Move: 'Stages a rename.',
  Delete: 'Stages a deletion.',
  Replace: 'Stages a replacement across a glob.',
  Bash: 'Runs a command on the staged view, by approval.',
  WebFetch: 'Fetches a page, by approval.',
  WebSearch: 'Searches the web, by approval.',
  Ask: 'Asks the user a question.',
  Handoff: 'Hands a direct chat to another agent.',
};

/** The engine gives these to the agents that need them. */
export const ENGINE_TOOLS = ['Report', 'Plan', 'Skill'];

export const EDITING_TOOLS = ['Edit', 'Write', 'Move', 'Delete', 'Replace'];

/** Splits `Bash(npm test *)` into its tool and its pattern. */
export function splitRule(rule: string): { tool: string; pattern?: string } {
  const open = rule.indexOf('(');
  if (open < 0 || !rule.endsWith(')')) return { tool: rule };
  return { tool: rule.slice(0, open).trim(), pattern: rule.slice(open + 1, -1).trim() };
}

/** Splits `Read, Bash(a, b)` at the commas outside brackets. */
export function splitList(text: string): string[] {
  if (!/[({]/.test(text)) return tidied(text.split(/[,\n]/));
  const items = [''];
  let depth = 0;
  for (const character of text) {
    if (character === '(' || character === '{') depth++;
    if (character === ')' || character === '}') depth--;
    if (depth <= 0 && (character === ',' || character === '\n')) items.push('');
    else items[items.length - 1] += character;
  }
  return tidied(items);
}

const tidied = (items: string[]) => items.map((item) => item.trim()).filter(Boolean);

/** Providers refuse any other character in a tool's name. */
export const mcpName = (name: string): string => name.replaceAll(/[^\w*-]/g, '_');

/** The server in `mcp__server__tool`. */
export const serverOf = (tool: string): string | undefined => /^mcp__(.+?)(?:__|$)/.exec(tool)?.[1];

/** What an agent can do, in a few words. */
export function abilities(rules: readonly string[]): string[] {
  const tools = new Set(rules.map((rule) => splitRule(rule).tool));
  return [
    ...(EDITING_TOOLS.some((tool) => tools.has(tool)) ? ['edits'] : []),
    ...(rules.includes('Bash') ? ['runs commands'] : rules.filter((rule) => rule.startsWith('Bash('))),
    ...(tools.has('WebFetch') || tools.has('WebSearch') ? ['web'] : []),
    ...new Set(
      [...tools]
        .filter((tool) => !Object.hasOwn(TOOLS, tool))
        .map((tool) => (serverOf(tool) ? `MCP ${serverOf(tool)}` : tool)),
    ),
  ];
}
