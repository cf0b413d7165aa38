import * as z from 'zod';
import { excerpt } from './excerpt';
import { defineTool } from './tool';

export const readTool = defineTool({
  name: 'Read',
  description: 'Read a text file or image. The "N→" before every tenth line is its number, not file content.',
  input: z.object({
    file_path: z.string(),
    offset: z.int().optional().describe('First line'),
    limit: z.int().min(0).optional(),
  }),
  effect: 'read',
  title: ({ file_path, offset }) => `Read ${file_path}${offset && offset > 1 ? `:${offset}` : ''}`,
  async run({ file_path, ...range }, context) {
    const path = await context.readable(file_path);
    const block = await excerpt(context.layer, path, range);
    context.seen.add(path);
    const line = range.offset && range.offset > 1 ? range.offset : undefined;
    return { content: block.type === 'text' ? block.text : [block], detail: { kind: 'file', path, line } };
  },
});
