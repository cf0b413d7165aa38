import { isAlias, isMap, isNode, isScalar, isSeq, parseDocument, type Pair, type YAMLError, type YAMLMap } from 'yaml';
import type { Span } from './definitions';
import type { Path } from './source-file';

const MAX_DEPTH = 32;
/** Characters, with aliases written out. Each value counts for at least `VALUE_COST`. */
const MAX_EXPANDED = 16_000_000;
const VALUE_COST = 16;

export interface Yaml {
  value: unknown;
  errors: { span: Span; message: string }[];
  locate(path: Path, key: boolean): Span;
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Parses YAML, keeping positions. Half-typed text gives errors beside whatever could be read. */
export function parseYaml(text: string): Yaml {
  // The library's own checks for repeated keys and aliases take quadratic time, so `toData` makes them.
  const document = parseDocument(text, { uniqueKeys: false, prettyErrors: false });
  const errors = [...document.errors, ...document.warnings].slice(0, 20).map((error) => ({
    span: error.pos,
    message: explain(error, text),
  }));
  const pairs = new Map<YAMLMap, Map<string, Pair>>();
  const value = toData(document.contents, pairs, errors);

  const locate = (path: Path, key: boolean): Span => {
    let [node, keyNode]: unknown[] = [document.contents];
    for (const step of path) {
      const pair = isMap(node) ? pairs.get(node)?.get(String(step)) : undefined;
      const item = isSeq(node) && typeof step === 'number' ? node.items[step] : undefined;
      if (pair) [keyNode, node] = [pair.key, pair.value];
      else if (item) [keyNode, node] = [undefined, item];
      else return (isMap(node) ? spanOf(keyNode) : undefined) ?? spanOf(node) ?? [0, 0];
    }
    return (key ? undefined : spanOf(node)) ?? spanOf(keyNode) ?? spanOf(node) ?? [0, 0];
  };
  return { value, errors, locate };
}

export function spanOf(node: unknown): Span | undefined {
  return isNode(node) && node.range && node.range[1] > node.range[0] ? [node.range[0], node.range[1]] : undefined;
}

function explain({ code, message, pos: [start, end] }: YAMLError, text: string): string {
  const lines = text.slice(text.lastIndexOf('\n', start) + 1, end + 1);
  if (/^ *\t/m.test(lines) || code === 'TAB_AS_INDENT') return 'YAML cannot be indented with tabs. Use spaces.';
  if (/(^ *|:)\u00A0/m.test(lines)) return 'This has a no-break space, as text from a web page may. Type a plain one.';
  if (lines.startsWith('```')) return 'Remove the ``` lines, which belong to Markdown.';
  if (code === 'MULTILINE_IMPLICIT_KEY' || message.startsWith('Implicit map keys'))
    return 'Expected "key: value", with a space after the colon.';
  if (code === 'BLOCK_AS_IMPLICIT_KEY') return 'A value with ": " in it needs quotes, or a line is wrongly indented.';
  if (code === 'MULTIPLE_DOCS') return 'This starts a second YAML document. Remove the "---".';
  if (code === 'RESOURCE_EXHAUSTION') return TOO_DEEP;
  return `This is not valid YAML: ${message.split('\n')[0]?.slice(0, 120)}.`;
}

const TOO_DEEP = `This is nested more than ${MAX_DEPTH} levels deep.`;
const TOO_BIG = `Its aliases expand this file past ${MAX_EXPANDED / 1e6} million characters. Use fewer of them.`;

function toData(root: unknown, pairs: Map<YAMLMap, Map<string, Pair>>, errors: Yaml['errors']): unknown {
  const anchors = new Map<string, { value: unknown; size: number }>();
  let size = 0;
  let refused = false;
  const fail = (node: unknown, message: string) => void errors.push({ span: spanOf(node) ?? [0, 0], message });

  const convertMap = (map: YAMLMap, depth: number) => {
    const own = new Map<string, Pair>();
    const [merged, entries]: [[string, unknown][][], [string, unknown][]] = [[], []];
    for (const pair of map.items) {
      const key = isScalar(pair.key) ? (pair.key.source ?? '') : undefined;
      const value = convert(pair.value, depth + 1);
      if (key === undefined) fail(pair.key, 'A key must be plain text.');
      else if (own.has(key)) fail(pair.key, `"${key}" is given twice. Remove or rename one.`);
      else if (key === '<<') merged.unshift(...[value].flat().filter(isRecord).map(Object.entries).toReversed());
      else {
        own.set(key, pair);
        // As a number, version 1.10 would become 1.1.
        const written = key === 'version' && depth > 0 && typeof value === 'number' && isScalar(pair.value);
        entries.push([key, written && isScalar(pair.value) ? pair.value.source : value]);
      }
    }
    pairs.set(map, own);
    return Object.fromEntries([...merged.flat(), ...entries]);
  };

  const convert = (node: unknown, depth: number): unknown => {
    if (refused || !isNode(node)) return null;
    const before = size;
    const anchored = isAlias(node) ? anchors.get(node.source) : undefined;
    size += anchored?.size ?? VALUE_COST + (isScalar(node) ? (node.source?.length ?? 0) : 0);
    if (size > MAX_EXPANDED || depth > MAX_DEPTH) {
      refused = true;
      return fail(node, depth > MAX_DEPTH ? TOO_DEEP : TOO_BIG);
    }
    if (isAlias(node)) {
      return anchored
        ? anchored.value
        : fail(node, `No anchor "${node.source}" comes before. Quote a value that starts with *.`);
    }
    let value: unknown;
    if (isMap(node)) value = convertMap(node, depth);
    else value = isSeq(node) ? node.items.map((item) => convert(item, depth + 1)) : node.value;
    if (node.anchor) anchors.set(node.anchor, { value, size: size - before });
    return value;
  };

  const value = convert(root, 0);
  return refused ? undefined : value;
}
