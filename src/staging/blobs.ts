import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Version } from '../protocol/review-files';
import { makeDurable } from './durable';
import type { FileContent, FileMode } from './view';

/** File contents by their hash. It is synchronous so that a merge can read and revise the proposal in one step. */
export interface Blobs {
  put(content: FileContent | undefined): Version;
  get(version: string): FileContent;
  get(version: Version): FileContent | undefined;
  /** Resolves once these would outlast a power cut. */
  sync(versions: Version[]): Promise<void>;
}

const CACHE_BYTES = 16 * 2 ** 20;

const hashOf = (bytes: Uint8Array): string => createHash('sha256').update(bytes).digest('hex').slice(0, 32);

export const versionOf = (content: FileContent | undefined): Version =>
  content ? `${content.mode}:${hashOf(content.bytes)}` : null;

export const modeOf = (version: string): FileMode =>
  version.startsWith('link') ? 'link' : version.startsWith('executable') ? 'executable' : 'file';

export function openBlobs(runFolder: string): Blobs {
  const folder = join(runFolder, 'blobs');
  const fileOf = (version: string): string => join(folder, version.slice(version.indexOf(':') + 1));

  const cache = new Map<string, FileContent>();
  let cachedBytes = 0;

  function remember(version: string, content: FileContent): FileContent {
    cache.set(version, content);
    cachedBytes += content.bytes.length;
    for (const [oldest, { bytes }] of cache) {
      if (cachedBytes <= CACHE_BYTES) break;
      cache.delete(oldest);
      cachedBytes -= bytes.length;
    }
    return content;
  }

  function get(version: string): FileContent;
  function get(version: Version): FileContent | undefined;
  function get(version: Version): FileContent | undefined {
    if (version === null) return undefined;
    const cached = cache.get(version);
    if (cached) return cached;
    const file = fileOf(version);
    const content = existsSync(file) ? { bytes: readFileSync(file), mode: modeOf(version) } : undefined;
    if (content && versionOf(content) === version) return remember(version, content);
    throw new Error(`The stored copy ${file} is missing or damaged, so its change cannot be used. Run the task again.`);
  }

  function put(content: FileContent | undefined): Version {
    const version = versionOf(content);
    if (!content || version === null || cache.has(version) || existsSync(fileOf(version))) return version;
    const draft = join(folder, `${process.pid}.tmp`);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(draft, content.bytes, { mode: 0o600 });
    renameSync(draft, fileOf(version));
    return version;
  }

  const sync = (versions: Version[]): Promise<void> =>
    makeDurable([...versions.filter((version) => version !== null).map(fileOf), folder, runFolder]);

  return { get, put, sync };
}
