import * as z from 'zod';
import { scopeOf } from './search/scope';
import type { Searcher } from './search/searcher';
import { isSecret } from './secrets';
import { defineTool } from './tool';

const MAX_PATHS = 250;
const MAX_FOLDERS = 30;

export const globTool = (searcher: Searcher) =>
  defineTool({
    name: 'Glob',
    description: 'List files by glob. Skips ignored folders unless named.',
    input: z.object({ pattern: z.string().min(1), path: z.string().optional() }),
    effect: 'read',
    title: ({ pattern, path }) => `Glob ${pattern}${path ? ` in ${path}` : ''}`,
    async run({ pattern, path }, context) {
      const scope = await scopeOf(context, path, [pattern]);
      // A secret's name is no secret, but a path that a rule puts out of reach stays out of sight.
      const paths = (await searcher.list(scope, context)).filter((file) => context.mayShow(file) || isSecret(file));
      if (paths.length <= MAX_PATHS) return paths.join('\n') || 'No files.';
      const rest = paths.slice(MAX_PATHS);
      return `${paths.slice(0, MAX_PATHS).join('\n')}\n[${rest.length} more, in ${folderCounts(scope.base, rest)}]`;
    },
  });

/** Tells the model where to look next: `src/ (120), test/ (40)`. */
function folderCounts(base: string, paths: string[]): string {
  const counts = new Map<string, number>();
  for (const path of paths) {
    const folder = path.slice(0, path.indexOf('/', base.length + 1) + 1) || `${base || '.'}/`;
    counts.set(folder, (counts.get(folder) ?? 0) + 1);
  }
  const listed = [...counts].slice(0, MAX_FOLDERS).map(([folder, count]) => `${folder} (${count})`);
  return listed.join(', ') + (counts.size > MAX_FOLDERS ? ', …' : '');
}
