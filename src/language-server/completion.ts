import { readdirSync } from 'node:fs';
import { CompletionItemKind, MarkupKind, type CompletionItem } from 'vscode-languageserver';
import { CLAUDE_ALIASES } from '../models/anthropic/models';
import { cardOf } from '../roster/card';
import type { Span } from '../roster/definitions';
import { SHARED_KEYS } from '../roster/markdown-agent';
import type { Names } from '../roster/schema';
import { choicesOf, fieldsOf, formsOf, shapeAt, type Shape } from '../roster/shape';
import { skillFolder, skillFolders } from '../roster/skills';
import { mcpName, TOOLS } from '../roster/tool-names';
import { cursorAt, rangeOf, referenceAt, type OpenFile } from './open-file';

type Offer = [label: string, markdown?: string];

/** Half-typed text rarely parses, so a letter is put at the cursor, first as a key and then as a value. */
export function complete(open: OpenFile, offset: number): CompletionItem[] {
  const text = open.document.getText();
  const withInserted = (inserted: string, at = offset) => text.slice(0, at) + inserted + text.slice(at);
  const line = text.slice(text.lastIndexOf('\n', offset - 1) + 1, offset).slice(-200);
  const word: Span = [
    offset - (/[\w-]*$/.exec(line)?.[0].length ?? 0),
    offset + (/^[\w-]*/.exec(text.slice(offset))?.[0].length ?? 0),
  ];
  const item = ([label, markdown]: Offer, kind: CompletionItemKind, span: Span, newText = label): CompletionItem => ({
    label,
    kind,
    documentation: markdown && { kind: MarkupKind.Markdown, value: markdown },
    textEdit: { range: rangeOf(open, span), newText },
  });

  if (/(^\s*(- +)?|[{,] *)[\w-]*$/.test(line)) {
    const hasColon = text[word[1]] === ':';
    const cursor = cursorAt(open, withInserted(hasColon ? 'x' : 'x: ', word[1]), word[1]);
    const fields = cursor?.onKey ? Object.entries(fieldsOf(shapeAt(cursor.path.slice(0, -1)))) : [];
    const keys = fields.filter(
      ([key]) => !cursor?.siblings.includes(key) && (open.isYaml || SHARED_KEYS.includes(key)),
    );
    if (keys.length > 0) {
      return keys.map(([key, shape]) =>
        item([key, shape.description], CompletionItemKind.Property, word, hasColon ? key : key + afterKey(shape)),
      );
    }
  }

  const probe = withInserted('x');
  const cursor = cursorAt(open, probe, offset);
  if (!cursor || cursor.onKey) return [];
  const reference = referenceAt(probe, cursor, offset);
  if (!reference)
    return choicesOf(shapeAt(cursor.path)).map((each) => item([each], CompletionItemKind.EnumMember, word));
  const span: Span = [reference.span[0], reference.span[1] - 1];
  return offersOf(reference.names, open).map((offer) => item(offer, CompletionItemKind.Value, span));
}

/** The editor indents what follows a line break. */
const afterKey = (shape: Shape) => (formsOf(shape).every(({ type }) => type === 'object') ? ':\n  ' : ': ');

function offersOf(names: Names, open: OpenFile): Offer[] {
  const { agents, mcpServers, evaluators } = open.definitions;
  switch (names) {
    case 'tool':
      return [...Object.entries(TOOLS), ...mcpServers.map(({ name }): Offer => [mcpName(`mcp__${name}__*`)])];
    case 'rule':
      return [...offersOf('tool', open), ...agents.map((agent): Offer => [`Agent(${agent.name})`, cardOf(agent)])];
    case 'model':
      return [
        ['inherit', 'The model of the run.'],
        ...Object.entries(CLAUDE_ALIASES),
        ...Object.values(CLAUDE_ALIASES).map((id): Offer => [id]),
      ];
    case 'agent': {
      const roles = new Set(agents.flatMap(({ role }) => role ?? []));
      return [
        ...agents.map((agent): Offer => [agent.name, cardOf(agent)]),
        ...[...roles].map((role): Offer => [role, 'A role.']),
      ];
    }
    case 'server':
      return mcpServers.map(({ name }) => [name]);
    case 'evaluator':
      return evaluators.map(({ name }) => [name]);
    case 'skill':
      return [...new Set(skillFolders(open.place).flatMap(namesIn))]
        .filter((name) => skillFolder(name, open))
        .map((name) => [name]);
    case 'file':
      return [];
  }
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
