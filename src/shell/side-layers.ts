/** Git-ignored output, such as `node_modules` and `dist`: kept for later commands, never reviewed or applied. */
import { randomUUID } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, readlinkSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { writeFileSync } from 'atomically';
import * as z from 'zod';
import type { Delta } from './backend';
import { breathe, makeFolder, moveOver, parentPath, removeTree } from './files';
import { createStack, type Sheet } from './stack';

/** They are kept apart because a build belongs to the code that it was made from, and an install does not. */
export const OUTPUT_KINDS = ['installed', 'built'] as const;
export type OutputKind = (typeof OUTPUT_KINDS)[number];

/** The kernel stacks at most 500 folders, and each one slows every look-up. */
const MAX_LAYERS = 24;

const layerSchema = z.object({ id: z.uuid(), kind: z.enum(OUTPUT_KINDS), removed: z.array(z.string()) });
const indexSchema = z.object({
  format: z.literal(1),
  layers: z.array(layerSchema),
  merged: z.array(z.string()),
  attempts: z.array(z.tuple([z.string(), z.object({ inherited: z.array(z.string()), own: z.array(z.string()) })])),
});
type Layer = z.infer<typeof layerSchema>;
type Branch = z.infer<typeof indexSchema>['attempts'][number][1];

export interface SideLayers {
  /** Gives an attempt the output that has merged so far, and none that merges later. */
  branch(attempt: string): void;
  /** Bottom first. Without an attempt, those of the proposal. */
  sheets(attempt?: string, only?: OutputKind): Sheet[];
  absorb(attempt: string, kind: OutputKind, delta: Delta): Promise<void>;
  settle(attempt: string, fate: 'merged' | 'leftOut'): Promise<void>;
  /** Forgets what was read, as another process may drive the run next. */
  forget(): void;
}

/** Moves a delta's files into the sheet in `folder`, and returns the sheet's new list of removals. */
export async function absorbInto(folder: string, removed: readonly string[], delta: Delta): Promise<string[]> {
  const own = createStack([{ path: folder, prefix: '' }], []);
  for (const path of delta.removed.filter((gone) => own.find(gone))) await removeTree(join(folder, path));
  for (const path of delta.written) {
    await makeFolder(folder, parentPath(path));
    await moveOver(join(delta.folder, path), join(folder, path));
  }
  return [...new Set([...removed, ...delta.removed])];
}

export function createSideLayers(folder: string): SideLayers {
  const file = join(folder, 'index.json');
  let loaded: { layers: Map<string, Layer>; merged: string[]; attempts: Map<string, Branch> } | undefined;
  let settling = Promise.resolve();

  function index() {
    if (loaded) return loaded;
    const stored = existsSync(file) ? indexSchema.parse(JSON.parse(readFileSync(file, 'utf8'))) : undefined;
    const layers = new Map(stored?.layers.map((layer) => [layer.id, layer]));
    return (loaded = { layers, merged: stored?.merged ?? [], attempts: new Map(stored?.attempts) });
  }

  function save(): void {
    const { layers, merged, attempts } = index();
    writeFileSync(file, JSON.stringify({ format: 1, layers: [...layers.values()], merged, attempts: [...attempts] }));
  }

  function branchOf(attempt: string): Branch {
    const { attempts, merged } = index();
    const branch = attempts.get(attempt) ?? { inherited: merged, own: [] };
    attempts.set(attempt, branch);
    return branch;
  }

  const layersOf = (ids: string[], only?: OutputKind): Layer[] =>
    ids.flatMap((id) => index().layers.get(id) ?? []).filter(({ kind }) => !only || kind === only);
  const sheetOf = ({ id, removed }: Layer): Sheet => ({ folder: join(folder, id), removed });

  function addLayer(kind: OutputKind, removed: string[] = []): Layer {
    const layer = { id: randomUUID(), kind, removed };
    mkdirSync(join(folder, layer.id), { recursive: true });
    index().layers.set(layer.id, layer);
    return layer;
  }

  /** Commands may have the old layers mounted, so the new one links to their files and leaves them be. */
  async function flatten(kind: OutputKind): Promise<string> {
    const layers = layersOf(index().merged, kind);
    const { id } = addLayer(kind, [...new Set(layers.flatMap(({ removed }) => removed))]);
    const stack = createStack([{ path: join(folder, 'nothing'), prefix: '' }], layers.map(sheetOf));
    async function linkFolder(path: string): Promise<void> {
      for (const entry of stack.list(path).values()) {
        await breathe();
        const target = join(folder, id, entry.path);
        if (entry.kind === 'file') linkSync(entry.source, target);
        else if (entry.kind === 'link') symlinkSync(readlinkSync(entry.source), target, 'junction');
        else {
          mkdirSync(target);
          await linkFolder(entry.path);
        }
      }
    }
    await linkFolder('');
    return id;
  }

  async function settle(attempt: string, fate: 'merged' | 'leftOut'): Promise<void> {
    const state = index();
    const own = state.attempts.get(attempt)?.own ?? [];
    state.attempts.delete(attempt);
    if (fate === 'merged') state.merged = [...state.merged, ...own];
    else for (const id of own) state.layers.delete(id);
    if (state.merged.length > MAX_LAYERS) state.merged = [await flatten('installed'), await flatten('built')];
    if (!own.length) return;
    save();
    if (fate === 'leftOut') for (const id of own) await removeTree(join(folder, id));
  }

  return {
    branch: (attempt) => void branchOf(attempt),
    sheets(attempt, only) {
      const branch = attempt === undefined ? undefined : branchOf(attempt);
      return layersOf(branch ? [...branch.inherited, ...branch.own] : index().merged, only).map(sheetOf);
    },
    async absorb(attempt, kind, delta) {
      if (!delta.written.length && !delta.removed.length) return;
      const { own } = branchOf(attempt);
      const layer = layersOf(own, kind)[0] ?? addLayer(kind);
      if (!own.includes(layer.id)) own.push(layer.id);
      const removed = await absorbInto(join(folder, layer.id), layer.removed, delta);
      if (removed.length !== layer.removed.length) layer.removed = removed;
      save();
    },
    settle(attempt, fate) {
      const done = settling.then(() => settle(attempt, fate));
      settling = done.catch(() => {});
      return done;
    },
    forget() {
      loaded = undefined;
    },
  };
}
