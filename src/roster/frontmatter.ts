/**
 * Reads the header of a Markdown agent or skill. Real ones are often not strict YAML, so each top-level entry is read
 * alone: prose may be written freely, and a slip in it cannot hide or change another key.
 */
import type { Span } from './definitions';
import { nearest } from './names';
import { parseYaml } from './yaml';

export interface Entry {
  key: string;
  keySpan: Span;
  span: Span;
  value: unknown;
}

export interface Frontmatter {
  entries: Entry[];
  body: Span;
  errors: { span: Span; message: string }[];
}

const PROSE_KEYS = /^(name|description|argument-hint|initialPrompt)$/i;
/** Lines of the example dialogues that descriptions often hold. */
const DIALOGUE_KEYS = /^(context|examples?|user|assistant|commentary|note)$/i;
const QUOTED_NAMES = /^\[(\s*(["'])[\w./*-]+\2\s*(,|(?=\]))){1,200}\s*\]$/;
const KEY = /^(["']?)([\p{L}_][\p{L}\w-]*)\1[ \t]*:(?!\/\/)/u;

/** Returns undefined if there is no header. Within free prose, only `knownKeys` and slips for them start an entry. */
export function parseFrontmatter(text: string, knownKeys: readonly string[]): Frontmatter | undefined {
  const start = /^\s*---[ \t]*\r?\n/.exec(text)?.[0].length;
  if (start === undefined) return undefined;
  const closing = /^---[ \t]*\r?$/gm;
  closing.lastIndex = start;
  const end = closing.exec(text)?.index;
  if (end === undefined) {
    return { entries: [], body: [0, 0], errors: [{ span: [0, start], message: 'The header has no closing "---".' }] };
  }

  const errors: Frontmatter['errors'] = [];
  const entries: Entry[] = [];
  let inFreeProse = false;
  let offset = start;
  for (const line of text.slice(start, end).split('\n')) {
    const span: Span = [offset, offset + line.trimEnd().length];
    offset += line.length + 1;
    if (!line.trim() || line.startsWith('#')) continue;

    const last = entries.at(-1);
    const [head = '', quote = '', key] = KEY.exec(line) ?? [];
    const inProse = last !== undefined && PROSE_KEYS.test(last.key);
    const isProse = inProse && key && (DIALOGUE_KEYS.test(key) || (inFreeProse && !nearest(key, knownKeys)));
    if (key && !isProse) {
      const keyStart = span[0] + quote.length;
      entries.push({
        key,
        keySpan: [keyStart, keyStart + key.length],
        span: [span[0] + head.length, span[1]],
        value: null,
      });
      inFreeProse = false;
    } else if (last) {
      last.span[1] = span[1];
      inFreeProse ||= inProse && /^\S/.test(line);
    } else errors.push({ span, message: 'Expected "key: value" at the start of the line.' });
  }

  for (const entry of entries) {
    const raw = text.slice(...entry.span).replaceAll('\r\n', '\n');
    entry.span[0] += /^[ \t]*/.exec(raw)?.[0].length ?? 0;
    const { value, error } = valueOf(raw, PROSE_KEYS.test(entry.key));
    entry.value = value;
    if (error)
      errors.push({ span: [entry.keySpan[0], entry.span[1]], message: `Cannot read "${entry.key}". ${error}` });
  }
  return { entries, body: [closing.lastIndex, text.length], errors };
}

function valueOf(raw: string, isProse: boolean): { value: unknown; error?: string } {
  const text = raw.trim();
  // Nearly every value is one plain or simply quoted line, and the YAML parser is slow.
  const simple = /^"([^"\\\n]*)"$|^'([^'\n]*)'$/.exec(text);
  if (simple) return { value: simple[1] ?? simple[2] };
  if (/^[A-Za-z][^\n#]*$/.test(text) && !/^(true|false|null)$/i.test(text)) return { value: text };
  if (isProse && /^[^"'|>]/.test(text)) return { value: text.replaceAll(/\n[ \t]+/g, ' ') };
  if (text === '*') return { value: text };
  if (QUOTED_NAMES.test(text)) return { value: text.match(/[\w./*-]+/g) };

  const { value, errors } = parseYaml(`value: ${raw}\n`);
  const [error] = errors;
  if (error) return isProse ? { value: text } : { value: null, error: error.message };
  return { value: Object.values(value ?? {})[0] };
}
