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
    const { view, since, heads, found } = event;
    const workspaceRevision = checked?.workspaceRevision ?? 0;
    state.checked = { view, since, heads: new Map(heads), found: new Map(found), changed: [], workspaceRevision };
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

/** The files in which the workspace, with `staged` over it, differs from what a check saw. */
export function changedSince(
  { checked, review }: RunState,
  { view, changed = [] }: CheckResult,
  staged: ReadonlyMap<string, StagedFile> = review.files,
): string[] {
  if (checked?.view !== view) return changed;
  const headOf = (file?: StagedFile) => (file?.head === file?.base ? undefined : file?.head);
  const restaged = [...checked.heads.keys(), ...staged.keys()].filter(
    (path) => checked.heads.get(path) !== headOf(staged.get(path)),
  );
  return [...new Set([...restaged, ...changed])].toSorted();
}

/** It gives no count, as the list of a large change is cut short. */
export const changedWords = (paths: string[], shown = 3): string =>
  `${paths.slice(0, shown).join(', ') || 'files'}${paths.length > shown ? ' and others' : ''} changed since`;
