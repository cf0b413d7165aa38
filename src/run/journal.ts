/** A run's journal: JSON lines, each with `prev`, the SHA-256 of the line before it. */
import { hash } from 'node:crypto';
import {
  closeSync,
  existsSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readSync,
  appendFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { isLive, JOURNAL_FORMAT, type RunEvent } from '../protocol/events';
import type { Journal } from '../protocol/journal';
import { applyEvent } from '../protocol/reducer';
import { emptyRun } from '../protocol/state';
import { lock } from './lock';

/** Anything shorter is a placeholder, and removing it would mangle ordinary text. */
const SHORTEST_KEY = 16;
const NEWLINE = 0x0a;
const BATCH_BYTES = 256 * 1024;

export const journalFile = (folder: string): string => join(folder, 'journal.jsonl');
export const hashLine = (line: string): string => hash('sha256', line);

export interface StoredJournal extends Journal {
  /** Takes in what other processes wrote. */
  catchUp(): void;
  /** Every stored event, read afresh. */
  events(): RunEvent[];
}

export interface JournalOptions {
  /** Provider keys, which are struck from every event before it is stored, shown or sent. */
  keys?(): string[];
  /** Called before the last hold lets go. */
  onRelease?(): void;
}

/** How far a journal has been read: its bytes, its lines, and the hash of the last. */
interface Tail {
  offset: number;
  count: number;
  hash: string;
}

const START: Tail = { offset: 0, count: 0, hash: '' };

/** Some whole lines from `offset` on. What follows the last line end is being written, or was torn by a crash. */
function readLines(file: string, offset: number): { lines: string[]; end: number } {
  if (!existsSync(file)) return { lines: [], end: 0 };
  const fd = openSync(file, 'r');
  try {
    const left = Math.max(0, fstatSync(fd).size - offset);
    for (let size = BATCH_BYTES; ; size *= 4) {
      const bytes = Buffer.allocUnsafe(Math.min(size, left));
      const read = bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, offset));
      const lines: string[] = [];
      let start = 0;
      for (let end; (end = read.indexOf(NEWLINE, start)) >= 0; start = end + 1)
        lines.push(read.toString('utf8', start, end));
      if (lines.length || size >= left) return { lines, end: offset + start };
    }
  } finally {
    closeSync(fd);
  }
}

/** The events after `tail`, which moves on with each batch. Small batches spare the garbage collector. */
function* batchesAfter(file: string, tail: Tail): Generator<RunEvent[]> {
  for (;;) {
    const { lines, end } = readLines(file, tail.offset);
    const last = lines.at(-1);
    if (last === undefined) return;
    const events = lines.map((line, index) => parseEvent(file, line, tail.count + index + 1));
    Object.assign(tail, { offset: end, count: tail.count + lines.length, hash: hashLine(last) });
    yield events;
  }
}

function parseEvent(file: string, line: string, number: number): RunEvent {
  let event: RunEvent;
  try {
    event = JSON.parse(line) as RunEvent;
  } catch {
    throw new Error(
      `Line ${number} of ${file} is damaged. Remove it and the lines after it to get back the run up to there.`,
    );
  }
  if (event.kind === 'runStarted' && event.format > JOURNAL_FORMAT)
    throw new Error(`This run was stored by a newer Baton (journal format ${event.format}). Update Baton to open it.`);
  return event;
}

export function openJournal(folder: string, id: string, options: JournalOptions = {}): StoredJournal {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const file = journalFile(folder);
  const state = emptyRun(id);
  const listeners = new Set<(event: RunEvent) => void>();
  const unannounced: RunEvent[] = [];
  const tail = { ...START };
  let writer: { fd: number; holds: number; unlock(): void } | undefined;

  /** A listener may emit, and every listener must still hear events in the journal's order. */
  function publish(event: RunEvent): void {
    applyEvent(state, event);
    if (unannounced.push(event) > 1) return;
    try {
      for (const next of unannounced) for (const listener of listeners) listener(next);
    } finally {
      unannounced.length = 0;
    }
  }

  function catchUp(): void {
    for (const events of batchesAfter(file, tail)) events.forEach(publish);
  }

  function store(fd: number, event: RunEvent): RunEvent {
    const plain = JSON.stringify({ ...event, prev: tail.hash });
    const keys = options.keys?.().filter((key) => key.length >= SHORTEST_KEY) ?? [];
    const line = keys.reduce((struck, key) => struck.replaceAll(key, '[provider key]'), plain);
    const bytes = Buffer.from(`${line}\n`);
    try {
      appendFileSync(fd, bytes);
    } catch (error) {
      ftruncateSync(fd, tail.offset);
      throw error;
    }
    Object.assign(tail, { offset: tail.offset + bytes.length, count: tail.count + 1, hash: hashLine(line) });
    return line === plain ? event : (JSON.parse(line) as RunEvent);
  }

  function acquire(): NonNullable<typeof writer> {
    const unlock = lock(folder);
    try {
      catchUp();
      // Windows cannot truncate a file that is open for appending.
      const torn = openSync(file, existsSync(file) ? 'r+' : 'w', 0o600);
      ftruncateSync(torn, tail.offset);
      closeSync(torn);
      return { fd: openSync(file, 'a'), holds: 0, unlock };
    } catch (error) {
      unlock();
      throw error;
    }
  }

  catchUp();
  return {
    state,
    folder,
    catchUp,
    events: () => [...batchesAfter(file, { ...START })].flat(),
    emit(body) {
      const event = { ...body, run: id, at: Date.now() };
      if (isLive(event)) publish(event);
      else if (writer) publish(store(writer.fd, event));
      else throw new Error(`A ${body.kind} event was emitted outside a hold on the journal.`);
    },
    flush() {
      if (writer) fsyncSync(writer.fd);
    },
    async hold(work) {
      const held = (writer ??= acquire());
      held.holds++;
      try {
        return await work();
      } finally {
        if (--held.holds === 0) {
          writer = undefined;
          closeSync(held.fd);
          try {
            options.onRelease?.();
          } finally {
            held.unlock();
          }
        }
      }
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}
