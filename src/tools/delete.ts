import * as z from 'zod';
import { plural } from '../protocol/format';
import { filesAt } from './folder';
import type { Searcher } from './search/searcher';
import { defineTool } from './tool';

export const deleteTool = (searcher: Searcher) =>
  defineTool({
    name: 'Delete',
    description: 'Delete a file or folder.',
    input: z.object({ path: z.string() }),
    effect: 'stage',
    title: ({ path }) => `Delete ${path}`,
    async run({ path }, context) {
      const { isFolder, paths } = await filesAt(searcher, context, path);
      for (const file of paths) await context.writable(file, { keepLink: true });
      for (const file of paths) await context.layer.remove(file);
      return isFolder ? `Deleted ${plural(paths.length, 'file')}. Ignored files stay.` : 'Deleted.';
    },
  });
