import { isMap, isScalar, parseDocument } from 'yaml';
import { spanOf } from './yaml';

const HEADING = "# Baton's agents. Hover a key to see what it does, and press Ctrl+Space for more.\n";

const CHECKS = `
# Commands that run on the proposed changes before you review them.
# checks:
#   test: npm test
`;

/** A new file. It changes nothing until its comments are taken off. */
export const FILE_TEMPLATE = `${HEADING}agents:
  # api-coder:
  #   description: Changes the HTTP layer. # The coordinator routes by this.
  #   prompt: Keep handlers thin.
  #   tools: [Read, Glob, Grep, Edit, Write, "Bash(npm test *)"]
  #   writes: [src/api/**]
${CHECKS}`;

export const EMPTY_FILE = `${HEADING}agents:\n${CHECKS}`;

/** The text to insert, and where, so that a file gains an agent and keeps everything else as it is. */
export function agentInsertion(text: string, name: string, description: string): { offset: number; inserted: string } {
  const { contents, errors } = parseDocument(text, { uniqueKeys: false });
  const section = isMap(contents)
    ? contents.items.find(({ key }) => isScalar(key) && key.value === 'agents')
    : undefined;
  const isBlock = (node: unknown) => (isMap(node) ? !node.flow : !spanOf(node));
  if (errors.length > 0 || !isBlock(contents) || !isBlock(section?.value)) {
    throw new Error(
      'The file has a syntax error, or "agents" is not written one key to a line. Mend it, then try again.',
    );
  }

  const columnOf = (node: unknown) => {
    const start = spanOf(node)?.[0];
    return start === undefined ? undefined : start - (text.lastIndexOf('\n', start) + 1);
  };
  const margin = ' '.repeat(columnOf(contents) ?? 0);
  const step = ' '.repeat((columnOf(section?.value) ?? margin.length + 2) - margin.length);
  const fields = [
    `description: ${JSON.stringify(description)} # The coordinator routes by this.`,
    'prompt: |',
    `${step}Say how this agent should work.`,
    'tools: [Read, Glob, Grep] # Add Edit and Write to let it change files, or Bash to run commands.',
    '# writes: [src/**] # The only files that it may change.',
    '# model: sonnet',
  ];
  const lines = [...(section ? [] : ['agents:']), `${step}${name}:`, ...fields.map((field) => step + step + field)];

  const last = (spanOf(section?.value) ?? spanOf(section?.key) ?? spanOf(contents))?.[1] ?? text.length;
  const offset = text.indexOf('\n', last - 1) + 1 || text.length;
  const lineBreak = offset > 0 && text[offset - 1] !== '\n' ? '\n' : '';
  return { offset, inserted: lineBreak + lines.map((line) => `${margin}${line}\n`).join('') };
}
