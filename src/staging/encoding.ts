import { isAscii, isUtf8 } from 'node:buffer';

/** An encoding without its byte order mark. `name` is VS Code's id for it, such as `utf8` or `shiftjis`. */
export interface Encoding {
  name: string;
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

export const UTF8: Encoding = {
  name: 'utf8',
  decode: (bytes) => bytes.toString(),
  encode: (text) => Buffer.from(text),
};

/** As in git and VS Code, only the start of a file decides whether it is text. */
const SNIFFED_BYTES = 8000;
const GUESSED_BYTES = 16_000;
/** Below these, chardet has seen too little to tell one code page from another. */
const LEAST_CHARACTERS = 8;
const LEAST_CONFIDENCE = 30;

const MARKS = [
  { name: 'utf8', mark: [0xef, 0xbb, 0xbf] },
  { name: 'utf16le', mark: [0xff, 0xfe] },
  { name: 'utf16be', mark: [0xfe, 0xff] },
];

/** What the first bytes give away: a byte order mark, the zeros of unmarked UTF-16, or other zeros, which mean binary. */
export function sniff(bytes: Uint8Array): { name?: string; markLength: number } | 'binary' {
  const head = bytes.subarray(0, SNIFFED_BYTES);
  const marked = MARKS.find(({ mark }) => mark.every((byte, index) => head[index] === byte));
  if (!head.includes(0)) return { name: marked?.name, markLength: marked?.mark.length ?? 0 };
  const name = marked?.name ?? (head[0] === 0 ? 'utf16be' : 'utf16le');
  if (name === 'utf8') return 'binary';
  const units = new TextDecoder(name === 'utf16le' ? 'utf-16le' : 'utf-16be').decode(head, { stream: true });
  if (marked) return units.includes('\0') ? 'binary' : { name, markLength: 2 };
  const ascii = units.replace(/[^\t\n\r -~]/g, '').length;
  const readable = bytes.length % 2 === 0 && ascii > units.length * 0.6 && !/[^\P{Cc}\t\n\f\r]/u.test(units);
  return readable ? { name, markLength: 0 } : 'binary';
}

export async function encodingNamed(name: string): Promise<Encoding> {
  if (isUtf8Name(name)) return UTF8;
  const { default: iconv } = await import('iconv-lite');
  if (!iconv.encodingExists(name)) throw new Error(`The encoding "${name}" is unknown. Check files.encoding.`);
  return {
    name,
    decode: (bytes) => iconv.decode(bytes, name, { stripBOM: false }),
    encode: (text) => Buffer.from(iconv.encode(text, name, { addBOM: false })),
  };
}

const isUtf8Name = (name: string): boolean => /^utf-?8(bom)?$/i.test(name);

/** For bytes with no mark and no zeros. A hint wins, as in the editor, unless it is a default that cannot be right. */
export async function chooseEncoding(bytes: Buffer, hint = 'utf8'): Promise<Encoding> {
  if (!/^utf/i.test(hint)) return encodingNamed(hint);
  if (isUtf8(bytes)) return UTF8;

  const lines = bytes.toString('latin1').split('\n');
  const unusual = lines.filter((line) => !isAscii(Buffer.from(line, 'latin1'))).join('\n');
  const sample = Buffer.from(unusual.slice(0, GUESSED_BYTES), 'latin1');
  const asUtf8 = sample.toString().replace(/\p{ASCII}/gu, '');
  const damaged = asUtf8.length - asUtf8.replaceAll('\uFFFD', '').length;
  if (damaged * 3 <= asUtf8.length) return UTF8;
  if (asUtf8.length < LEAST_CHARACTERS) return encodingNamed('windows1252');

  const [{ analyse }, { default: iconv }] = await Promise.all([import('chardet'), import('iconv-lite')]);
  const guess = analyse(sample).find(
    ({ name, confidence }) => confidence >= LEAST_CONFIDENCE && !name.startsWith('UTF') && iconv.encodingExists(name),
  );
  const name = guess?.name.toLowerCase().replace(/[-_]/g, '') ?? 'iso88591';
  return encodingNamed(name === 'iso88591' ? 'windows1252' : name);
}
