import { MAX_ATTACHMENT_BYTES } from '../protocol/attachments';
import type { ImageBlock } from '../protocol/conversation';

/** The API's limit. An image past it, or past the limit in bytes, would fail every later request of the conversation. */
const MAX_PIXELS = 8000;

const MEDIA_TYPES: Record<string, ImageBlock['source']['media_type']> = {
  png: 'image/png',
  jpg: 'image/jpeg',
  gif: 'image/gif',
  webp: 'image/webp',
};

/** Undefined unless the bytes are in a format that models take. It throws if the image is too large for them. */
export async function decodeImage(name: string, bytes: Uint8Array): Promise<ImageBlock | undefined> {
  const { type = '', width = 0, height = 0 } = await measure(bytes);
  const mediaType = MEDIA_TYPES[type];
  if (!mediaType) return undefined;
  if (bytes.length > MAX_ATTACHMENT_BYTES || Math.max(width, height) > MAX_PIXELS) {
    throw new Error(
      `${name} is ${width}×${height}, in ${bytes.length} bytes. The limits are ${MAX_PIXELS} pixels a side and ${MAX_ATTACHMENT_BYTES} bytes; use a smaller copy.`,
    );
  }
  return {
    type: 'image',
    source: { type: 'base64', media_type: mediaType, data: Buffer.from(bytes).toString('base64') },
  };
}

async function measure(bytes: Uint8Array): Promise<{ type?: string; width?: number; height?: number }> {
  const { imageSize } = await import('image-size');
  try {
    return imageSize(bytes);
  } catch {
    return {};
  }
}
