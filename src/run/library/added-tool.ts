import * as z from 'zod';
import { ENGINE_TOOLS, TOOLS } from '../../roster/tool-names';
import { defineTool, type Tool } from '../../tools/tool';
import type { AddedTool } from './types';

export function toolFrom<Input>(tool: AddedTool<Input>, taken: string[]): Tool {
  const { name, description, inputSchema, readOnly } = tool;
  if (!/^[A-Za-z][\w-]{0,63}$/.test(name) || name.startsWith('mcp__'))
    throw new Error(`"${name}" cannot name a tool. Use up to 64 letters, digits, "_" and "-".`);
  if ([...Object.keys(TOOLS), ...ENGINE_TOOLS, 'Control', 'Specialists', ...taken].includes(name))
    throw new Error(`There is a tool named ${name} already.`);
  return defineTool({
    name,
    description,
    inputSchema,
    input: z.fromJSONSchema(inputSchema),
    effect: readOnly ? 'read' : 'external',
    title: () => name,
    async run(input, { approve, signal, origin }) {
      const confinement = 'unconfined, in the program that added it';
      if (!readOnly) await approve({ tool: name, subject: JSON.stringify(input), parts: [], confinement });
      return tool.run(input as Input, { signal, agent: origin.agent, subTask: origin.subTask });
    },
  });
}
