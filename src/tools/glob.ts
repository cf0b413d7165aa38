import * as z from 'zod';
import { someOf } from '../protocol/format';
import { scopeOf } from './search/scope';
import type { Searcher } from './search/searcher';
import { isSecret } from '../protocol/secrets';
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
      const tally = tallyBelow(scope.base, (file) => context.mayShow(file) || isSecret(file));
      await searcher.list(scope, context, tally.add);
      const { first, rest } = tally.result();
      return first.join('\n') + (rest.length ? `\n[more in ${someOf(rest, MAX_FOLDERS)}]` : '') || 'No files.';
    },
  });

/**
 * Keeps the first paths in order, and counts the rest by folder, which tells the model where to look next. To keep,
 * sort and check every path would take longer than ripgrep takes to find them.
 */
function tallyBelow(base: string, visible: (path: string) => boolean) {
  const first: string[] = [];
  let bound: string | undefined;
  const folders = new Map<string, { name: string; files: number }>();
  let latest: { name: string; files: number } | undefined;

  function count(path: string): void {
    const name = path.slice(0, path.indexOf('/', base.length + 1) + 1) || `${base || '.'}/`;
    // Ripgrep tends to stay in a folder, and comparing a name is cheaper than looking it up.
    if (name !== latest?.name) {
      latest = folders.get(name) ?? { name, files: 0 };
      folders.set(name, latest);
    }
    if (latest.files || visible(path)) latest.files++;
  }

  function trim(): void {
    first.sort().splice(MAX_PATHS).forEach(count);
    bound = first[MAX_PATHS - 1];
  }

  return {
    add: (path: string): void => {
      if (bound && path > bound) count(path);
      else if (visible(path) && first.push(path) >= 2 * MAX_PATHS) trim();
    },
    result() {
      trim();
      const rest = [...folders.values()].flatMap(({ name, files }) => (files ? `${name} (${files})` : []));
      return { first, rest: rest.sort() };
    },
  };
}
