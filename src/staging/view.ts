import type { ChangeSummary } from '../protocol/evidence';
import type { LayerDelta } from '../protocol/review';
import type { Workspace } from './workspace';

export type FileMode = 'file' | 'executable' | 'link';

export interface FileContent {
  /** For a link, its target. */
  bytes: Uint8Array;
  mode: FileMode;
}

/** The workspace with unsaved buffers and staged changes over it. Paths are workspace paths, as `resolve` gives them. */
export interface View {
  readonly workspace: Workspace;
  /**
   * Turns a relative or absolute path into a workspace path, following links on disk and in the view.
   * It throws if the path leaves the workspace. With `keepLink`, a link in the last place is not followed.
   */
  resolve(path: string, options?: { keepLink?: boolean }): Promise<string>;
  stat(path: string): Promise<{ mode: FileMode | 'folder'; size: number } | undefined>;
  /** Pins the file's base, if it was not pinned yet. */
  read(path: string): Promise<FileContent | undefined>;
  /** Every path whose content may differ from the disk's. Null is a deletion. */
  overlay(): Promise<ReadonlyMap<string, FileContent | null>>;
  /** The changes over the workspace, as a git patch to read: text is decoded, and binary files are only named. */
  patch(include?: (path: string) => boolean): Promise<string>;
  /** Names the staged content. Views with the same changes have the same fingerprint. */
  fingerprint(): string;
}

/** One attempt's private view, which it can change. */
export interface Layer extends View {
  /** Without a mode, a file keeps the one it has. */
  write(path: string, bytes: Uint8Array, mode?: FileMode): Promise<void>;
  remove(path: string): Promise<void>;
  move(from: string, to: string): Promise<void>;
  /** What this attempt changed, over the proposal that it branched from. */
  changes(): ChangeSummary[];
  /** What was pinned or changed since the last call, with its blobs stored. Emit it at once. */
  takeDelta(): LayerDelta | undefined;
}
