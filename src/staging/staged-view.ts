import { opendirSync } from 'node:fs';
import { changesOf, withFile, type StagedFile, type Version } from '../protocol/review-files';
import { modeOf, versionOf, type Blobs } from './blobs';
import { modeOnDisk, readBuffer, readDisk, readWorkspace, statOnDisk } from './disk';
import { formatPatch } from './patch';
import { resolvePath } from './resolve';
import type { FileContent, FileMode, View } from './view';
import { absolutePath, type Workspace } from './workspace';

/** Staged files over the workspace. Those that `files` leaves out, or that are unchanged, show the workspace. */
export class StagedView implements View {
  constructor(
    readonly workspace: Workspace,
    protected readonly blobs: Blobs,
    protected readonly files: () => ReadonlyMap<string, StagedFile>,
  ) {}

  staged(): ReadonlyMap<string, StagedFile> {
    return this.files();
  }

  /** Undefined where the workspace decides. */
  protected versionAt(path: string): Version | undefined {
    const file = this.files().get(path);
    return file && file.head !== file.base ? file.head : undefined;
  }

  protected stagedBelow(folder: string): [string, StagedFile][] {
    return [...this.files()].filter(([path, file]) => path.startsWith(`${folder}/`) && file.head !== file.base);
  }

  async resolve(path: string, options?: { keepLink?: boolean }): Promise<string> {
    const link = (at: string): string | null | undefined => {
      const version = this.versionAt(at);
      if (version === undefined) return undefined;
      return version !== null && modeOf(version) === 'link'
        ? Buffer.from(this.blobs.get(version).bytes).toString()
        : null;
    };
    const paths = (): string[] => [...this.files()].flatMap(([at, file]) => (file.head === null ? [] : [at]));
    return resolvePath(this.workspace, { link, paths }, path, options?.keepLink);
  }

  async stat(path: string): Promise<{ mode: FileMode | 'folder'; size: number } | undefined> {
    const folder = { mode: 'folder', size: 0 } as const;
    if (path === '') return folder;
    const version = this.versionAt(path);
    const content = version === undefined ? await readBuffer(this.workspace, path) : this.blobs.get(version);
    if (content) return { mode: content.mode, size: content.bytes.length };
    const stats = version === undefined ? statOnDisk(this.workspace, path) : undefined;
    if (stats && !stats.isDirectory()) return { mode: modeOnDisk(stats), size: stats.size };
    if (stats && this.keepsAnything(path)) return folder;
    const below = this.stagedBelow(path);
    return below.some(([, file]) => file.head !== null) || (stats && !below.length) ? folder : undefined;
  }

  /** A folder goes with its last file, as in git. */
  private keepsAnything(folder: string): boolean {
    // The first entry nearly always settles it, and a folder may hold thousands.
    const entries = opendirSync(absolutePath(this.workspace, folder));
    try {
      for (let entry; (entry = entries.readSync());) {
        const path = `${folder}/${entry.name}`;
        const stays = entry.isDirectory()
          ? !this.stagedBelow(path).length || this.keepsAnything(path)
          : this.versionAt(path) !== null;
        if (stays) return true;
      }
      return false;
    } finally {
      entries.closeSync();
    }
  }

  async read(path: string): Promise<FileContent | undefined> {
    const version = this.versionAt(path);
    return version === undefined ? readWorkspace(this.workspace, path) : this.blobs.get(version);
  }

  async overlay(): Promise<ReadonlyMap<string, FileContent | null>> {
    const overlay = new Map<string, FileContent | null>();
    for (const path of this.workspace.buffers?.paths() ?? []) {
      const content = this.versionAt(path) === undefined && (await readBuffer(this.workspace, path));
      if (content) overlay.set(path, content);
    }
    for (const [path, { base }] of this.files()) {
      const version = this.versionAt(path);
      if (version === undefined || (version === base && version === versionOf(readDisk(this.workspace, path))))
        continue;
      overlay.set(path, this.blobs.get(version) ?? null);
    }
    return overlay;
  }

  patch(include: (path: string) => boolean = () => true): Promise<string> {
    const included = new Map([...this.files()].filter(([path, file]) => file.head !== file.base && include(path)));
    return formatPatch(
      this.blobs,
      changesOf(included, (file) => [file.base, file.head]),
      'readable',
    );
  }

  fingerprint(): string {
    let fingerprint = '';
    for (const [path, file] of this.files()) fingerprint = withFile(fingerprint, path, undefined, file);
    return fingerprint;
  }
}
