/** Which files a search is about. */
import { basename, isAbsolute, sep } from 'node:path';
import picomatch from 'picomatch';
import { isWithin } from '../../protocol/paths';
import type { ToolContext } from '../tool';

export interface Scope {
  /** The workspace path of a folder or file. Empty for the whole workspace. */
  base: string;
  isFile: boolean;
  includes(path: string): boolean;
  /** Every included file has a name that fits one of these globs, so ripgrep can skip the rest unread. */
  names?: string[];
  /** Every file under `base` whose name fits `names` is included, so what ripgrep lists needs no second test. */
  byNameAlone?: boolean;
}

/** A glob with no slash fits a name at any depth. One with a slash starts at `path`, or at the workspace. */
export async function scopeOf(context: ToolContext, path: string | undefined, globs: string[] = []): Promise<Scope> {
  const { layer } = context;
  let base = await layer.resolve(path || '.');
  const stat = base ? await layer.stat(base) : undefined;
  if (base && !stat) throw new Error(`${base} does not exist. Leave path out to search the whole workspace.`);
  if (stat && stat.mode !== 'folder') return { base, isFile: true, includes: (file) => file === base };

  const from = base;
  const wanted: string[] = [];
  const unwanted: string[] = [];
  for (const glob of globs) (glob.startsWith('!') ? unwanted : wanted).push(await anchor(glob.replace(/^!/, '')));

  async function anchor(given: string): Promise<string> {
    const glob = (sep === '\\' ? given.replaceAll('\\', '/') : given).replace(/\/$/, '/**');
    if (!glob.includes('/')) return `**/${glob}`;
    // A folder such as app/[id] or app/(shop) is spelled like a glob, so the longest real one is taken as it is.
    const parts = glob.split('/');
    const wild = parts.findIndex((part) => /[*?{]/.test(part));
    for (let depth = wild < 0 ? parts.length - 1 : wild; depth > 0; depth--) {
      const head = parts.slice(0, depth).join('/') || '/';
      for (const start of from && !isAbsolute(head) ? [`${from}/${head}`, head] : [head]) {
        const folder = await layer.resolve(start);
        if (!isWithin(from, folder) || (folder && (await layer.stat(folder))?.mode !== 'folder')) continue;
        if (globs.length === 1 && given === globs[0]) base = folder;
        return under(folder, parts.slice(depth).join('/'));
      }
    }
    return under(from, glob);
  }

  const fits = wanted.map(matcherOf);
  const excluded = unwanted.flatMap((glob) => [glob, `${glob}/**`]).map(matcherOf);
  const names = wanted.map((glob) => glob.slice(glob.lastIndexOf('/') + 1));
  const plain =
    names.length > 0 &&
    names.every((name) => /^[\w.*?-]*(\{[\w.-]+(,[\w.-]+)+\}[\w.*?-]*)?$/.test(name) && !name.includes('..'));
  const selective = plain && !names.some((name) => /^\**$/.test(name));
  return {
    base,
    isFile: false,
    includes: (file) =>
      isWithin(base, file) &&
      (!fits.length || fits.some((glob) => glob.test(file))) &&
      !excluded.some((glob) => glob.test(file)),
    names: selective && !wanted.some((glob) => /[{(][^})]*\//.test(glob)) ? names : undefined,
    byNameAlone: selective && !excluded.length && wanted.every((glob, at) => glob === under(base, `**/${names[at]}`)),
  };
}

/** A glob for a name at any depth is matched against the name alone, which is several times faster on a long list. */
function matcherOf(glob: string): Pick<RegExp, 'test'> {
  const name = /^\*\*\/([^/]*)$/.exec(glob)?.[1];
  const pattern = picomatch.makeRe(name || glob, { dot: true });
  return name ? { test: (path) => pattern.test(path.slice(path.lastIndexOf('/') + 1)) } : pattern;
}

export const escapeGlob = (path: string): string => path.replace(/[\\*?[\]{}()!+@|]/g, '\\$&');

const under = (folder: string, glob: string): string => (folder ? `${escapeGlob(folder)}/${glob}` : glob);

/** Models list several globs with spaces or commas between them, but a name can hold a space too. */
export function splitGlobs(list = ''): string[] {
  const parts = list.match(/(?:\{[^}]*\}|[^\s,])+/g) ?? [];
  return parts.every((part) => /[*.]|^!/.test(part)) ? parts : [list.trim()];
}

export function narrowToNames(scope: Scope, names: string[]): Scope {
  const fits = picomatch(names, { dot: true });
  return {
    ...scope,
    byNameAlone: false,
    names: scope.names ?? names,
    includes: (path) => scope.includes(path) && fits(basename(path)),
  };
}
