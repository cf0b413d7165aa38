import { runInNewContext } from 'node:vm';
import * as z from 'zod';
import { messageOf, plural, someOf } from '../protocol/format';
import type { TextEdit } from '../staging/text';
import { decodeFile, readBytes, stageText, type TextChange } from './files';
import { changeText, literalEdits, withLf } from './line-ends';
import { scopeOf, splitGlobs } from './search/scope';
import { escapeRegex } from './search/patterns';
import type { Searcher } from './search/searcher';
import { defineTool } from './tool';
import { withheldNote } from './wording';

const MAX_FILES = 5000;
const MAX_LISTED = 50;
const REGEX_TIMEOUT_MS = 1000;
const PREFILTER_CHARACTERS = 200;

export const replaceTool = (searcher: Searcher) =>
  defineTool({
    name: 'Replace',
    description: 'Replace text in all files of a glob. With regex, new_string may use $1.',
    input: z.object({
      glob: z.string().min(1),
      old_string: z.string().min(1),
      new_string: z.string(),
      regex: z.boolean().optional(),
    }),
    effect: 'stage',
    title: ({ glob, old_string }) => `Replace ${old_string} in ${glob}`,
    async run({ glob, old_string, new_string, regex }, context) {
      const search = withLf(old_string);
      const pattern = regex ? new RegExp(search, /\\[pPu]\{/.test(search) ? 'gmu' : 'gm') : undefined;
      const scope = await scopeOf(context, undefined, splitGlobs(glob));
      // Ripgrep only picks the candidates. The edits are found in each file's decoded text.
      const candidates = pattern ? search : escapeRegex([...search].slice(0, PREFILTER_CHARACTERS).join(''));
      const query = { pattern: candidates, mode: 'files_with_matches', multiline: true } as const;
      const { files, withheld, cut } = await searcher.search(scope, query, context);
      if (cut || files.length > MAX_FILES) throw new Error(`Over ${MAX_FILES} files match. Narrow the glob.`);

      const changes: (TextChange & { count: number })[] = [];
      for (const [path] of files) {
        context.signal.throwIfAborted();
        try {
          const file = await decodeFile(context.layer, path, await readBytes(context.layer, path));
          if (!file) continue;
          const plain = withLf(file.text);
          const edits = pattern ? regexEdits(plain, pattern, new_string) : literalEdits(plain, search, new_string);
          const change = await changeText(path, file, edits);
          if (change.after === change.before) continue;
          await context.writable(path);
          changes.push({ ...change, count: edits.length });
        } catch (error) {
          if (context.signal.aborted) throw error;
          throw new Error(
            `Nothing was replaced, because of ${path}; a narrower glob can leave it out. ${messageOf(error)}`,
          );
        }
      }

      const skipped = withheldNote(withheld);
      if (!changes.length) throw new Error(`Nothing in ${glob} would change. Check the text with Grep.${skipped}`);
      const counts = someOf(
        changes.map(({ path, count }) => `${path} (${count})`),
        MAX_LISTED,
      );
      return stageText(context, changes, `Replaced in ${plural(changes.length, 'file')}: ${counts}${skipped}`);
    },
  });

function regexEdits(text: string, pattern: RegExp, template: string): TextEdit[] {
  return matchesOf(text, pattern).map((match) => ({
    start: match.index,
    end: match.index + match[0].length,
    text: template.replace(/\$(?:([$&])|(\d\d?)|\{(\d+)\}|<(\w+)>)/g, (token, sign, plain, braced, name) => {
      if (sign) return sign === '$' ? '$' : match[0];
      if (name) return match.groups && name in match.groups ? (match.groups[name] ?? '') : token;
      const digits: string = plain ?? braced;
      const group = Number(digits) < match.length || braced ? digits : digits.slice(0, 1);
      return Number(group) < match.length ? (match[Number(group)] ?? '') + digits.slice(group.length) : token;
    }),
  }));
}

/** A pattern that backtracks without end would freeze the editor, and only a VM's time-out can interrupt it. */
function matchesOf(text: string, pattern: RegExp): RegExpExecArray[] {
  try {
    return runInNewContext('find()', { find: () => [...text.matchAll(pattern)] }, { timeout: REGEX_TIMEOUT_MS });
  } catch {
    throw new Error('The regex is too slow there. Avoid nested repetition, such as (a+)+.');
  }
}
