/** The shell itself, which is loaded at a run's first command. */
import { join } from 'node:path';
import type { View } from '../staging/view';
import { CHANGED_MEANWHILE, sortChanges, type Change } from './changes';
import { removeTree } from './files';
import { startMachine } from './machine';
import { openSession, type Session } from './session';
import type { AttemptOutcome, Command, Scratch, ShellOptions } from './shell';
import { absorbInto, OUTPUT_KINDS, type SideLayers } from './side-layers';
import type { Sheet } from './stack';
import { sameContent } from './staged-sheet';

export type Runner = Awaited<ReturnType<typeof startRunner>>;

export async function startRunner(options: ShellOptions, side: SideLayers) {
  const machine = await startMachine(options);
  const sessions = new Map<string, Promise<Session>>();

  async function run(attempt: string, view: View, command: Command): Promise<AttemptOutcome> {
    const session = sessions.get(attempt) ?? openSession(machine);
    sessions.set(attempt, session);
    const changes: Change[] = [];
    const refused = new Map<string, string>();
    const footing = { view, under: side.sheets(attempt) };
    const outcome = await (
      await session
    ).run(footing, command, async (delta, { job, staged, startedAt }) => {
      const sorted = await sortChanges(job, delta, staged, startedAt);
      for (const kind of OUTPUT_KINDS) await side.absorb(attempt, kind, sorted.output[kind]);
      for (const [path, cause] of sorted.refused) refused.set(machine.outward(path), cause);
      // Reading pins the base, so what the command started from is what its change is later merged against.
      for (const change of sorted.changes) {
        const path = machine.outward(change.path);
        const now = change.before && (await view.read(path));
        if (sameContent(now, change.before)) changes.push({ ...change, path });
        else refused.set(path, CHANGED_MEANWHILE);
      }
    });
    return outcome.discarded ? { ...outcome, changes: [], refused: new Map() } : { ...outcome, changes, refused };
  }

  async function scratch(view: Pick<View, 'overlay'>, under: Sheet[]): Promise<Scratch> {
    const [session, folder] = await Promise.all([openSession(machine), machine.places.makeScratch('kept')]);
    let kept: Sheet = { folder: join(folder, 'files'), removed: [] };
    return {
      run: (command, keep) =>
        session.run(
          { view, under, over: [kept] },
          command,
          keep &&
            (async (delta, { job, staged, startedAt }) => {
              const parts =
                keep === 'all' ? [delta] : Object.values((await sortChanges(job, delta, staged, startedAt)).output);
              for (const part of parts)
                kept = { ...kept, removed: await absorbInto(join(folder, 'files'), kept.removed, part) };
            }),
        ),
      launch: (argv) => session.launch({ view, under, over: [kept] }, argv),
      async close() {
        await session.close();
        await machine.places.later(() => removeTree(folder));
      },
    };
  }

  async function end(attempt: string): Promise<void> {
    const session = sessions.get(attempt);
    sessions.delete(attempt);
    await session?.then((open) => open.close()).catch(() => {});
  }

  return {
    info: machine.backend.info,
    secrets: async () => (await machine.secrets()).map(machine.outward),
    run,
    scratch,
    end,
    async dispose() {
      await Promise.all([...sessions.keys()].map(end));
      await machine.dispose();
    },
  };
}
