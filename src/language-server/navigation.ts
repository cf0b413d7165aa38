import { existsSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { MarkupKind, Range, type Hover, type Location } from 'vscode-languageserver';
import { cardOf } from '../roster/card';
import type { Source, Span } from '../roster/definitions';
import { meanings } from '../roster/files';
import { aboutField } from '../roster/reference';
import { shapeAt } from '../roster/shape';
import { skillFolder } from '../roster/skills';
import { mcpName, serverOf, TOOLS } from '../roster/tool-names';
import { agentsIn, cursorAt, rangeOf, referenceAt, type OpenFile, type Reference } from './open-file';

const CARDS_SHOWN = 5;

const agentsNamed = ({ definitions }: OpenFile, word: string) =>
  definitions.agents.filter(({ name, role }) => name === word || role === word);

export function hover(open: OpenFile, offset: number): Hover | undefined {
  const text = open.document.getText();
  const cursor = cursorAt(open, text, offset);
  if (!cursor) return undefined;
  const show = (value: string | undefined, span: Span) =>
    value ? { contents: { kind: MarkupKind.Markdown, value }, range: rangeOf(open, span) } : undefined;

  const [section, name, field] = cursor.path;
  const own = agentsIn(open).find((agent) => section === 'agents' && (!open.isYaml || agent.name === name));
  if (open.isYaml ? section === 'agents' && name !== undefined && field === undefined : field === 'name') {
    return show(own && cardOf(own), cursor.span);
  }
  if (cursor.onKey) {
    const shape = shapeAt(cursor.path);
    const about = [shape?.description && aboutField(shape), field === 'tools' && own && cardOf(own)];
    return show(about.filter(Boolean).join('\n\n---\n\n'), cursor.span);
  }

  const reference = referenceAt(text, cursor, offset);
  if (!reference) return undefined;
  const { names, word, span } = reference;
  if (names === 'agent')
    return show(agentsNamed(open, word).slice(0, CARDS_SHOWN).map(cardOf).join('\n\n---\n\n'), span);
  return (names === 'tool' || names === 'rule') && Object.hasOwn(TOOLS, word) ? show(TOOLS[word], span) : undefined;
}

export function definition(open: OpenFile, offset: number): Location[] {
  const text = open.document.getText();
  const cursor = cursorAt(open, text, offset);
  const reference = cursor && referenceAt(text, cursor, offset);
  return (reference ? targetsOf(reference, open) : []).flatMap(({ file, line = 1 }) =>
    file ? [{ uri: pathToFileURL(file).href, range: Range.create(line - 1, 0, line - 1, 0) }] : [],
  );
}

function targetsOf({ names, word }: Reference, open: OpenFile): Pick<Source, 'file' | 'line'>[] {
  const { mcpServers, evaluators } = open.definitions;
  const sources = (entries: { source: Source }[]) => entries.map(({ source }) => source);
  switch (names) {
    case 'agent':
      return sources(agentsNamed(open, word));
    case 'evaluator':
      return sources(evaluators.filter(({ name }) => name === word));
    case 'server':
      return sources(mcpServers.filter(({ name }) => name === word));
    case 'tool':
    case 'rule':
      return sources(mcpServers.filter(({ name }) => mcpName(name) === serverOf(mcpName(word))));
    case 'skill': {
      const folder = skillFolder(word, open);
      return [{ file: folder && path.join(folder, 'SKILL.md') }];
    }
    case 'file':
      return [{ file: meanings(word, open).find((file) => existsSync(file)) }];
    case 'model':
      return [];
  }
}
