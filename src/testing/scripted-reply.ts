import type { StopReason } from '../protocol/conversation';
import type { ScriptedRequest } from './scripted-request';

/** A point in a stream at which the server waits for a promise, or breaks off. */
export type Interruption =
  | { type: 'pause'; until: Promise<unknown> }
  | { type: 'drop' }
  | { type: 'error'; errorType: string; message: string };

export type ScriptedBlock =
  | { type: 'text'; text: string }
  | { type: 'thinking'; thinking: string }
  | { type: 'tool_use'; name: string; json: (string | Interruption)[] }
  /** Sent whole, as a server tool's result or redacted thinking is. */
  | { type: 'verbatim'; block: { type: string; [field: string]: unknown } }
  | Interruption;

export interface ScriptedMessage {
  blocks: ScriptedBlock[];
  /** By default `tool_use` if there is a call, and otherwise `end_turn`. */
  stop?: StopReason;
  /** The explanation of a refusal. */
  stopDetail?: string;
  /** By default, a token for every four characters. */
  usage?: { input?: number; output?: number; cacheRead?: number; cacheWrite?: number; searches?: number };
  headers?: Record<string, string>;
}

export interface ScriptedError {
  status: number;
  errorType?: string;
  message?: string;
  headers?: Record<string, string>;
}

export type ScriptedReply = ScriptedBlock | ScriptedBlock[] | ScriptedMessage | ScriptedError;
export type Script = (request: ScriptedRequest) => ScriptedReply | Promise<ScriptedReply>;

export const say = (text: string): ScriptedBlock => ({ type: 'text', text });

export const think = (thinking: string): ScriptedBlock => ({ type: 'thinking', thinking });

export const call = (name: string, input: unknown = {}): ScriptedBlock => rawCall(name, JSON.stringify(input));

/** A call whose JSON is sent as written, so it may be malformed, cut off or interrupted. */
export const rawCall = (name: string, ...json: (string | Interruption)[]): ScriptedBlock => ({
  type: 'tool_use',
  name,
  json,
});

export const pause = (until: Promise<unknown>): Interruption => ({ type: 'pause', until });

/** Sends nothing more until the client leaves. As the first block, it holds back the response's headers too. */
export const stall = (): Interruption => pause(new Promise(() => {}));

/** Breaks the connection. As the first block, it does so before any response. */
export const drop = (): Interruption => ({ type: 'drop' });

/** An `error` event in a stream that began well. */
export const streamError = (errorType = 'overloaded_error', message = 'Overloaded'): Interruption => ({
  type: 'error',
  errorType,
  message,
});

export const httpError = (status: number, details: Omit<ScriptedError, 'status'> = {}): ScriptedError => ({
  status,
  ...details,
});
