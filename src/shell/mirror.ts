/** A scratch copy of a stack. Only what differs is copied again, so it can serve one command after another. */
import { constants, copyFileSync, mkdirSync, readlinkSync, symlinkSync, utimesSync, type Stats } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { hasCode } from '../staging/disk';
import { contains } from '../staging/workspace';
import type { Delta } from './backend';
import { breathe, childPath, entriesOf, makeFolder, removeTree, statOf } from './files';
import { kindOf, pathInRoot, rootOf, type Entry, type Stack } from './stack';

interface Copied {
  kind: Entry['kind'];
  /** Stamps of the original and of the copy. */
  from?: string;
  to?: string;
  children?: Map<string, Copied>;
}

export interface Mirror {
  readonly folder: string;
  /** `locations` says where commands will find each root. Nothing in `skipped` is copied. */
  sync(stack: Stack, locations: string[], skipped: string[], signal?: AbortSignal): Promise<void>;
  /** What changed since the last `sync`. */
  collect(): Promise<Delta>;
}

const LARGE_FILE = 2 ** 20;
const stampOf = (stats?: Stats) => stats && `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}`;

export function createMirror(folder: string): Mirror {
  const trees = new Map<string, Map<string, Copied>>();
  let unchecked = false;
  /** A command may have put a link where the copy was. */
  const isIntact = () => [...trees.keys()].every((prefix) => statOf(join(folder, prefix))?.isDirectory());

  async function sync(stack: Stack, locations: string[], skipped: string[], signal?: AbortSignal): Promise<void> {
    // Forgets the copies that the last command changed, so that they are made again.
    if (!isIntact()) trees.clear();
    if (unchecked) await collect();
    unchecked = true;

    async function syncFolder(path: string, copies: Map<string, Copied>): Promise<void> {
      signal?.throwIfAborted();
      const wanted = new Map(stack.list(path));
      // A copied `.git` file would still point at the user's repository.
      for (const [name, { source }] of wanted) if (name === '.git' || skipped.includes(source)) wanted.delete(name);
      for (const { name } of entriesOf(join(folder, path))) {
        if (!copies.has(name) || copies.get(name)?.kind !== wanted.get(name)?.kind) {
          copies.delete(name);
          await removeTree(join(folder, path, name));
        }
      }
      for (const [name, entry] of wanted) {
        const target = join(folder, entry.path);
        const copy = copies.get(name);
        if (entry.kind === 'folder') {
          const children = copy?.children ?? new Map<string, Copied>();
          if (!copy) mkdirSync(target, { recursive: true });
          copies.set(name, { kind: 'folder', children });
          await syncFolder(entry.path, children);
          continue;
        }
        await breathe();
        const stats = statOf(entry.source);
        if (stats && copy?.from === stampOf(stats)) continue;
        if (copies.delete(name)) await removeTree(target);
        if (stats && (await copyEntry(entry, stats, target))) {
          copies.set(name, { kind: entry.kind, from: stampOf(stats), to: stampOf(statOf(target)) });
        }
      }
    }

    async function copyEntry(entry: Entry, stats: Stats, target: string): Promise<boolean> {
      try {
        if (entry.kind === 'link') copyLink(entry, target);
        else {
          if (stats.size > LARGE_FILE) await copyFile(entry.source, target, constants.COPYFILE_FICLONE);
          else copyFileSync(entry.source, target, constants.COPYFILE_FICLONE);
          // Build tools go by these times.
          utimesSync(target, stats.atimeMs / 1000, stats.mtimeMs / 1000);
        }
        return true;
      } catch (error) {
        // A file that has just gone, or that the user cannot read either, is left out.
        if (hasCode(error, 'ENOENT', 'EACCES')) return false;
        throw error;
      }
    }

    /** A link into the workspace is made to lead into the copy, and any other to where it led before. */
    function copyLink({ path, source }: Entry, target: string): void {
      const root = rootOf(stack.roots, path);
      const written = readlinkSync(source);
      const destination = resolve(root?.path ?? '', root ? dirname(pathInRoot(root, path)) : '', written);
      const index = stack.roots.findIndex((other) => contains(other.path, destination));
      const [into, location] = [stack.roots[index], locations[index]];
      const moved = into && location ? join(location, relative(into.path, destination)) : destination;
      const inPlace = stack.roots.every((other, at) => other.path === locations[at]);
      // Only a junction can be made on Windows without special rights.
      if (process.platform === 'win32' && statOf(destination)?.isDirectory()) symlinkSync(moved, target, 'junction');
      else if (inPlace || (!isAbsolute(written) && resolve(dirname(target), written) === moved))
        symlinkSync(written, target);
      else symlinkSync(moved, target);
    }

    for (const { prefix } of stack.roots) {
      await makeFolder(dirname(folder), childPath(basename(folder), prefix));
      const copies = trees.get(prefix) ?? new Map<string, Copied>();
      trees.set(prefix, copies);
      await syncFolder(prefix, copies);
    }
  }

  async function compare(path: string, copies: Map<string, Copied>, delta: Delta): Promise<void> {
    const found = new Map(entriesOf(join(folder, path)).map((entry) => [entry.name, kindOf(entry)]));
    for (const name of new Set([...copies.keys(), ...found.keys()])) {
      if (name === '.git') continue;
      const [child, before, after] = [childPath(path, name), copies.get(name), found.get(name)];
      await breathe();
      if (before?.children && after === 'folder') await compare(child, before.children, delta);
      else if (!after || before?.kind !== after || before.to !== stampOf(statOf(join(folder, child)))) {
        copies.delete(name);
        if (before && (!after || before.kind === 'folder' || after === 'folder')) delta.removed.push(child);
        if (after) delta.written.push(child);
      }
    }
  }

  async function collect(): Promise<Delta> {
    if (!isIntact()) throw new Error("it removed the workspace's own folder");
    const delta: Delta = { folder, written: [], removed: [] };
    for (const [prefix, copies] of trees) await compare(prefix, copies, delta);
    unchecked = false;
    return delta;
  }

  return { folder, sync, collect };
}
