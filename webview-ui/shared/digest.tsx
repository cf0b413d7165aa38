/** Warnings and gaps can be long and many. They start short, so that the conversation stays in view. */
import { use, useState } from 'react';
import type { Severity } from '../../src/protocol/events';
import { headline } from '../../src/protocol/format';
import { Link, Notice } from './controls';
import { FoldMemory } from './transcript/fold';

/** About five lines of a side bar. */
const ROOM_CHARS = 160;
const LINE_CHARS = 30;

function opening(items: string[]): string[] {
  const shown: string[] = [];
  let room = ROOM_CHARS;
  for (const item of items) {
    if (room < LINE_CHARS) break;
    const line = headline(item, room);
    shown.push(line);
    room -= Math.max(line.length, LINE_CHARS);
  }
  return shown;
}

export function Digest({ items, label }: { items: string[]; label: string }) {
  const [whole, setWhole] = useState(false);
  const transcript = use(FoldMemory);
  const start = opening(items);
  const cut = items.some((item, index) => item.trim() !== start[index]);
  function toggle() {
    transcript?.onToggle?.();
    setWhole(!whole);
  }
  const more = items.length > 1 ? `Show all ${items.length}` : 'Show more';
  return (
    <>
      <ul className="digest" aria-label={label}>
        {(whole ? items : start).map((item, index) => (
          <li key={index}>{item}</li>
        ))}
      </ul>
      {cut && (
        <Link className="small" aria-expanded={whole} onClick={toggle}>
          {whole ? 'Show less' : more}
        </Link>
      )}
    </>
  );
}

const LABELS: Record<Severity, string> = { error: 'Errors', warning: 'Warnings', info: 'Notes' };

/** One box for each severity. */
export function Notices({ notices }: { notices: { severity: Severity; text: string }[] }) {
  return [...new Set(notices.map(({ severity }) => severity))].map((severity) => (
    <Notice key={severity} severity={severity}>
      <Digest
        label={LABELS[severity]}
        items={notices.filter((notice) => notice.severity === severity).map(({ text }) => text)}
      />
    </Notice>
  ));
}
