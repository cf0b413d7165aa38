import { changesOf, type StagedFile } from '../protocol/review-files';
import type { RunState } from '../protocol/state';
import { openBlobs } from '../staging/blobs';
import { formatPatch } from '../staging/patch';

export interface RunPatches {
  /** One patch for each Apply that was not undone, oldest first. */
  applied: string[];
  /** What is neither applied nor rejected. */
  proposed: string;
}

export async function patchesOf(
  folder: string,
  { review }: RunState,
  style: 'exact' | 'readable',
): Promise<RunPatches> {
  const blobs = openBlobs(folder);
  const patch = (files: ReadonlyMap<string, StagedFile>) =>
    formatPatch(
      blobs,
      changesOf(files, ({ base, head }) => [base, head]),
      style,
    );
  const [proposed, ...applied] = await Promise.all([
    patch(review.files),
    ...review.applications.map(({ files }) => patch(new Map(files))),
  ]);
  return { applied, proposed };
}
