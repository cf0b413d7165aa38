/** Lists and searches a view: the disk through ripgrep, with staged and unsaved files in place of what they cover. */
import { existsSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { isWithin } from '../../protocol/paths';
import type { View } from '../../staging/view';
import { type Workspace, workspacePath } from '../../staging/workspace';
import { isSecret } from '../../protocol/secrets';
import type { ToolContext } from '../tool';
import { NOT_UTF8, overlayAsUtf8 } from './legacy';
import { type Found, searchTree } from './passes';
import type { FileRows, Query } from './query';
import { runRipgrep } from './ripgrep';
import { escapeGlob, type Scope } from './scope';
import { SPILLED_NAMES, withSpilled } from './spill';

const SECRETS_FRESH_MS = 60_000;

interface Matches extends Found {
  /** By workspace path, in order. */
  files: FileRows[];
  /** Files that were left out because they may hold secrets. It does not depend on the pattern. */
  withheld: string[];
}

type Visit = (path: string) => unknown;

export interface Searcher {
  /** Visits each file as ripgrep finds it, in no order. */
  list(scope: Scope, context: ToolContext, visit: Visit): Promise<void>;
  search(scope: Scope, query: Query, context: ToolContext): Promise<Matches>;
  /** The globs for the names of one of ripgrep's file types. */
  namesOfType(type: string): Promise<string[]>;
}

/** Where ripgrep runs for one root. `prefix` turns what it prints into a workspace path. */
interface Place {
  cwd: string;
  target: string;
  prefix: string;
  /** Arguments that leave out roots inside this one, whose files go by their own root's name. */
  skip: string[];
}

export function createSearcher(binary: string): Searcher {
  const secrets = new Map<string, Promise<string[]>>();
  let types: Promise<string> | undefined;

  async function eachPath({ cwd, target, prefix, skip }: Place, args: string[], visit: Visit, signal?: AbortSignal) {
    const decoder = new StringDecoder();
    let unfinished = '';
    // Each path is printed as `./path` and a NUL.
    function consume(chunk: Buffer): void {
      const text = unfinished + decoder.write(chunk);
      let start = 0;
      for (let end; (end = text.indexOf('\0', start)) >= 0; start = end + 1) visit(prefix + text.slice(start + 2, end));
      unfinished = text.slice(start);
    }
    await runRipgrep(binary, [...skip, ...args, '--', target], { cwd, signal, consume });
  }

  /** To name only the secret files that match would let a model guess their content, one pattern at a time. */
  function secretsOnDisk(place: Place): Promise<string[]> {
    const key = [place.cwd, place.target, place.prefix].join('\0');
    const known = secrets.get(key);
    if (known) return known;
    const found: string[] = [];
    const paths = eachPath(place, ['--files'], (path) => isSecret(path) && found.push(path)).then(
      () => found,
      () => found,
    );
    secrets.set(key, paths);
    setTimeout(() => secrets.delete(key), SECRETS_FRESH_MS).unref();
    return paths;
  }

  return {
    async list(scope, { layer, signal }, visit) {
      const overlay = await layer.overlay();
      const isCovered = quickLookup(overlay);
      const onDisk: Visit = (path) => (scope.byNameAlone || scope.includes(path)) && !isCovered(path) && visit(path);
      const args = ['--files', ...nameFilter(scope.names)];
      await Promise.all(placesOf(layer.workspace, scope).map((place) => eachPath(place, args, onDisk, signal)));
      for (const [path, content] of overlay) if (content && scope.includes(path)) visit(path);
    },

    async search(scope, query, context) {
      const { layer, signal } = context;
      const overlay = new Map(await layer.overlay());
      const places = placesOf(layer.workspace, scope).filter(() => !overlay.has(scope.base));
      const named = scope.isFile && (await context.readable(scope.base));
      const mayShow = (path: string) => path === named || context.mayShow(path);
      if (/\P{ASCII}/u.test(query.pattern)) {
        const probe = [...nameFilter(scope.names), '--files-with-matches', `--regexp=${NOT_UTF8}`];
        const suspects: string[] = [];
        await Promise.all(places.map((place) => eachPath(place, probe, (path) => suspects.push(path), signal)));
        await overlayAsUtf8(layer, overlay, [...suspects, ...overlay.keys()].filter(scope.includes), signal);
      }
      const staged = stagedIn(overlay, scope);
      const files: FileRows[] = [];
      let cut = false;

      async function searchPlace(
        place: Place | undefined,
        spill?: { folder: string; paths: ReadonlyMap<string, string[]> },
      ) {
        const targets = [place?.target, spill?.folder].filter((target) => target !== undefined);
        const args = [
          '--with-filename',
          '--crlf',
          ...(place?.skip ?? []),
          ...nameFilter(scope.names && [...scope.names, SPILLED_NAMES]),
          '--',
          ...targets,
        ];
        const found = await searchTree({ binary, cwd: place?.cwd ?? spill?.folder ?? '.', args }, query, signal);
        cut ||= found.cut;
        for (const [printed, rows] of found.files) {
          const onDisk = place && printed.startsWith('./') ? place.prefix + printed.slice(2) : undefined;
          if (!onDisk) for (const path of spill?.paths.get(basename(printed)) ?? []) files.push([path, rows]);
          else if (!overlay.has(onDisk) && scope.includes(onDisk) && mayShow(onDisk)) files.push([onDisk, rows]);
        }
      }

      const [first, ...others] = places;
      const shown = staged.filter(([path]) => mayShow(path));
      const [hidden] = await Promise.all([
        Promise.all(scope.isFile ? [] : places.map(secretsOnDisk)),
        shown.length
          ? withSpilled(shown, (folder, paths) => searchPlace(first, { folder, paths }))
          : first && searchPlace(first),
        ...others.map((place) => searchPlace(place)),
      ]);
      const untouched = hidden.flat().filter((path) => !overlay.has(path) && scope.includes(path));
      return {
        files: files.sort((a, b) => (a[0] < b[0] ? -1 : 1)),
        withheld: [...untouched, ...staged.map(([path]) => path).filter(isSecret)]
          .filter((path) => !mayShow(path))
          .sort(),
        cut,
      };
    },

    async namesOfType(type) {
      types ??= runRipgrep(binary, ['--type-list'], { cwd: sep }).then(({ stdout }) => stdout.toString());
      const row = (await types).split(/\r?\n/).find((line) => line.startsWith(`${type}: `));
      // Models also give an extension, such as tsx, which is no type.
      return row ? row.slice(type.length + 2).split(', ') : [`*.${type}`];
    },
  };
}

function placesOf({ roots }: Workspace, { base }: Scope): Place[] {
  return roots.flatMap((root) => {
    const name = roots.length > 1 ? root.name : '';
    if (base && !isWithin(name, base)) return [];
    const inside = name ? base.slice(name.length + 1) : base;
    if (!existsSync(join(root.path, inside))) return [];
    const nested = roots.flatMap((other) => workspacePath({ roots: [root] }, other.path) || []);
    const skip = nested.map((path) => `--glob=!/${escapeGlob(path)}`);
    return [{ cwd: root.path, target: `./${inside}`, prefix: name && `${name}/`, skip }];
  });
}

/** Hashing each of a workspace's paths would cost a tenth of listing them, so a few characters rule most out first. */
function quickLookup(paths: ReadonlyMap<string, unknown>): (path: string) => boolean {
  const sketch = (path: string, { length } = path) =>
    (length << 16) ^ (path.charCodeAt(length >> 1) << 8) ^ path.charCodeAt(length - 6);
  const sketches = new Set([...paths.keys()].map((path) => sketch(path)));
  return (path) => sketches.has(sketch(path)) && paths.has(path);
}

function stagedIn(overlay: Awaited<ReturnType<View['overlay']>>, scope: Scope): [string, Uint8Array][] {
  return [...overlay].flatMap(([path, content]) =>
    content && content.mode !== 'link' && scope.includes(path) ? [[path, content.bytes] as [string, Uint8Array]] : [],
  );
}

/** A file type, because `--glob` would override the ignore files. */
function nameFilter(names: string[] | undefined): string[] {
  return names ? [...names.map((name) => `--type-add=wanted:${name}`), '--type=wanted'] : [];
}
