import * as z from 'zod';
import { plural } from '../protocol/format';
import { isWithin } from '../protocol/paths';
import { writableAndKnown } from './files';
import { filesAt } from './folder';
import type { Searcher } from './search/searcher';
import { defineTool } from './tool';

export const moveTool = (searcher: Searcher) =>
  defineTool({
    name: 'Move',
    description: 'Rename a file or folder.',
    input: z.object({ from: z.string(), to: z.string() }),
    effect: 'stage',
    title: ({ from, to }) => `Move ${from} to ${to}`,
    async run({ from, to }, context) {
      const { layer, seen } = context;
      const { base, isFolder, paths } = await filesAt(searcher, context, from);
      const found = await layer.resolve(to, { keepLink: true });
      // On a disk that ignores case, the new spelling resolves to the old one.
      const respelled =
        found === base ? base.replace(/[^/]*$/, () => /([^/\\]*)[/\\]*$/.exec(to)?.[1] ?? '') : undefined;
      const destination = respelled?.toLowerCase() === base.toLowerCase() ? respelled : found;
      if (isWithin(base, destination)) throw new Error(`${base} cannot move onto or into itself.`);

      const moves = paths.map((path) => ({ source: path, target: destination + path.slice(base.length) }));
      for (const { source, target } of moves) {
        await writableAndKnown(context, source, { keepLink: true });
        await context.writable(target, { keepLink: true });
        const taken = !respelled && (await layer.stat(target));
        if (taken && taken.mode === 'folder') throw new Error(`${target} is a folder. Give the whole new path.`);
        if (taken) throw new Error(`${target} exists. Delete it first, or choose another name.`);
      }
      for (const { source, target } of moves) {
        await layer.move(source, target);
        if (seen.delete(source)) seen.add(target);
      }
      if (isFolder) return `Moved ${plural(moves.length, 'file')}. Ignored files stay.`;
      return { content: 'Moved.', detail: { kind: 'file', path: destination } };
    },
  });
