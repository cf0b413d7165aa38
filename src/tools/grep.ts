import { isUtf8 } from 'node:buffer';
import * as z from 'zod';
import type { View } from '../staging/view';
import { decodeFile } from './files';
import type { FileRows, Query } from './search/query';
import { narrowToNames, scopeOf, splitGlobs } from './search/scope';
import type { Searcher } from './search/searcher';
import { schemaOf } from './spec';
import { defineTool } from './tool';
import { withheldNote } from './wording';

const DEFAULT_ROWS = 250;
const MAX_CHARACTERS = 40_000;

const count = z.int().min(0).optional();
const offered = z.object({
  pattern: z.string().min(1),
  path: z.string().optional(),
  glob: z.string().optional(),
  output_mode: z.enum(['files_with_matches', 'content', 'count']).optional(),
  '-i': z.boolean().optional(),
  '-C': count,
  multiline: z.boolean().optional(),
  head_limit: count,
  offset: count,
});
/** Models know these from other tools. They work, but listing them would cost tokens on every request. */
const input = offered.extend({
  type: z
    .string()
    .regex(/^[\w+-]*$/)
    .optional(),
  '-A': count,
  '-B': count,
  context: count,
  '-o': z.boolean().optional(),
});
type Input = z.infer<typeof input>;

export const grepTool = (searcher: Searcher) =>
  defineTool({
    name: 'Grep',
    description: 'Search files by ripgrep regex. Gives paths by default. Skips ignored folders unless named.',
    input,
    inputSchema: schemaOf(offered),
    effect: 'read',
    title: ({ pattern, path, glob }) => `Grep ${pattern}${path || glob ? ` in ${path || glob}` : ''}`,
    async run(input, context) {
      let scope = await scopeOf(context, input.path, splitGlobs(input.glob));
      if (input.type && !scope.isFile) scope = narrowToNames(scope, await searcher.namesOfType(input.type));
      const query = queryOf(input);
      const { files, withheld, cut } = await searcher.search(scope, query, context);

      const total = files.reduce((sum, [, rows]) => sum + rows.length, 0);
      const offset = input.offset ?? 0;
      const page = pageOf(files, offset, input.head_limit === 0 ? Infinity : (input.head_limit ?? DEFAULT_ROWS));
      const next = offset + page.reduce((sum, [, rows]) => sum + rows.length, 0);
      const shown =
        query.mode === 'content'
          ? await Promise.all(page.map(([path, rows]) => linesOf(context.layer, path, rows)))
          : page.map(([path, [matches]]) => (query.mode === 'count' ? `${path}:${matches}` : path));
      return (
        [
          shown.join('\n') || (total ? `There are only ${total} results.` : 'No matches.'),
          cut && '[too many matches to search it all; narrow the search]',
          !cut && next < total && `[${total - next} more; narrow the search, or go on with offset ${next}]`,
        ]
          .filter(Boolean)
          .join('\n') + withheldNote(withheld)
      );
    },
  });

function queryOf(input: Input): Query {
  const around = input['-C'] ?? input.context;
  const [before, after, onlyMatching] = [input['-B'] ?? around, input['-A'] ?? around, input['-o']];
  const mode = input.output_mode ?? (before || after || onlyMatching ? 'content' : 'files_with_matches');
  return {
    pattern: input.pattern,
    mode,
    ignoreCase: input['-i'],
    multiline: input.multiline,
    onlyMatching,
    before,
    after,
  };
}

function pageOf(files: FileRows[], offset: number, limit: number): FileRows[] {
  const page: FileRows[] = [];
  let [skip, rowsLeft, room] = [offset, limit, MAX_CHARACTERS];
  for (const [path, all] of files) {
    const rows = all.slice(skip, skip + rowsLeft).filter((row) => (room -= row.length + 1) >= 0);
    skip = Math.max(0, skip - all.length);
    if (rows.length) page.push([path, rows]);
    rowsLeft -= rows.length;
    if (rows.length) room -= path.length;
    if (room <= 0 || !rowsLeft) break;
  }
  return page;
}

/** The path once, then `12:match` and `13-context` rows. */
async function linesOf(view: View, path: string, rows: string[]): Promise<string> {
  const bytes = Buffer.from(rows.join('\n'), 'latin1');
  const legacy = isUtf8(bytes) ? undefined : await decodeFile(view, path, bytes);
  return `${path}\n${legacy?.text ?? bytes.toString()}`;
}
