import { applyPatch, parsePatch, type StructuredPatch } from 'diff';
import { messageOf } from '../protocol/format';
import { GIT_MODES } from './patch';
import { checkStageable } from './resolve';
import { decodeText, encodeText } from './text';
import type { FileContent, Layer } from './view';

/**
 * Stages a unified diff of text files, and gives their paths. Nothing is staged unless all of it fits.
 * `writable` resolves each path and throws for one that may not change.
 */
export async function stagePatch(
  layer: Layer,
  text: string,
  writable: (path: string) => Promise<string> = (path) => layer.resolve(path),
): Promise<string[]> {
  const results = new Map<string, FileContent | undefined>();
  const moves: [string, string][] = [];
  const read = async (path: string) => (results.has(path) ? results.get(path) : layer.read(path));

  for (const patch of parse(text)) {
    const [oldName, newName] = namesOf(patch);
    const [from, to] = [oldName && (await writable(oldName)), newName && (await writable(newName))];
    const isMove = Boolean(from && to && patch.isRename);
    const source = from && (isMove || patch.isCopy ? from : (to ?? from));
    const before = source ? await read(source) : undefined;
    if (source && !before) throw new Error(`The patch changes ${source}, which does not exist.`);
    if (to && to !== source && (await read(to))) throw new Error(`The patch adds ${to}, which exists already.`);
    const after = await patched(patch, before, to ?? from ?? '');
    if (from && (isMove || !to)) results.set(from, undefined);
    if (from && to && isMove) moves.push([from, to]);
    if (to) results.set(to, after);
  }

  for (const path of results.keys()) checkStageable(layer.workspace, path);
  for (const [from, to] of moves) await layer.move(from, to);
  for (const [path, content] of results) {
    if (content) await layer.write(path, content.bytes, content.mode);
    else if (await layer.read(path)) await layer.remove(path);
  }
  return [...results.keys()];
}

function parse(text: string): StructuredPatch[] {
  let patches;
  try {
    patches = parsePatch(text).filter((patch) => patch.oldFileName ?? patch.newFileName);
  } catch (error) {
    throw new Error(`The patch is malformed: ${messageOf(error)}`, { cause: error });
  }
  if (!patches.length) throw new Error('The patch names no file. It must be a unified diff.');
  return patches;
}

function namesOf(patch: StructuredPatch): (string | undefined)[] {
  const names = [patch.isCreate ? undefined : patch.oldFileName, patch.isDelete ? undefined : patch.newFileName];
  const [from, to] = names.map((name) => (name === '/dev/null' ? undefined : name));
  const hasPrefixes = (from ?? 'a/').startsWith('a/') && (to ?? 'b/').startsWith('b/');
  return hasPrefixes ? [from?.slice(2), to?.slice(2)] : [from, to];
}

async function patched(patch: StructuredPatch, before: FileContent | undefined, path: string): Promise<FileContent> {
  if (patch.isBinary || patch.newMode === GIT_MODES.link)
    throw new Error(`The patch makes ${path} a binary file or a link, and only text can be staged from a patch.`);
  const mode = patch.newMode
    ? patch.newMode === GIT_MODES.executable
      ? 'executable'
      : 'file'
    : (before?.mode ?? 'file');
  if (!patch.hunks.length) return { bytes: before?.bytes ?? new Uint8Array(), mode };
  const file = before && (await decodeText(before.bytes));
  // Git shows a byte order mark as part of the first line, and the decoded text has none.
  const hunks = patch.hunks.map((hunk) => ({
    ...hunk,
    lines: hunk.lines.map((line) => (file ? line.replace(/^(.)\uFEFF/, '$1') : line)),
  }));
  const text = before && !file ? false : applyPatch(file?.text ?? '', { ...patch, hunks });
  if (text === false) throw new Error(`The patch does not fit ${path} as it is now.`);
  return { bytes: await (file ? file.rewrite(text) : encodeText(text)), mode };
}
