import type { ChangeSummary } from '../protocol/evidence';
import {
  fileAt,
  filesAt,
  type LayerDelta,
  type LayerFile,
  type LayerState,
  type ReviewState,
} from '../protocol/review';
import { changesOf, summaryOf, withFile, type Change, type StagedFile, type Version } from '../protocol/review-files';
import { modeOf, type Blobs } from './blobs';
import { checkSize, readWorkspace, statOnDisk } from './disk';
import { checkStageable } from './resolve';
import { StagedView } from './staged-view';
import type { FileContent, FileMode, Layer } from './view';
import { foldersAbove, type Workspace } from './workspace';

export const ownChanges = (files: ReadonlyMap<string, LayerFile>): Change[] =>
  changesOf(files, (file) => [file.start, file.head]);

/** Where a file that a layer moved from `from` lies in the workspace, if the proposal had moved it already. */
export const originOf = (
  from: string | undefined,
  staged: (path: string) => StagedFile | undefined,
): string | undefined => (from === undefined ? undefined : (staged(from)?.from ?? from));

export class AttemptLayer extends StagedView implements Layer {
  private revision = 0;
  private branchFingerprint = '';
  private own = new Map<string, LayerFile>();
  private readonly untaken = new Map<string, LayerFile>();
  /** The layer over its revision of the proposal, built when something first needs all of it. */
  private whole?: { files: Map<string, StagedFile>; folders: Set<string> };

  constructor(
    workspace: Workspace,
    blobs: Blobs,
    private readonly review: () => ReviewState,
  ) {
    super(workspace, blobs, () => this.combined().files);
  }

  load({ revision, fingerprint, files }: LayerState): void {
    this.revision = revision;
    this.branchFingerprint = fingerprint;
    this.own = new Map(files);
    this.whole = undefined;
  }

  private readonly beneath = (path: string): StagedFile | undefined => {
    const file = fileAt(this.review(), path, this.revision);
    return file?.head === file?.base ? undefined : file;
  };

  private combined(): NonNullable<AttemptLayer['whole']> {
    if (this.whole) return this.whole;
    const files = filesAt(this.review(), this.revision);
    const whole = { files, folders: new Set([...files.keys()].flatMap(foldersAbove)) };
    this.whole = whole;
    this.own.forEach((file, path) => this.combine(path, file));
    return whole;
  }

  private combine(path: string, { base, head, from }: LayerFile): void {
    this.whole?.files.set(path, { base, head, from: originOf(from, this.beneath) ?? this.beneath(path)?.from });
    for (const folder of foldersAbove(path)) this.whole?.folders.add(folder);
  }

  private set(path: string, file: LayerFile): LayerFile {
    this.own.set(path, file);
    this.untaken.set(path, file);
    this.combine(path, file);
    return file;
  }

  protected override versionAt(path: string): Version | undefined {
    return (this.own.get(path) ?? this.beneath(path))?.head;
  }

  protected override stagedBelow(folder: string): [string, StagedFile][] {
    const mayHoldAny = this.whole ? this.whole.folders.has(folder) : this.wasEverStagedBelow(`${folder}/`);
    return mayHoldAny ? super.stagedBelow(folder) : [];
  }

  /** Every new file asks this, so it must not cost each attempt a copy of the whole proposal. */
  private wasEverStagedBelow(prefix: string): boolean {
    for (const paths of [this.own.keys(), this.review().history.keys()])
      for (const path of paths) if (path.startsWith(prefix)) return true;
    return false;
  }

  private async pin(path: string): Promise<LayerFile> {
    const [own, staged] = [this.own.get(path), this.beneath(path)];
    if (own) return own;
    if (staged) return { base: staged.base, start: staged.head, head: staged.head };
    const base = this.blobs.put(await readWorkspace(this.workspace, path));
    return this.own.get(path) ?? this.set(path, { base, start: base, head: base });
  }

  override async read(path: string): Promise<FileContent | undefined> {
    const isFolder = this.versionAt(path) === undefined && (!path || statOnDisk(this.workspace, path)?.isDirectory());
    return isFolder ? undefined : this.blobs.get((await this.pin(path)).head);
  }

  async write(path: string, bytes: Uint8Array, mode?: FileMode): Promise<void> {
    checkSize(path, bytes.length);
    await this.checkRoom(path);
    const file = await this.pin(path);
    const head = this.blobs.put({ bytes, mode: mode ?? (file.head === null ? 'file' : modeOf(file.head)) });
    this.set(path, { ...file, head, unrepaired: undefined });
  }

  async remove(path: string): Promise<void> {
    const file = await this.existing(path);
    this.set(path, { ...file, head: null, from: undefined, unrepaired: undefined });
  }

  async move(from: string, to: string): Promise<void> {
    const source = await this.existing(from);
    if (from === to) return;
    await this.checkRoom(to);
    const target = await this.pin(to);
    const origin = source.start === null ? source.from : from;
    this.set(from, { ...source, head: null, from: undefined, unrepaired: undefined });
    this.set(to, { ...target, head: source.head, from: origin === to ? undefined : origin, unrepaired: undefined });
  }

  private async existing(path: string): Promise<LayerFile> {
    checkStageable(this.workspace, path);
    if (await this.read(path)) return this.pin(path);
    throw new Error(`There is no file at ${path}. Check the path with Glob.`);
  }

  private async checkRoom(path: string): Promise<void> {
    checkStageable(this.workspace, path);
    if (this.versionAt(path)) return;
    if ((await this.stat(path))?.mode === 'folder') throw new Error(`${path} is a folder. Name a file in it.`);
    for (const folder of foldersAbove(path)) {
      const version = this.versionAt(folder);
      const isFile =
        version === undefined ? statOnDisk(this.workspace, folder)?.isDirectory() === false : version !== null;
      if (isFile) throw new Error(`${folder} is not a folder, so it cannot hold ${path}. Choose another path.`);
    }
  }

  override fingerprint(): string {
    let fingerprint = this.branchFingerprint;
    for (const [path, file] of this.own) fingerprint = withFile(fingerprint, path, this.beneath(path), file);
    return fingerprint;
  }

  changes(): ChangeSummary[] {
    return ownChanges(this.own).map(summaryOf);
  }

  takeDelta(): LayerDelta | undefined {
    const delta = [...this.untaken];
    this.untaken.clear();
    return delta.length ? delta : undefined;
  }
}
