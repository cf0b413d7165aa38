import { readFile } from 'node:fs/promises';
import type { RunEvent } from '../protocol/events';
import { hashLine } from '../run/journal';

export interface Chain {
  events: RunEvent[];
  /** The hash of the last event's line, which depends on every line before it. */
  head: string;
  /** How many events follow those that were read. */
  later: number;
}

function parseLink(line: string): (RunEvent & { prev?: string }) | undefined {
  try {
    return JSON.parse(line) as RunEvent;
  } catch {
    return undefined;
  }
}

/** Reads a journal, or its first `count` events. It throws if a line does not carry the hash of the one before. */
export async function readChain(file: string, count?: number): Promise<Chain> {
  const lines = (await readFile(file, 'utf8')).split(/\r?\n/).slice(0, -1);
  let head = '';
  const events = lines.slice(0, count).map((line, index) => {
    const event = parseLink(line);
    if (event?.prev !== head) throw new Error(`The journal ${file} was changed at or just before line ${index + 1}.`);
    head = hashLine(line);
    return event;
  });
  return { events, head, later: lines.length - events.length };
}
