/** What travels in A2A messages and artifacts, in Baton's terms. */
import { randomUUID } from 'node:crypto';
import { Message, Part, type Role } from '@a2a-js/sdk';
import { decodeText } from '../../staging/text';

export const PATCH_TYPE = 'text/x-diff';

/** The parts of a message or an artifact, sorted by what Baton can do with them. */
export interface Contents {
  texts: string[];
  patches: string[];
  data: unknown[];
  /** The names of files that are binary or only linked. A link is never followed. */
  unread: string[];
}

export const textPart = (text: string): Part => Part.fromJSON({ text });
export const dataPart = (data: unknown): Part => Part.fromJSON({ data });

export const messageFrom = (role: Role, parts: Part[], more: Partial<Message> = {}): Message => ({
  ...Message.fromJSON({ messageId: randomUUID() }),
  role,
  parts,
  ...more,
});

/** The text parts of a status message, as it is shown. */
export const wordsOf = (message: Message | undefined): string =>
  (message?.parts ?? [])
    .flatMap(({ content }) => (content?.$case === 'text' ? content.value : []))
    .join('\n')
    .trim();

/** Protocol 0.3 gives a text part no type, so its artifact's name counts too. */
const isPatch = ({ mediaType, filename }: Part, name: string): boolean =>
  /^(text|application)\/(x-)?(diff|patch)\b/i.test(mediaType) || /(^|\.)(diff|patch)$/i.test(filename || name);

/** Neighbouring text parts are joined, since an artifact that streams arrives cut at any place. */
export async function contentsOf(holders: { parts: Part[]; name?: string }[]): Promise<Contents> {
  const contents: Contents = { texts: [], patches: [], data: [], unread: [] };
  for (const { parts, name = '' } of holders) {
    let [text, patch] = ['', ''];
    for (const part of parts) {
      const { content, filename } = part;
      if (content?.$case === 'data') contents.data.push(content.value);
      if (!content || content.$case === 'data') continue;
      const value =
        content.$case === 'raw' ? (await decodeText(content.value))?.text : content.$case === 'text' && content.value;
      if (typeof value !== 'string') contents.unread.push(filename || name || 'a file with no name');
      else if (isPatch(part, name)) patch += value;
      else text += filename ? `\n\n<file name=${JSON.stringify(filename)}>\n${value}\n</file>\n\n` : value;
    }
    if (text.trim()) contents.texts.push(text.trim());
    if (parts.some((part) => part.content?.$case !== 'url' && isPatch(part, name))) contents.patches.push(patch);
  }
  return contents;
}
