import type { Repository } from './git';
import type { Stack } from './stack';

export interface BackendInfo {
  name: 'overlay' | 'copy';
  confined: boolean;
  /** In words for the user. */
  label: string;
  /** Why a better backend cannot be used here. */
  cause?: string;
}

export interface Job {
  stack: Stack;
  /** By root. */
  repositories: readonly (Repository | undefined)[];
  /** The workspace's secret files, which the stack leaves out. */
  hidden: readonly string[];
  /** An empty folder that lasts for this command. */
  scratch: string;
  /** The temp folder, which lasts for the session. */
  temp: string;
  network: boolean;
  signal?: AbortSignal;
}

/** What a command changed, by workspace path. */
export interface Delta {
  /** Where the written paths are stored. They may be moved away. */
  folder: string;
  /** Files, links, and folders that are new as a whole. */
  written: string[];
  /** What is gone, or has turned from a folder into a file or back. */
  removed: string[];
}

/** A view that is ready for one command. */
export interface Mount {
  /** The program and arguments to put before the command's own. */
  wrapper: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Where the command finds each root. */
  locations: string[];
  /** Where the command finds its temp folder. */
  temp: string;
  /** Holds what the command wrote to each root's `.git`. */
  gitFolders: string[];
  collect(): Promise<Delta>;
  release(): void;
}

export interface Backend {
  readonly info: BackendInfo;
  /** Commands find the view at the workspace's own paths. */
  readonly inPlace: boolean;
  mount(job: Job): Promise<Mount>;
}

/** The folders that Baton keeps for one run's commands. */
export interface Places {
  /** Baton's per-user folder, which commands must not read. */
  home: string;
  /** Holds the side layers and the scratch folders. */
  folder: string;
  /** Package caches, which all of the run's commands share. */
  caches: string;
  /** Makes a folder that lasts until the shell is disposed of. */
  makeScratch(name: string): Promise<string>;
  /** Queues a clean-up that nobody needs to wait for. What it fails to remove goes when the shell is disposed of. */
  later(cleanUp: () => Promise<void>): Promise<void>;
}
