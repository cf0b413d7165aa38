import type { RunEvent } from './events';
import type { ChangeSummary } from './evidence';

/** What one tool call changed or pinned in its attempt's layer. */
export type LayerDelta = never[];

export type ReviewEvent = { kind: 'merged'; changes: ChangeSummary[]; fingerprint: string };

export interface ReviewState {
  /** Names the proposal's content. Equal views have equal fingerprints. */
  fingerprint: string;
  changes: ChangeSummary[];
}

export const emptyReview = (): ReviewState => ({ fingerprint: '', changes: [] });

export function applyReviewEvent(review: ReviewState, event: RunEvent): void {
  if (event.kind === 'merged') Object.assign(review, { changes: event.changes, fingerprint: event.fingerprint });
}

/** The changes that are proposed and not yet applied. */
export const pendingChanges = (review: ReviewState): ChangeSummary[] => review.changes;
