import type { ReactNode } from 'react';
import type { StopReason, ToolUseBlock } from '../../../src/protocol/conversation';
import type { Severity } from '../../../src/protocol/events';
import type { Entry, Transcript } from '../../../src/protocol/state';

/** One item of the virtual list. A reply has a row for each block, so that a long one is not drawn all at once. */
export type Row = { key: string; attempt: string; at: number } & (
  | { kind: 'input'; entry: Extract<Entry, { kind: 'input' }> }
  | { kind: 'summary'; entry: Extract<Entry, { kind: 'summary' }> }
  | { kind: 'text' | 'thinking' | 'preparing'; text: string; streaming?: true }
  | { kind: 'call'; block: ToolUseBlock; malformed?: string }
  | { kind: 'notice'; severity: Severity; text: string }
  | { kind: 'custom'; node: ReactNode }
);

const CUT_SHORT: Partial<Record<StopReason, string>> = {
  max_tokens: 'The reply was cut off at the output limit.',
  refusal: 'The model declined to go on.',
  model_context_window_exceeded: 'The reply was cut off because the context window is full.',
};

function rowsOfEntry(entry: Entry, attempt: string, key: string): Row[] {
  const place = { key, attempt, at: entry.at };
  if (entry.kind === 'input') return [{ ...place, kind: 'input', entry }];
  if (entry.kind === 'summary') return [{ ...place, kind: 'summary', entry }];
  if (entry.kind === 'notice') return [{ ...place, ...entry }];
  const rows: Row[] = [];
  for (const block of entry.blocks) {
    const next = { ...place, key: `${key}:${rows.length}` };
    if (block.type === 'text' && block.text.trim()) {
      // Citations split one passage into several blocks.
      const last = rows.at(-1);
      if (last?.kind === 'text') last.text += block.text;
      else rows.push({ ...next, kind: 'text', text: block.text });
    }
    if (block.type === 'thinking' && block.thinking) rows.push({ ...next, kind: 'thinking', text: block.thinking });
    if (block.type === 'tool_use') rows.push({ ...next, kind: 'call', block, malformed: entry.malformed?.[block.id] });
  }
  const text = CUT_SHORT[entry.stop];
  return text ? [...rows, { ...place, kind: 'notice', severity: 'warning', text }] : rows;
}

/** The rows of the first `count` entries. A list of entries only grows: earlier pages make a new one. */
const settled = new WeakMap<Entry[], { count: number; rows: Row[] }>();

/** Rows keep their identity from one render to the next, and a draft's rows have the keys that its reply's will. */
export function rowsOf(attempt: string, { entries, draft, missing = 0 }: Transcript): Row[] {
  const known = settled.get(entries) ?? { count: 0, rows: [] };
  settled.set(entries, known);
  for (const entry of entries.slice(known.count))
    known.rows.push(...rowsOfEntry(entry, attempt, `${attempt}:${missing + known.count++}`));
  const rows = known.rows.slice();
  draft.forEach(({ part, text }, index) => {
    const key = `${attempt}:${missing + entries.length}:${index}`;
    rows.push({ key, attempt, at: Infinity, kind: part === 'tool' ? 'preparing' : part, text, streaming: true });
  });
  return rows;
}
