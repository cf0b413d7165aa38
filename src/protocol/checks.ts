import type { RunEvent } from './events';
import type { CommandEvidence } from './evidence';
import type { StagedFile, Version } from './review-files';
import type { RunState } from './state';

export interface CheckResult extends CommandEvidence {
  name: string;
  /** `failedBefore` also fails without the proposal, so it does not count against the run. */
  status: 'running' | 'passed' | 'failed' | 'failedBefore' | 'notRun';
  /** The end of the output, or why the check did not run. */
  excerpt: string;
  on: 'proposal' | 'accepted';
  /** The workspace files that have changed since it started, which make it stale. */
  changed?: string[];
}

export interface ChecksStarted {
  kind: 'checksStarted';
  view: string;
  since: number;
  /** The blob with the names of the workspace's files. */
  listing: Version;
  /** The checks that are defined now. The results of any others are dropped. */
  names: string[];
  /** What the view stages. */
  heads: [path: string, version: Version][];
  /** What the workspace held at those paths, and in unsaved documents. */
  found: [path: string, version: Version][];
}

export type ChecksEvent =
  | ChecksStarted
  | { kind: 'checked'; check: CheckResult }
  /** All the files that are known to differ from what the latest checks saw. */
  | { kind: 'workspaceChanged'; paths: string[] };

/** What the latest checks ran on. */
export interface CheckedView {
  view: string;
  since: number;
  listing: Version;
  heads: Map<string, Version>;
  found: Map<string, Version>;
  changed: string[];
  /** Counts the workspace's changes, through all rounds of checks. */
  workspaceRevision: number;
}

/** The latest result of each check, by name. */
export type ChecksState = Map<string, CheckResult>;

export function applyChecksEvent(state: RunState, event: RunEvent): void {
  const { checks, checked } = state;
  const record = (check: CheckResult) =>
    checks.set(check.name, { ...check, changed: checked?.changed.length ? checked.changed : undefined });
  if (event.kind === 'checksStarted') {
    const { view, since, listing, heads, found, names } = event;
    for (const name of checks.keys()) if (!names.includes(name)) checks.delete(name);
    const workspaceRevision = checked?.workspaceRevision ?? 0;
    state.checked = {
      view,
      since,
      listing,
      heads: new Map(heads),
      found: new Map(found),
      changed: [],
      workspaceRevision,
    };
  }
  if (event.kind === 'checked') record(event.check);
  if (event.kind === 'workspaceChanged' && checked) {
    checked.changed = event.paths;
    checked.workspaceRevision++;
    for (const check of checks.values()) if (check.view === checked.view) record(check);
  }
  // Whoever ran them is gone.
  if (event.kind === 'runPaused' || event.kind === 'runResumed') {
    for (const check of checks.values()) {
      if (check.status === 'running')
        checks.set(check.name, { ...check, status: 'notRun', excerpt: 'It was interrupted.' });
    }
  }
}

/** Whether checks have run, but not on this view of the workspace as it is. Those that never ran are not started unasked. */
export const isUnchecked = (checks: ChecksState, fingerprint: string): boolean =>
  fingerprint !== '' &&
  [...checks.values()].some(
    ({ view, status, changed }) => status === 'running' || (status !== 'notRun' && (view !== fingerprint || changed)),
  );

/** What the user accepted, which only a host with the staged contents can work out. */
interface Accepted {
  fingerprint(): string;
  staged(): ReadonlyMap<string, StagedFile>;
}

/** The files that have changed since a check's result, as far as they are known. Undefined unless it is stale. */
export function staleFiles(
  { checked, review }: RunState,
  check: CheckResult,
  accepted?: Accepted,
): string[] | undefined {
  const { status, on, view } = check;
  const changed = check.changed?.toSorted();
  if (status === 'running' || status === 'notRun') return undefined;
  const now = on === 'accepted' ? accepted : { fingerprint: () => review.fingerprint, staged: () => review.files };
  if (!now || now.fingerprint() === view) return changed;
  if (checked?.view !== view) return changed ?? [];
  const staged = now.staged();
  const applied = new Map(review.applications.flatMap(({ files }) => files));
  function headOf(path: string): Version | undefined {
    const file = staged.get(path);
    if (file && file.head !== file.base) return file.head;
    // Apply only moves what was checked to the workspace.
    return checked?.heads.has(path) ? applied.get(path)?.head : undefined;
  }
  const restaged = [...checked.heads.keys(), ...staged.keys()].filter(
    (path) => checked.heads.get(path) !== headOf(path),
  );
  const paths = [...new Set([...restaged, ...(changed ?? [])])].toSorted();
  return paths.length ? paths : undefined;
}

/** It gives no count, as the list of a large change is cut short. */
export const changedWords = (paths: string[], shown = 3): string =>
  `${paths.slice(0, shown).join(', ') || 'files'}${paths.length > shown ? ' and others' : ''} changed since`;
