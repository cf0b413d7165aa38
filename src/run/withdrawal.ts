/** Work that finishes while its plan still streams merges at once, so its dependents can start. If it is then dropped, it is taken out again. */
import type { LayerFile } from '../protocol/review';
import type { Attempt, RunState } from '../protocol/state';
import type { Staging } from '../staging/staging';
import { originOf } from './attempt';

const inProposal = ({ start, merged = start }: LayerFile) => merged !== start;

const mergedFiles = (state: RunState, attempt: string) =>
  [...(state.review.layers.get(attempt)?.files ?? [])].filter(([, file]) => inProposal(file));

const isDropped = (state: RunState, { id, role, subTask = '' }: Attempt) =>
  role === 'worker' && !state.subTasks.get(subTask)?.attempts.includes(id);

/** Whether the proposal holds work that may yet be taken out, or must be. Nothing should start early on top of it. */
export function holdsDoubtfulWork(state: RunState): boolean {
  const inLimbo = ({ subTask = '' }: Attempt) =>
    state.plans.get(state.subTasks.get(subTask)?.plan ?? '')?.state === 'void';
  return [...state.attempts.values()].some(
    (attempt) => (isDropped(state, attempt) || inLimbo(attempt)) && mergedFiles(state, attempt.id).length > 0,
  );
}

/** Merges the reverse of each dropped attempt, latest first. It can be repeated after a crash. */
export async function withdrawDropped(staging: Staging): Promise<void> {
  const { state } = staging.journal;
  // A merge that was under way when its attempt was dropped lands first.
  await staging.exclusive(() => {});
  for (const attempt of [...state.attempts.values()].filter((candidate) => isDropped(state, candidate)).toReversed()) {
    const files = mergedFiles(state, attempt.id);
    if (!files.length) continue;
    const layer = staging.layer(originOf(attempt));
    for (const [path, { start }] of files) if (start === null && (await layer.read(path))) await layer.remove(path);
    for (const [path, { start }] of files) {
      const content = staging.blobs.get(start);
      if (content) await layer.write(path, content.bytes, content.mode);
    }
    await staging.merge(originOf(attempt), { final: true });
  }
}
