/** What the file tools share: opening a file of the view, and staging a change to its text. */
import type { ToolResult } from '../protocol/events';
import { decodeText, type TextFile } from '../staging/text';
import type { View } from '../staging/view';
import type { ToolContext } from './tool';
import { megabytes, wholeLines } from './wording';

export const MAX_FILE_BYTES = 32_000_000;
const MAX_PATCH_CHARACTERS = 20_000;
const MAX_PATCH_DIFFERENCES = 500;

export async function readBytes(view: View, path: string): Promise<Uint8Array> {
  const stat = await view.stat(path);
  if (stat?.mode === 'folder') throw new Error(`${path || '.'} is a folder. List it with Glob.`);
  if (stat && stat.size > MAX_FILE_BYTES) {
    throw new Error(
      `${path} is ${megabytes(stat.size)}, over the limit of ${megabytes(MAX_FILE_BYTES)}. Search it with Grep.`,
    );
  }
  const content = await view.read(path);
  if (!content) throw new Error(`${path} does not exist. Find the right path with Glob.`);
  return content.bytes;
}

export const decodeFile = (view: View, path: string, bytes: Uint8Array): Promise<TextFile | undefined> =>
  decodeText(bytes, view.workspace.encoding?.(path));

export async function readText(view: View, path: string): Promise<TextFile> {
  const file = await decodeFile(view, path, await readBytes(view, path));
  if (!file) throw new Error(`${path} is binary. It can be moved or deleted, but not edited.`);
  return file;
}

/** For a change that can give the file's content away: an edit by its errors, and a move by the new name. */
export async function writableAndKnown(context: ToolContext, path: string, options?: { keepLink: boolean }) {
  const resolved = await context.writable(path, options);
  if (!context.mayShow(resolved)) await context.readable(resolved);
  return resolved;
}

export interface TextChange {
  path: string;
  /** Undefined for a new file. */
  before: string | undefined;
  after: string;
  bytes: Uint8Array;
}

/** Stages the changes, and describes them for the screen. */
export async function stageText(context: ToolContext, changes: TextChange[], content: string): Promise<ToolResult> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
  context.signal.throwIfAborted();
  let patch = '';
  for (const { path, before, after, bytes } of changes) {
    await context.layer.write(path, bytes);
    if (patch.length >= MAX_PATCH_CHARACTERS) continue;
    const from = before === undefined ? '/dev/null' : `a/${path}`;
    const options = { context: 2, maxEditLength: MAX_PATCH_DIFFERENCES, headerOptions: FILE_HEADERS_ONLY };
    patch += createTwoFilesPatch(from, `b/${path}`, before ?? '', after, undefined, undefined, options) ?? '';
  }
  const paths = changes.map(({ path }) => path);
  return { content, detail: { kind: 'edit', paths, patch: wholeLines(patch, MAX_PATCH_CHARACTERS) } };
}
