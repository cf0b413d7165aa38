/** Says what stands at an offset, as a path into `agents.yaml`. A Markdown header counts as one agent's entry. */
import { isMap, isScalar, isSeq, parseDocument } from 'yaml';
import type { Span } from '../roster/definitions';
import { headerKey, parseAgentHeader } from '../roster/markdown-agent';
import type { Path } from '../roster/source-file';
import { spanOf } from '../roster/yaml';

export interface Cursor {
  path: Path;
  onKey: boolean;
  /** The whole key or value. */
  span: Span;
  /** For a key, the keys of its map. */
  siblings: string[];
}

const within = (span: Span | undefined, offset: number): span is Span =>
  span !== undefined && span[0] <= offset && offset <= span[1];

export function yamlCursor(text: string, offset: number): Cursor | undefined {
  const descend = (node: unknown, path: Path): Cursor | undefined => {
    const span = spanOf(node);
    if (isScalar(node)) return within(span, offset) ? { path, onKey: false, span, siblings: [] } : undefined;
    if (isSeq(node)) {
      const index = node.items.findLastIndex((item) => (spanOf(item)?.[0] ?? Infinity) <= offset);
      return descend(node.items[index], [...path, index]);
    }
    if (!isMap(node)) return undefined;
    const siblings = node.items.map(({ key }) => (isScalar(key) ? (key.source ?? '') : ''));
    const index = node.items.findLastIndex(({ key }) => (spanOf(key)?.[0] ?? Infinity) <= offset);
    const [pair, here] = [node.items[index], [...path, siblings[index] ?? '']];
    const keySpan = spanOf(pair?.key);
    return within(keySpan, offset) ? { path: here, onKey: true, span: keySpan, siblings } : descend(pair?.value, here);
  };
  return descend(parseDocument(text, { uniqueKeys: false }).contents, []);
}

export function headerCursor(text: string, offset: number): Cursor | undefined {
  const entries = parseAgentHeader(text)?.entries ?? [];
  const siblings = entries.map(({ key }) => headerKey(key) ?? key);
  const index = entries.findIndex(({ keySpan, span }) => within([keySpan[0], span[1]], offset));
  const [entry, key] = [entries[index], siblings[index]];
  if (!entry || key === undefined) return undefined;
  const onKey = within(entry.keySpan, offset);
  return {
    path: ['agents', '', key === 'agents' ? 'fleet' : key],
    onKey,
    span: onKey ? entry.keySpan : entry.span,
    siblings,
  };
}

/** The name around an offset in a list such as `[Read, "Agent(a b)"]`, and the tool whose brackets it stands in. */
export function itemAt(text: string, [from, to]: Span, offset: number): { word: string; span: Span; inside?: string } {
  const before = text.slice(Math.max(from, text.lastIndexOf('\n', offset - 1) + 1), offset);
  const head = (/[^,()[\]"']*$/.exec(before.slice(-200))?.[0] ?? '').replace(/^\s*(- +)?/, '');
  const tail = (/^[^,()[\]"'\r\n]*/.exec(text.slice(offset, to))?.[0] ?? '').replace(/\s+(#.*)?$/, '');
  const inside = /(\w+)\([^()]*$/.exec(before.slice(-200))?.[1];
  return { word: head + tail, span: [offset - head.length, offset + tail.length], inside };
}
