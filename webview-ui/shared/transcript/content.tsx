/** The pieces that tool calls and messages are made of. */
import { useState, type ReactNode } from 'react';
import type { InputBlock } from '../../../src/protocol/conversation';
import { plural } from '../../../src/protocol/format';
import { Link } from '../controls';

const FIRST_LINES = 16;
const MORE_LINES = 1000;
const LINE_CHARS = 2000;

interface LinesProps {
  text: string;
  /** Shows the end, as for a command's output. */
  tail?: boolean;
  classOf?(line: string): string | undefined;
}

/** Verbatim text, a part at a time, so that a huge result costs no more to draw than a small one. */
export function Lines({ text, tail, classOf }: LinesProps) {
  const [limit, setLimit] = useState(FIRST_LINES);
  const lines = text.trimEnd().split(/\r?\n/);
  const shown = tail ? lines.slice(-limit) : lines.slice(0, limit);
  const expanded = limit > FIRST_LINES;
  const hidden = lines.length - shown.length;
  const clipped = !expanded && shown.some((line) => line.length > LINE_CHARS);
  const more = (hidden > 0 || clipped) && (
    <Link className="lines-more" onClick={() => setLimit(limit + MORE_LINES)}>
      Show {hidden ? plural(Math.min(hidden, MORE_LINES), tail ? 'earlier line' : 'more line') : 'all'}
    </Link>
  );
  return (
    <div className="lines">
      {tail && more}
      <pre>
        {shown.map((line, index) => (
          <span key={index} className={classOf?.(line)}>
            {expanded ? line : line.slice(0, LINE_CHARS)}
            {'\n'}
          </span>
        ))}
      </pre>
      {!tail && more}
    </div>
  );
}

const PATCH_LINES: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'muted' };
const FILE_HEADER = /^(?:diff --git .*\n|Index: .*\n|=+\n|index .*\n)*--- .*\n\+\+\+ (?:b\/)?(.*)\n(?=@@)/gm;

/** A unified diff without its file headers. Where it spans files, each is named in a line like a hunk's. */
export const patchBody = (patch: string, files: number): string =>
  patch.replace(FILE_HEADER, files > 1 ? '@@ $1\n' : '');

export function Patch({ body }: { body: string }) {
  return <Lines text={body} classOf={(line) => PATCH_LINES[line.charAt(0)]} />;
}

export function Blocks({ content, tail }: { content: string | InputBlock[]; tail?: boolean }): ReactNode {
  if (typeof content === 'string') return content && <Lines text={content} tail={tail} />;
  return content.map((block, index) =>
    block.type === 'text' ? (
      <Lines key={index} text={block.text} tail={tail} />
    ) : (
      <img key={index} alt="Sent to the model" src={`data:${block.source.media_type};base64,${block.source.data}`} />
    ),
  );
}

/** Structured data, one field to a row, with strings as they read and not as JSON escapes them. */
export function Fields({ value }: { value: unknown }) {
  const show = (item: unknown) => (
    <Lines text={typeof item === 'string' ? item : (JSON.stringify(item, null, 2) ?? '')} />
  );
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return show(value);
  return (
    <dl className="fields">
      {Object.entries(value).map(([name, item]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{show(item)}</dd>
        </div>
      ))}
    </dl>
  );
}
