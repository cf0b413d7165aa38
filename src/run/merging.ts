import type { Attempt } from '../protocol/state';
import { countRefusals, originOf } from './attempt';
import type { Session } from './session';

const NOT_MERGED = 'Your edits did not merge.';
/** How often a conflict goes back to its agent before it is left to the user. */
const REPAIRS = 2;

/** Merges the attempt's layer, or throws what the agent must repair. For use in the tool that ends the attempt. */
export async function mergeOrSendBack({ state, staging }: Session, attempt: Attempt): Promise<void> {
  const final = countRefusals(state, attempt.id, NOT_MERGED) >= REPAIRS;
  const conflict = await staging.merge(originOf(attempt), { final });
  if (conflict !== undefined) throw new Error(`${NOT_MERGED} ${conflict}`);
}

/** The conflicts of this attempt that wait for the user, as gaps. */
export const conflictGaps = ({ state }: Session, attempt: Attempt): string[] =>
  state.review.conflicts
    .filter((conflict) => conflict.attempt === attempt.id)
    .map(({ path }) => `Its change to ${path} conflicted with other work, and was left for you to settle in review.`);
