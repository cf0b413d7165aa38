/** Long transcripts reach a webview in pages, the last first, so that neither side stalls and the end shows at once. */
import type { Call, RunState, Transcript } from './state';

const PAGE_CHARS = 300_000;

/** For each attempt, in the order shown, how many entries a webview lacks from its start. */
export type Missing = [attempt: string, entries: number][];

/** The last of the missing entries that fit in `room`, with their calls. An attempt that gets none is still in it. */
export function pageOf({ transcripts }: RunState, missing: Missing, room = PAGE_CHARS): Map<string, Transcript> {
  const page = new Map<string, Transcript>();
  for (const [attempt, lacking] of missing.toReversed()) {
    const whole = transcripts.get(attempt);
    if (!whole) continue;
    const calls = new Map<string, Call>();
    const end = Math.min(lacking, whole.entries.length);
    let start = end;
    for (let entry; room > 0 && (entry = whole.entries[start - 1]); start--) {
      room -= JSON.stringify(entry).length;
      for (const block of entry.kind === 'reply' ? entry.blocks : []) {
        const call = block.type === 'tool_use' && whole.calls.get(block.id);
        if (!call) continue;
        calls.set(block.id, call);
        room -= JSON.stringify(call).length;
      }
    }
    const entries = whole.entries.slice(start, end);
    page.set(attempt, entries.length === whole.entries.length ? whole : { ...whole, entries, calls, missing: start });
  }
  return page;
}

/** A part that does not adjoin the rest was asked for twice, and is dropped. */
function prepend(rest: Transcript, { entries, calls, missing = 0 }: Transcript): void {
  if (missing + entries.length !== rest.missing) return;
  rest.entries = entries.concat(rest.entries);
  rest.missing = missing;
  for (const [id, call] of calls) rest.calls.set(id, call);
}

/** What has arrived of a transcript's start. It is kept aside, so that the list on screen moves once. */
const gathered = new WeakMap<Transcript, Transcript>();

export const missingOf = ({ transcripts }: RunState, attempts: readonly string[]): Missing =>
  attempts.flatMap((attempt) => {
    const transcript = transcripts.get(attempt);
    const entries = transcript && (gathered.get(transcript) ?? transcript).missing;
    return entries ? [[attempt, entries]] : [];
  });

/** Takes in a page, and gives what to ask for next. With the last page, the transcripts are whole. */
export function takePage(state: RunState, page: Map<string, Transcript>): Missing {
  for (const [attempt, part] of page) {
    const transcript = state.transcripts.get(attempt);
    if (!transcript?.missing) continue;
    const start = gathered.get(transcript) ?? { entries: [], calls: new Map(), draft: [], missing: transcript.missing };
    prepend(start, part);
    gathered.set(transcript, start);
  }
  const missing = missingOf(state, [...page.keys()].toReversed());
  for (const transcript of missing.length ? [] : state.transcripts.values()) {
    const start = gathered.get(transcript);
    if (start?.missing === 0) prepend(transcript, start);
  }
  return missing;
}
