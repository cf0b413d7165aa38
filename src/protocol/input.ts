import type { ImageBlock } from './conversation';

export type Attachment =
  /** A workspace path, with an optional `:from-to`. */
  | { kind: 'file'; path: string }
  | { kind: 'selection'; path: string; from: number; to: number; text: string }
  | { kind: 'problems'; problems: { path: string; line: number; severity: string; message: string }[] }
  | { kind: 'image'; name: string; source: ImageBlock['source'] }
  | { kind: 'data'; name: string; value: unknown };

export interface UserInput {
  text: string;
  attachments?: Attachment[];
}
