/** A file as a model sees it, whether it was read or attached. */
import { type ImageBlock, type InputBlock, text } from '../protocol/conversation';
import { plural } from '../protocol/format';
import type { View } from '../staging/view';
import { decodeFile, readBytes } from './files';
import { megabytes } from './wording';

const DEFAULT_LINES = 2000;
const MAX_CHARACTERS = 80_000;
const MAX_LINE_CHARACTERS = 10_000;
/** The API's limits. An image past them would fail every later request of the conversation. */
const MAX_IMAGE_BYTES = 3_750_000;
const MAX_IMAGE_PIXELS = 8000;

const IMAGE_TYPES: Record<string, ImageBlock['source']['media_type']> = {
  png: 'image/png',
  jpg: 'image/jpeg',
  gif: 'image/gif',
  webp: 'image/webp',
};

/** Lines count from 1. A negative `offset` counts from the end. */
export interface Range {
  offset?: number;
  limit?: number;
}

export async function excerpt(view: View, path: string, range: Range): Promise<InputBlock> {
  const bytes = await readBytes(view, path);
  const file = await decodeFile(view, path, bytes);
  return file ? text(numbered(file.text, range)) : image(path, bytes);
}

/** A number on every line would add about a quarter to the tokens, so only the first and every tenth have one. */
export function numbered(content: string, { offset, limit }: Range, goOn = 'Read on with offset'): string {
  const lines = content.split(/\r?\n/);
  if (lines.at(-1) === '') lines.pop();
  if (!lines.length) return '[empty file]';
  const first = Math.max(1, offset && offset < 0 ? lines.length + 1 + offset : (offset ?? 1));
  if (first > lines.length) throw new Error(`Line ${first} is past the end: it has ${plural(lines.length, 'line')}.`);

  const wanted = lines.slice(first - 1, first - 1 + (limit || DEFAULT_LINES));
  const shown: string[] = [];
  let room = MAX_CHARACTERS;
  for (const line of wanted) {
    const number = first + shown.length;
    const row = (number === first || number % 10 === 0 ? `${number}→` : '') + shortened(line);
    room -= row.length + 1;
    if (room < 0) break;
    shown.push(row);
  }
  const last = first + shown.length - 1;
  if (last < lines.length) shown.push(`[lines ${first}-${last} of ${lines.length}; ${goOn} ${last + 1}]`);
  return shown.join('\n');
}

function shortened(line: string): string {
  if (line.length <= MAX_LINE_CHARACTERS) return line;
  const rest = line.length - MAX_LINE_CHARACTERS;
  return `${line.slice(0, MAX_LINE_CHARACTERS).toWellFormed()}[${rest} more characters; Grep with -o finds them]`;
}

async function image(path: string, bytes: Uint8Array): Promise<ImageBlock> {
  const { type = '', width = 0, height = 0 } = /\.(png|jpe?g|gif|webp)$/i.test(path) ? await measure(bytes) : {};
  const mediaType = IMAGE_TYPES[type];
  if (!mediaType) {
    throw new Error(
      `${path} is binary (${plural(bytes.length, 'byte')}). Only text and PNG, JPEG, GIF or WebP images can be read; use its source, or a command that converts it.`,
    );
  }
  if (bytes.length > MAX_IMAGE_BYTES || Math.max(width, height) > MAX_IMAGE_PIXELS) {
    throw new Error(
      `${path} is ${width}×${height}, ${megabytes(bytes.length)}. The limit is ${MAX_IMAGE_PIXELS} pixels a side and ${megabytes(MAX_IMAGE_BYTES)}; use a smaller copy.`,
    );
  }
  const data = Buffer.from(bytes).toString('base64');
  return { type: 'image', source: { type: 'base64', media_type: mediaType, data } };
}

async function measure(bytes: Uint8Array): Promise<{ type?: string; width?: number; height?: number }> {
  const { imageSize } = await import('image-size');
  try {
    return imageSize(bytes);
  } catch {
    return {};
  }
}
