import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { absolutePath, foldersAbove, locate } from '../staging/workspace';
import { numbered } from './excerpt';
import { decodeFile } from './files';
import { capture } from './process';
import { isSecret } from '../protocol/secrets';
import { defineTool, type ToolContext } from './tool';
import { pageOfText, withheldNote } from './wording';

const DEFAULT_COMMITS = 20;
const MAX_COMMITS = 500;
/** No leading dash, which would make it an option. */
const REVISION = /^[\p{L}\p{N}_@][\p{L}\p{N}_@./{}~^+#-]*$/u;

/** A repository's config can name programs for git to run. These settings keep all of them out of the commands here. */
const SETTINGS = ['core.fsmonitor=false', 'core.quotePath=false', 'log.showSignature=false', 'log.follow=false'];
const PLAIN_DIFFS = ['--no-ext-diff', '--no-textconv', '--no-color', '--submodule=short', '--relative'];
/** In a partial clone, a missing object would otherwise be fetched, by a transport that the config names. */
const OFFLINE = { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: '', GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0' };

const input = z.object({
  command: z.enum(['log', 'show', 'blame']),
  ref: z.string().optional().describe('Commit; a range for log; commit:path for show'),
  path: z.string().optional(),
  lines: z
    .string()
    .regex(/^\d+[-,]\d+$/, 'Write from-to, such as 10-40.')
    .optional()
    .describe('from-to'),
  search: z.string().optional().describe('log: commits that add or remove this text'),
  limit: z.int().min(1).optional(),
  offset: z.int().min(0).optional(),
});
type Input = z.infer<typeof input>;

export const gitTool = defineTool({
  name: 'Git',
  description: 'Read committed history.',
  input,
  effect: 'read',
  needsTrust: true,
  title: ({ command, ref, path }) => ['Git', command, ref, path].filter(Boolean).join(' '),
  async run(input, context) {
    const [, ref, refPath] = /^([^:]*)(?::(.+))?$/.exec(input.ref ?? '') ?? [];
    if (ref === undefined || (ref && !REVISION.test(ref))) {
      throw new Error('ref must name a commit or range, such as HEAD~2 or main..topic. It takes no options.');
    }
    const repository = await repositoryOf(context, refPath ?? input.path ?? '.');
    const command = refPath && input.command === 'show' ? fileAt : { log, show, blame }[input.command];
    return pageOfText(await command(repository, { ...input, ref: ref || 'HEAD' }), input.offset);
  },
});

interface Repository {
  context: ToolContext;
  /** The workspace path that was asked about, and the same as git takes it. */
  path: string;
  inner: string;
  git(...args: string[]): Promise<Buffer>;
  /** Takes a path as git prints it. */
  mayShow(inner: string): boolean;
}
type Request = Input & { ref: string };

/** The innermost repository around a path, so that submodules and nested clones answer for their own files. */
async function repositoryOf(context: ToolContext, given: string): Promise<Repository> {
  const { workspace } = context.layer;
  const path = await context.readable(given);
  const absolute = absolutePath(workspace, path);
  // The gate asks about a secret that exists, but history also holds those that were deleted or replaced.
  if (isSecret(path) && (!existsSync(absolute) || (await context.layer.overlay()).has(path)))
    await context.approve({ tool: 'Read', subject: path, parts: [path] });

  const root = workspace.roots.length > 1 ? locate(workspace, path).root.name : '';
  const folder =
    [...foldersAbove(path), path].findLast((at) => existsSync(join(absolutePath(workspace, at), '.git'))) ?? root;
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG)/.test(name));
  const env = { ...Object.fromEntries(inherited), ...OFFLINE };
  const options = ['-C', absolutePath(workspace, folder), '--no-pager', ...SETTINGS.flatMap((pair) => ['-c', pair])];
  return {
    context,
    path,
    inner: (folder ? path.slice(folder.length + 1) : path) || '.',
    async git(...args) {
      // Windows looks for a program in the working folder first, so that must not be the workspace.
      const output = await capture('git', [...options, ...args], {
        cwd: dirname(process.execPath),
        env,
        signal: context.signal,
      });
      if (output.cut) throw new Error('There is too much to show. Narrow it to a path.');
      if (output.code !== 0) throw new Error(output.stderr.replace(/^fatal: /, 'git: ') || 'git failed.');
      return output.stdout;
    },
    mayShow(inner) {
      const file = folder ? `${folder}/${inner}` : inner;
      return file === path || (!isSecret(file) && context.mayShow(file));
    },
  };
}

