import * as z from 'zod';
import { someOf } from '../protocol/format';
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
      const paths = await searcher.list(scope, context);
      // A secret's name is no secret, but a path that a rule puts out of reach stays out of sight.
      const visible = (file: string) => context.mayShow(file) || isSecret(file);
      const first = firstInOrder(paths, visible);
      const last = first[MAX_PATHS - 1];
      const rest = last ? folderCounts(scope.base, paths, last, visible) : [];
      return first.join('\n') + (rest.length ? `\n[more in ${someOf(rest, MAX_FOLDERS)}]` : '') || 'No files.';
    },
  });

/** To sort and check every path would take longer than ripgrep took to find them. */
function firstInOrder(paths: string[], visible: (path: string) => boolean): string[] {
  const first: string[] = [];
  let bound: string | undefined;
  for (const path of paths) {
    if ((bound && path > bound) || !visible(path)) continue;
    if (first.push(path) < 2 * MAX_PATHS) continue;
    first.sort().length = MAX_PATHS;
    bound = first.at(-1);
  }
  return first.sort().slice(0, MAX_PATHS);
}

/** Tells the model where to look next: `src/ (120)`. */
function folderCounts(base: string, paths: string[], after: string, visible: (path: string) => boolean): string[] {
  const counts = new Map<string, number>();
  for (const path of paths) {
    if (path <= after) continue;
    const folder = path.slice(0, path.indexOf('/', base.length + 1) + 1) || `${base || '.'}/`;
    const count = counts.get(folder);
    if (count || visible(path)) counts.set(folder, (count ?? 0) + 1);
  }
  return [...counts].map(([folder, count]) => `${folder} (${count})`).sort();
}
