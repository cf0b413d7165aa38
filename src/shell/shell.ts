/** Runs commands on staged views. Nothing is probed or loaded until the first one. */
import { join } from 'node:path';
import type { View } from '../staging/view';
import type { Workspace } from '../staging/workspace';
import type { BackendInfo } from './backend';
import type { Change } from './changes';
import type { BackendChoice } from './probe';
import type { Launch } from './process';
import type { Runner } from './runner';
import { createSideLayers } from './side-layers';

export interface ShellOptions {
  workspace: Workspace;
  /** The run's folder, for logs and side layers. */
  folder: string;
  /** Baton's per-user folder, which commands cannot read. */
  home: string;
  backend?: BackendChoice;
}

export interface Command {
  script: string;
  /** Bash code that runs first, on the same line. */
  prelude?: string;
  timeoutMs: number;
  /** Ends the whole process tree, and rejects the call. */
  signal: AbortSignal;
  network?: boolean;
  input?: string;
  env?: Record<string, string>;
  /** Whether the user lets this secret file be seen. */
  mayShow?: (path: string) => boolean;
  onStart?(log: string): void;
  onOutput?(text: string): void;
}

export interface Outcome {
  /** Null when it was cut short; `stopped` says why, and none of its changes are kept. */
  exitCode: number | null;
  stopped?: string;
  /** Both streams. If the middle is left out, later commands of the session find it all at `fullOutput`. */
  output: string;
  fullOutput?: string;
  /** The file in the run's folder that holds all of it. */
  log: string;
  backend: BackendInfo;
  /** The secret files that it could not see. */
  hidden: string[];
  /** Why none of its changes were kept. */
  discarded?: string;
}

export interface AttemptOutcome extends Outcome {
  /** For the caller to stage. Git-ignored output is not among them. */
  changes: Change[];
  /** Changes that cannot be staged, and why. */
  refused: Map<string, string>;
}

/** A view to run things on, where nothing is ever staged. It must be closed. */
export interface Scratch {
  /** `keep` says which of its changes the commands that follow see: `output` is what git ignores. */
  run(command: Command, keep?: 'output' | 'all'): Promise<Outcome>;
  /** How to start a program for the user, who gets the network and the secret files. */
  launch(argv: string[]): Promise<Launch>;
  close(): Promise<void>;
}

/** Whose ignored output a scratch view starts with. */
export type Inheritance = 'proposal' | 'installsOnly' | 'nothing' | { attempt: string };

export interface Shell {
  readonly workspace: Workspace;
  backend(): Promise<BackendInfo>;
  /** The workspace's secret files, which are hidden from commands. */
  secrets(): Promise<string[]>;
  /** Call it when an attempt's layer branches, so that its ignored output is as old as its files. */
  branch(attempt: string): void;
  /** An attempt runs one command at a time. */
  run(attempt: string, view: View, command: Command): Promise<AttemptOutcome>;
  /** The ignored output of an attempt that merged goes to later attempts and to checks. */
  settle(attempt: string, fate: 'merged' | 'leftOut'): Promise<void>;
  /** Names the ignored output that has merged, as a fingerprint names staged files. */
  outputId(): string;
  scratch(view: Pick<View, 'overlay'>, inherit: Inheritance): Promise<Scratch>;
  /** Frees the scratch folders, once the scratch views that are open have closed. The shell stays usable. */
  dispose(): Promise<void>;
}

export function createShell(options: ShellOptions): Shell {
  const side = createSideLayers(join(options.folder, 'shell', 'side'));
  let started: { runner: Promise<Runner>; users: number } | undefined;

  /** The shell counts as one user of its runner, and so does each command and scratch view. */
  async function acquire(): Promise<{ runner: Runner; release: () => Promise<void> }> {
    const current = (started ??= {
      runner: import('./runner').then(({ startRunner }) => startRunner(options, side)),
      users: 1,
    });
    current.users++;
    try {
      return { runner: await current.runner, release: () => release(current) };
    } catch (error) {
      if (started === current) started = undefined;
      throw error;
    }
  }

  async function release(current: NonNullable<typeof started>): Promise<void> {
    if (--current.users === 0) await (await current.runner).dispose();
  }

  async function withRunner<T>(work: (runner: Runner) => T | Promise<T>): Promise<T> {
    const { runner, release: done } = await acquire();
    try {
      return await work(runner);
    } finally {
      await done();
    }
  }

  function inherited(inherit: Inheritance) {
    if (typeof inherit === 'object') return side.sheets(inherit.attempt);
    return inherit === 'nothing' ? [] : side.sheets(undefined, inherit === 'installsOnly' ? 'installed' : undefined);
  }

  return {
    workspace: options.workspace,
    backend: () => withRunner(({ info }) => info),
    secrets: () => withRunner((runner) => runner.secrets()),
    outputId: () => side.sheets().at(-1)?.folder ?? '',
    branch: (attempt) => side.branch(attempt),
    run: (attempt, view, command) => withRunner((runner) => runner.run(attempt, view, command)),
    async settle(attempt, fate) {
      await side.settle(attempt, fate);
      if (started) void withRunner((runner) => runner.end(attempt)).catch(() => {});
    },
    async scratch(view, inherit) {
      const { runner, release: done } = await acquire();
      const scratch = await runner.scratch(view, inherited(inherit));
      let closed: Promise<void> | undefined;
      return { ...scratch, close: () => (closed ??= scratch.close().then(done)) };
    },
    async dispose() {
      const current = started;
      started = undefined;
      side.forget();
      if (current) await release(current);
    },
  };
}
