import { closeSync, openSync, writeSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';

const MAX_LOG_MB = 64;
const HEAD = 4000;
const TAIL = 12_000;
const LIVE_MS = 50;

export interface Output {
  write: (text: string) => void;
  /** Aborts when the log is full. */
  readonly full: AbortSignal;
  /** The start and the end of the output. */
  close(): { text: string; cut: boolean };
}

/** Text as a terminal would leave it: no colours, and only the last state of a progress line. */
const plainOutput = (text: string): string =>
  stripVTControlCharacters(text)
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
    .join('\n')
    .replaceAll('\0', '');

/** Keeps all of a command's output in `log`, and only its two ends in memory. */
export function captureOutput(log: string, live?: (text: string) => void): Output {
  const file = openSync(log, 'a', 0o600);
  const full = new AbortController();
  let [head, tail, unsent, length] = ['', '', '', 0];
  let open = true;
  let timer: NodeJS.Timeout | undefined;

  function send(): void {
    clearTimeout(timer);
    timer = undefined;
    if (unsent) live?.(plainOutput(unsent));
    unsent = '';
  }

  return {
    full: full.signal,
    write(text) {
      if (!open || full.signal.aborted) return;
      try {
        writeSync(file, stripVTControlCharacters(text));
      } catch (error) {
        full.abort(error);
      }
      length += text.length;
      if (length > MAX_LOG_MB * 2 ** 20) full.abort(new Error(`it printed more than ${MAX_LOG_MB} MB`));
      const room = HEAD - head.length;
      head += text.slice(0, room);
      tail = (tail + text.slice(room)).slice(-TAIL);
      unsent = (unsent + text).slice(-TAIL);
      timer ??= setTimeout(send, LIVE_MS);
    },
    close() {
      send();
      if (open) closeSync(file);
      open = false;
      const omitted = length - head.length - tail.length;
      const text = omitted ? `${head}\n[… ${omitted} characters left out …]\n${tail}` : head + tail;
      return { text: plainOutput(text).toWellFormed().trimEnd(), cut: omitted > 0 };
    },
  };
}
