/** The one way from a file's bytes to text and back. */
import { chooseEncoding, type Encoding, encodingNamed, sniff, UTF8 } from './encoding';

/** Replaces `text.slice(start, end)`. */
export interface TextEdit {
  start: number;
  end: number;
  text: string;
}

/**
 * Its methods give new bytes in the file's encoding, with its byte order mark. Bytes outside the change stay as they
 * were, even those that decode to nothing. They throw, with the cause, on text that the encoding cannot hold.
 */
export interface TextFile {
  /** Without the byte order mark. Line ends are as in the file. */
  readonly text: string;
  readonly encoding: string;
  /** `edits` are in order, and do not overlap. */
  edit(edits: readonly TextEdit[]): Uint8Array;
  rewrite(text: string): Promise<Uint8Array>;
}

const MAX_DIFFERENCES = 1000;

export const isBinary = (bytes: Uint8Array): boolean => sniff(bytes) === 'binary';

/** Undefined for a binary file. `hint` is a value of the editor's `files.encoding`. */
export async function decodeText(bytes: Uint8Array, hint?: string): Promise<TextFile | undefined> {
  const sniffed = sniff(bytes);
  if (sniffed === 'binary') return undefined;
  const mark = bytes.subarray(0, sniffed.markLength);
  const body = Buffer.from(bytes.buffer, bytes.byteOffset + mark.length, bytes.length - mark.length);
  const encoding = await (sniffed.name ? encodingNamed(sniffed.name) : chooseEncoding(body, hint));
  const text = encoding.decode(body);
  const roundTrips = () => encoding.encode(text).equals(body);

  function edit(edits: readonly TextEdit[]): Uint8Array {
    const byteAt = byteOffsets(body, text, encoding);
    const pieces: Uint8Array[] = [mark];
    let wanted = '';
    let kept = { text: 0, bytes: 0 };
    for (const { start, end, text: inserted } of edits) {
      pieces.push(body.subarray(kept.bytes, byteAt(start)), encodeExactly(inserted, encoding));
      wanted += text.slice(kept.text, start) + inserted;
      kept = { text: end, bytes: byteAt(end) };
    }
    const edited = Buffer.concat([...pieces, body.subarray(kept.bytes)]);
    if (encoding.decode(edited.subarray(mark.length)) !== wanted + text.slice(kept.text)) {
      throw new Error(`The change borders on bytes that are not valid ${encoding.name}. Replace the whole line.`);
    }
    return edited;
  }

  const rewrite = async (next: string) =>
    roundTrips() ? Buffer.concat([mark, encodeExactly(next, encoding)]) : edit(await editsBetween(text, next));

  return { text, encoding: encoding.name, edit, rewrite };
}

/** The bytes of a new file. */
export async function encodeText(text: string, encoding = 'utf8'): Promise<Uint8Array> {
  const marked = /^utf(8bom|16)/.test(encoding) ? `\uFEFF${text}` : text;
  return encodeExactly(marked, await encodingNamed(encoding));
}

function encodeExactly(text: string, encoding: Encoding): Buffer {
  const holds = (part: string) => encoding.decode(encoding.encode(part)) === part;
  const bytes = encoding.encode(text);
  if (encoding === UTF8 ? text.isWellFormed() : encoding.decode(bytes) === text) return bytes;
  const culprit = [...new Set(text)].find((character) => !holds(character)) ?? text;
  const code = culprit.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
  throw new Error(
    `The file's encoding, ${encoding.name}, cannot hold "${culprit.toWellFormed()}" (U+${code}). Use an escape or another character.`,
  );
}

/** Maps rising offsets in `text` to offsets in `bytes`, without trusting that encoding gives the same bytes back. */
function byteOffsets(bytes: Buffer, text: string, encoding: Encoding): (offset: number) => number {
  if (encoding.name.startsWith('utf16')) return (offset) => offset * 2;
  let [from, byte] = [0, 0];
  return (offset) => {
    const part = text.slice(from, offset);
    const encoded = encoding.encode(part);
    const same = !part.includes('\uFFFD') && encoded.equals(bytes.subarray(byte, byte + encoded.length));
    byte += same ? encoded.length : lengthOfPrefix(bytes.subarray(byte), part.length, encoding);
    from = offset;
    return byte;
  };
}

/** The most bytes that decode to no more than `units` UTF-16 code units. */
function lengthOfPrefix(bytes: Buffer, units: number, encoding: Encoding): number {
  const fits = (length: number) => encoding.decode(bytes.subarray(0, length)).length <= units;
  let [low, high] = [0, Math.min(bytes.length, units * 4)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  // Part of a four-byte GB18030 character decodes to more units than all of it, which can end the search early.
  return [low + 3, low + 2].find((length) => length <= bytes.length && fits(length)) ?? low;
}

/** Line by line, then character by character within the lines that changed. */
export async function editsBetween(before: string, after: string): Promise<TextEdit[]> {
  const { diffChars, diffLines } = await import('diff');
  const refine = (whole: TextEdit, diff: typeof diffChars): TextEdit[] => {
    const parts = diff(before.slice(whole.start, whole.end), whole.text, { maxEditLength: MAX_DIFFERENCES });
    if (!parts) return [narrowEdit(before, whole)];
    const edits: TextEdit[] = [];
    let offset = whole.start;
    for (const { added, removed, value } of parts) {
      const end = added ? offset : offset + value.length;
      if (added || removed) {
        const open = edits.at(-1)?.end === offset ? edits.pop() : undefined;
        edits.push({ start: open?.start ?? offset, end, text: (open?.text ?? '') + (added ? value : '') });
      }
      offset = end;
    }
    return edits;
  };
  return refine({ start: 0, end: before.length, text: after }, diffLines).flatMap((lines) => refine(lines, diffChars));
}

/** Leaves out whatever an edit would put back as it was, at either end. */
export function narrowEdit(before: string, { start, end, text }: TextEdit): TextEdit {
  const shared = Math.min(end - start, text.length);
  const splitsPair = (offset: number) => (before.codePointAt(offset - 1) ?? 0) > 0xffff;
  let [head, tail] = [0, 0];
  while (head < shared && before[start + head] === text[head]) head++;
  if (head && splitsPair(start + head)) head--;
  while (tail < shared - head && before[end - 1 - tail] === text[text.length - 1 - tail]) tail++;
  if (tail && splitsPair(end - tail)) tail--;
  return { start: start + head, end: end - tail, text: text.slice(head, text.length - tail) };
}
