import type { Range } from 'vscode-languageserver';
import type { TextDocument } from 'vscode-languageserver-textdocument';
import type { Agent, Span } from '../roster/definitions';
import type { Origin } from '../roster/files';
import type { Roster } from '../roster/load';
import type { Names } from '../roster/schema';
import { shapeAt } from '../roster/shape';
import { headerCursor, itemAt, yamlCursor, type Cursor } from './cursor';

/** A definitions file in the editor, with the roster that it is part of, unsaved text included. */
export interface OpenFile extends Origin, Roster {
  document: TextDocument;
  isYaml: boolean;
}

/** A name in a value, and what kind of thing it names. */
export interface Reference {
  names: Names;
  word: string;
  span: Span;
}

export const rangeOf = ({ document }: OpenFile, [start, end]: Span): Range => ({
  start: document.positionAt(start),
  end: document.positionAt(end),
});

export const cursorAt = ({ isYaml }: OpenFile, text: string, offset: number): Cursor | undefined =>
  (isYaml ? yamlCursor : headerCursor)(text, offset);

export const agentsIn = ({ definitions, file }: OpenFile): Agent[] =>
  definitions.agents.filter(({ source }) => source.file === file);

export function referenceAt(text: string, { path, onKey, span }: Cursor, offset: number): Reference | undefined {
  const field = typeof path.at(-1) === 'number' ? path.slice(0, -1) : path;
  const names = onKey ? undefined : shapeAt(field)?.names;
  if (!names) return undefined;
  const { inside, ...item } = itemAt(text, span, offset);
  if (names !== 'tool' && names !== 'rule') return { names, ...item };
  if (inside) return inside === 'Agent' ? { names: 'agent', ...item } : undefined;
  return { names, ...item };
}