async function log(
  { git, inner, path, context, mayShow }: Repository,
  { ref, search, limit = DEFAULT_COMMITS }: Request,
) {
  const shown = Math.min(limit, MAX_COMMITS);
  const isFile = inner !== '.' && (await context.layer.stat(path))?.mode !== 'folder';
  const selection = search
    ? [`-S${search}`, '--name-only', '--no-renames', `--max-count=${MAX_COMMITS}`]
    : [`--max-count=${shown + 1}`, ...(isFile ? ['--follow'] : [])];
  const format = ['-z', '--date=short', '--format=%x01%h %ad %an: %s'];
  const output = await git('log', ...PLAIN_DIFFS, ...format, ...selection, ref, '--', `:(literal)${inner}`);
  const commits = output
    .toString()
    .split('\x01')
    .slice(1)
    .flatMap((record) => {
      const [headline = '', ...files] = record.split(/\0\n?/).filter(Boolean);
      // A commit that is found only through a secret file would confirm a guess at its content.
      return search && !files.some(mayShow) ? [] : [headline];
    });
  const more = commits.length > shown ? '\n[there are more; raise limit, or start at an older ref]' : '';
  return commits.slice(0, shown).join('\n') + more || 'No commits.';
}

async function show({ git, inner, mayShow }: Repository, { ref }: Request): Promise<string> {
  // Only a commit: the id of a blob would show a file without its name.
  const commit = ['show', ...PLAIN_DIFFS, '--diff-merges=first-parent', `${ref}^{commit}`];
  const paths = ['--', `:(literal)${inner}`];
  const names = await git(...commit, '--format=', '--name-only', '--no-renames', '-z', ...paths);
  const hidden = names
    .toString()
    .split('\0')
    .filter((name) => name && !mayShow(name));
  const excluded = hidden.map((name) => `:(exclude,literal)${name}`);
  const [message, patch] = await Promise.all([
    git('show', '--no-patch', '--date=short', '--format=%h %ad %an%n%B', `${ref}^{commit}`, '--'),
    git(...commit, '--format=', '--patch', ...paths, ...excluded),
  ]);
  return `${message.toString().trimEnd()}${withheldNote(hidden)}\n\n${patch.toString() || '[no changes to show here]'}`;
}

async function fileAt({ git, inner, path, context }: Repository, { ref, lines }: Request): Promise<string> {
  const file = await decodeFile(context.layer, path, await git('cat-file', 'blob', `${ref}^{commit}:./${inner}`));
  if (!file) throw new Error(`${path} is binary.`);
  const [from = 1, to] = lines?.split(/[-,]/).map(Number) ?? [];
  return numbered(file.text, { offset: from, limit: to && Math.max(1, to - from + 1) }, 'give lines from');
}

/** Always of a commit, because to blame the working file git would run the repository's filters on it. */
async function blame({ git, inner }: Repository, { ref, lines }: Request): Promise<string> {
  if (inner === '.') throw new Error('blame needs the path of a file.');
  const range = lines ? ['-L', lines.replace('-', ',')] : [];
  const output = await git('blame', '--no-textconv', '--line-porcelain', ...range, `${ref}^{commit}`, '--', inner);
  const rows = [`[as of ${ref}; later changes may have moved the lines]`];
  let previous: string | undefined;
  for (const [, id = '', line, fields = '', text] of output
    .toString()
    .matchAll(/([\da-f]{40,}) \d+ (\d+)[^\n]*\n([^]*?)\n\t([^\n]*)\n/g)) {
    const field = (name: string) => new RegExp(`^${name} (.*)`, 'm').exec(fields)?.[1] ?? '';
    if (id !== previous) {
      const date = new Date(Number(field('author-time')) * 1000).toISOString().slice(0, 10);
      rows.push(`[${id.slice(0, 8)} ${date} ${field('author')}: ${field('summary')}]`);
    }
    rows.push((id === previous ? '' : `${line}→`) + text?.replace(/\r$/, ''));
    previous = id;
  }
  return rows.join('\n');
}
