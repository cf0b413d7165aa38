import type { Row } from './rows';

const lookOf = ({ children, ...own }: Row): string => JSON.stringify(own);

/**
 * Brings the rows on screen up to date in place, and gives those to redraw. Undefined means that the list itself
 * differs. While the editor redraws a row, clicks on the rows beneath it lose their target, so few are redrawn.
 */
export function reconcile(shown: Row[], next: Row[]): Row[] | undefined {
  if (shown.length !== next.length || shown.some((row, n) => row.id !== next[n]?.id)) return undefined;
  return shown.flatMap((row, n) => {
    const fresh = next[n] ?? row;
    const beneath = lookOf(row) === lookOf(fresh) ? reconcile(row.children, fresh.children) : undefined;
    return beneath ?? [Object.assign(row, fresh)];
  });
}
