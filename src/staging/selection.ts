/** Which part of the proposal an Apply takes. The checks run on the same part. */
import { filesAt, type ReviewState } from '../protocol/review';
import { pathsOf, type Change } from '../protocol/review-files';
import type { Blobs } from './blobs';
import { acceptedPart, keptPart, offeredChanges } from './hunks';
import { foldersAbove } from './workspace';

export interface Selection {
  /** The revision that the user saw. Whatever has arrived since stays in the proposal. */
  revision?: number;
  /** Workspace paths of files or folders. */
  paths?: string[];
  /** Without this, everything that is not rejected is applied. */
  onlyAccepted?: boolean;
}

/** Tells whether a path is one of these, or lies in one. */
export function within(scopes: string[] = ['']): (path: string) => boolean {
  const all = new Set(scopes);
  return (path) => ['', ...foldersAbove(path), path].some((scope) => all.has(scope));
}

/** Each offered change among the selected paths, and what is taken of it, if anything. */
export function selectedParts(
  blobs: Blobs,
  review: ReviewState,
  { revision = review.revision, paths, onlyAccepted }: Selection,
): Map<Change, Change | undefined> {
  const [seen, isSelected] = [filesAt(review, revision), within(paths)];
  const offered = offeredChanges(seen).filter((change) => pathsOf(change).some(isSelected));
  const decisionsOf = ({ path }: Change) => ({ ...seen.get(path)?.decisions, ...review.files.get(path)?.decisions });
  return new Map(
    offered.map((change) => [change, (onlyAccepted ? acceptedPart : keptPart)(blobs, change, decisionsOf(change))]),
  );
}
