import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { deflateSync } from 'node:zlib';
import type { Change } from '../protocol/review-files';
import type { Blobs } from './blobs';
import { diffLines, linesOf, type LineEdit } from './lines';
import { decodeText } from './text';
import type { FileContent } from './view';

const CONTEXT_LINES = 3;
export const GIT_MODES = { file: '100644', executable: '100755', link: '120000' };
const BASE85 = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~';

/** An `exact` patch carries whatever is not UTF-8 as git's binary data. A `readable` one decodes it or only names it. */
export async function formatPatch(blobs: Blobs, changes: Change[], style: 'exact' | 'readable'): Promise<string> {
  let patch = '';
  for (const { path, from = path, ...sides } of changes) {
    const [before, after] = [blobs.get(sides.before), blobs.get(sides.after)];
    // Git has no way to say that a file became a link.
    if (before && after && (before.mode === 'link') !== (after.mode === 'link'))
      patch +=
        (await filePatch(from, from, before, undefined, style)) +
        (await filePatch(path, path, undefined, after, style));
    else patch += await filePatch(from, path, before, after, style);
  }
  return patch;
}

async function filePatch(
  from: string,
  path: string,
  before: FileContent | undefined,
  after: FileContent | undefined,
  style: 'exact' | 'readable',
): Promise<string> {
  let head = `diff --git ${quote(`a/${from}`)} ${quote(`b/${path}`)}\n`;
  if (!before && after) head += `new file mode ${GIT_MODES[after.mode]}\n`;
  if (before && !after) head += `deleted file mode ${GIT_MODES[before.mode]}\n`;
  if (before && after && before.mode !== after.mode)
    head += `old mode ${GIT_MODES[before.mode]}\nnew mode ${GIT_MODES[after.mode]}\n`;
  if (from !== path) head += `rename from ${quote(from)}\nrename to ${quote(path)}\n`;
  const none = new Uint8Array();
  if (Buffer.compare(before?.bytes ?? none, after?.bytes ?? none) === 0) return head;

  const [oldName, newName] = [before ? quote(`a/${from}`) : '/dev/null', after ? quote(`b/${path}`) : '/dev/null'];
  const [old, next] = [await textOf(before, style), await textOf(after, style)];
  if (old !== undefined && next !== undefined) {
    const ended = (name: string): string => (name.includes(' ') ? `${name}\t\n` : `${name}\n`);
    return `${head}--- ${ended(oldName)}+++ ${ended(newName)}${unifiedHunks(old, next)}`;
  }
  if (style === 'readable') return `${head}Binary files ${oldName} and ${newName} differ\n`;
  return `${head}index ${gitId(before)}..${gitId(after)}\nGIT binary patch\n${literal(after?.bytes ?? none)}${literal(before?.bytes ?? none)}`;
}

async function textOf(content: FileContent | undefined, style: 'exact' | 'readable'): Promise<string | undefined> {
  if (!content) return '';
  if (!linesOf({ ...content, mode: 'file' })) return undefined;
  if (isUtf8(content.bytes)) return Buffer.from(content.bytes).toString();
  return style === 'readable' ? (await decodeText(content.bytes))?.text : undefined;
}

function unifiedHunks(oldText: string, newText: string): string {
  const [old = [], next = []] = [oldText, newText].map((text) => text.match(/[^\n]*\n|[^\n]+/g) ?? []);
  const groups: (LineEdit & { edits: LineEdit[] })[] = [];
  for (const edit of diffLines(old, next)) {
    const group = groups.at(-1);
    if (group && edit.start - group.end <= 2 * CONTEXT_LINES) {
      Object.assign(group, { end: edit.end, newEnd: edit.newEnd }).edits.push(edit);
    } else groups.push({ ...edit, edits: [edit] });
  }
  let text = '';
  for (const group of groups) {
    const [lead, trail] = [Math.min(CONTEXT_LINES, group.start), Math.min(CONTEXT_LINES, old.length - group.end)];
    text += `@@ -${range(group.start - lead, group.end + trail)} +${range(group.newStart - lead, group.newEnd + trail)} @@\n`;
    let at = group.start - lead;
    for (const { start, end, newStart, newEnd } of group.edits) {
      text += marked(' ', old.slice(at, start)) + marked('-', old.slice(start, end));
      text += marked('+', next.slice(newStart, newEnd));
      at = end;
    }
    text += marked(' ', old.slice(at, at + trail));
  }
  return text;
}

const range = (start: number, end: number): string => `${end > start ? start + 1 : start},${end - start}`;

const marked = (mark: string, lines: string[]): string =>
  lines.map((line) => mark + line + (line.endsWith('\n') ? '' : '\n\\ No newline at end of file\n')).join('');

function quote(name: string): string {
  const escaped = name.replaceAll(/["\\]|[^ -~\u0080-\uffff]/g, (character) =>
    character === '"' || character === '\\'
      ? `\\${character}`
      : `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`,
  );
  return escaped === name ? name : `"${escaped}"`;
}

const gitId = (content: FileContent | undefined): string =>
  content
    ? createHash('sha1').update(`blob ${content.bytes.length}\0`).update(content.bytes).digest('hex')
    : '0'.repeat(40);

function literal(bytes: Uint8Array): string {
  const packed = deflateSync(bytes);
  let text = `literal ${bytes.length}\n`;
  for (let at = 0; at < packed.length; at += 52) {
    const length = Math.min(52, packed.length - at);
    const row = Buffer.concat([packed.subarray(at, at + length)], Math.ceil(length / 4) * 4);
    text += BASE85.charAt(9 + length);
    for (let word = 0; word < row.length; word += 4)
      for (let power = 4; power >= 0; power--)
        text += BASE85.charAt(Math.floor(row.readUInt32BE(word) / 85 ** power) % 85);
    text += '\n';
  }
  return `${text}\n`;
}
