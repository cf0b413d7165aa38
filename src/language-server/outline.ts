import { Range, SymbolKind, type CodeLens, type DocumentSymbol } from 'vscode-languageserver';
import { isMap, isScalar, parseDocument } from 'yaml';
import { parseAgentHeader } from '../roster/markdown-agent';
import { spanOf } from '../roster/yaml';
import { agentsIn, rangeOf, type OpenFile } from './open-file';

const KIND_BY_DEPTH = [SymbolKind.Namespace, SymbolKind.Class, SymbolKind.Property];

export function outline(open: OpenFile): DocumentSymbol[] {
  const text = open.document.getText();
  if (!open.isYaml) {
    return (parseAgentHeader(text)?.entries ?? []).map(({ key, keySpan, span }) => ({
      name: key,
      kind: SymbolKind.Property,
      range: rangeOf(open, [keySpan[0], span[1]]),
      selectionRange: rangeOf(open, keySpan),
    }));
  }

  const symbolsIn = (node: unknown, depth: number): DocumentSymbol[] => {
    const kind = KIND_BY_DEPTH[depth];
    if (!kind || !isMap(node)) return [];
    return node.items.flatMap(({ key, value }) => {
      const [name, keySpan] = [isScalar(key) && key.source?.trim(), spanOf(key)];
      if (!name || !keySpan) return [];
      const description = isMap(value) ? value.get('description') : undefined;
      return {
        name,
        detail: typeof description === 'string' ? description : undefined,
        kind: isMap(value) ? kind : SymbolKind.Property,
        range: rangeOf(open, [keySpan[0], (spanOf(value) ?? keySpan)[1]]),
        selectionRange: rangeOf(open, keySpan),
        children: symbolsIn(value, depth + 1),
      };
    });
  };
  return symbolsIn(parseDocument(text, { uniqueKeys: false }).contents, 0);
}

export const lenses = (open: OpenFile): CodeLens[] =>
  agentsIn(open).map(({ name, source: { line = 1 } }) => ({
    range: Range.create(line - 1, 0, line - 1, 0),
    command: { title: 'Chat with this agent', command: 'baton.chatWithAgent', arguments: [name] },
  }));
