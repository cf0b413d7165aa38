/** The texts that are made from the schema. */
import { fieldsOf, fileShape, formsOf, kindOf, memberOf, type Shape } from './shape';
import { TOOLS } from './tool-names';

const defaultOf = ({ default: value }: Shape) =>
  value === undefined ? '' : `\`${[value].flat().map(String).join(', ')}\``;

export const aboutField = (shape: Shape): string =>
  `${shape.description}\n\nIt takes ${kindOf(shape)}.${defaultOf(shape) && ` The default is ${defaultOf(shape)}.`}`;

export function jsonSchema(): string {
  const standard = (key: string, value: unknown) => (key === 'names' ? undefined : value);
  return `${JSON.stringify({ ...fileShape(), title: 'Baton agent definitions' }, standard, 2)}\n`;
}

const table = (head: string[], rows: string[][]) =>
  [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

/** A table for each map in `shape`, outermost first. */
function sections(name: string, shape: Shape | undefined): string[] {
  if (!shape) return [];
  const fields = Object.entries(fieldsOf(shape));
  if (fields.length === 0) return sections(shape.items ? `${name}[]` : `${name}.<name>`, memberOf(shape));
  const required = formsOf(shape).flatMap((form) => form.required ?? []);
  const rows = fields.map(([key, field]) => [
    `\`${key}\``,
    kindOf(field),
    required.includes(key) ? 'required' : defaultOf(field),
    field.description ?? '',
  ]);
  return [
    `## ${name ? `\`${name}\`` : 'Top level'}\n\n${table(['Key', 'Value', 'Default', 'Meaning'], rows)}`,
    ...fields.flatMap(([key, field]) => sections(name ? `${name}.${key}` : key, field)),
  ];
}

export function referencePage(): string {
  const tools = Object.entries(TOOLS).map(([name, about]) => [`\`${name}\``, about]);
  const parts = [
    '# agents.yaml reference',
    '`npm run docs` writes this page and [agents.schema.json](agents.schema.json) from `src/roster/schema.ts`. ' +
      '[Agents](agents.md) explains how the keys work together. Where a key takes a list or text, commas separate the items of the text.',
    ...sections('', fileShape()),
    `## Tools\n\n${table(['Name', 'What it does'], tools)}`,
  ];
  return `${parts.join('\n\n')}\n`;
}
