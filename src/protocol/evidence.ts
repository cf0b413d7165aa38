export interface ChangeSummary {
  path: string;
  kind: 'added' | 'modified' | 'deleted' | 'renamed';
  /** The old path of a renamed file. */
  from?: string;
}

export interface CommandEvidence {
  command: string;
  /** Null when it was stopped or timed out, or its outcome is unknown. */
  exitCode: number | null;
  /** The fingerprint of the view that it left. Evidence is stale once the proposal's fingerprint differs. */
  view: string;
  /** How it was confined, in words for the user. */
  confinement: string;
  /** How its output ended, on one line, which is where a test run gives its counts. */
  lastWords?: string;
  /** The file in the run's folder that holds the whole output. */
  log?: string;
}

/** What the engine saw an attempt do, as against what the attempt says. */
export interface Evidence {
  files: ChangeSummary[];
  commands: CommandEvidence[];
  /** Reasons to doubt the report, such as success with no change. */
  doubts: string[];
}

export interface Verdict {
  evaluator: string;
  passed: boolean;
  feedback: string;
  scores?: Record<string, number>;
  view: string;
}
