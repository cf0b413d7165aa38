import type { Route, RouteCase } from '../protocol/plan';
import { hasSucceeded } from '../protocol/select';
import type { SubTask } from '../protocol/state';

export function fieldOf(result: unknown, path?: string): unknown {
  const step = (value: unknown, key: string) =>
    typeof value === 'object' && value !== null && Object.hasOwn(value, key)
      ? (value as Record<string, unknown>)[key]
      : undefined;
  return path ? path.split('.').reduce(step, result) : result;
}

/** The index of the first case that fits, or null for the fallback, with the reason in words. */
export function chooseRoute({ cases }: Route, source: SubTask): { choice: number | null; reason: string } {
  const status = hasSucceeded(source) ? source.status : 'failed';
  const fits = (branch: RouteCase) =>
    (branch.status === undefined || branch.status === status) &&
    (branch.equals === undefined ||
      JSON.stringify(fieldOf(source.report?.result, branch.field)) === JSON.stringify(branch.equals)) &&
    (branch.contains === undefined || !!source.report?.summary.toLowerCase().includes(branch.contains.toLowerCase()));
  const choice = cases.findIndex(fits);
  const chosen = cases[choice];
  if (!chosen) return { choice: null, reason: `No case fits ${source.id}, so the fallback runs.` };
  const conditions = [
    chosen.status && `its status is ${chosen.status}`,
    chosen.equals !== undefined && `its ${chosen.field ?? 'result'} is ${JSON.stringify(chosen.equals)}`,
    chosen.contains !== undefined && `its summary contains "${chosen.contains}"`,
  ].filter(Boolean);
  return {
    choice,
    reason: `Case ${choice + 1} fits ${source.id}: ${conditions.join(' and ') || 'it has no condition'}.`,
  };
}
