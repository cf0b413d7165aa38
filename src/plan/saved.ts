/** A plan in a file: the input of `Plan` as YAML or JSON, with `{{name}}` wherever an input goes. */
import { parse, stringify } from 'yaml';
import * as z from 'zod';
import { messageOf } from '../protocol/format';
import { planSchema, type PlanInput } from './schema';

const MAX_CHARS = 2_000_000;

const headSchema = z.looseObject({
  version: z.literal(1, 'This Baton reads plans of version 1').optional(),
  /** Each input's default. One with no default must be given. */
  inputs: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).nullable()).default({}),
});

function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw new Error(`The saved plan is not valid:\n${z.prettifyError(parsed.error)}`);
  return parsed.data;
}

function readHead(source: string): z.infer<typeof headSchema> {
  if (source.length > MAX_CHARS)
    throw new Error(`The saved plan is over ${MAX_CHARS.toLocaleString('en')} characters.`);
  let document: unknown;
  try {
    document = parse(source);
  } catch (error) {
    throw new Error(`The saved plan is not valid YAML: ${messageOf(error)}`, { cause: error });
  }
  return checked(headSchema, document);
}

/** The inputs that a saved plan takes, with their defaults. */
export const inputsOf = (source: string): Map<string, string | undefined> =>
  new Map(Object.entries(readHead(source).inputs).map(([name, value]) => [name, value?.toString()]));

export function loadPlan(source: string, given: Record<string, string>): PlanInput {
  const { version: _, inputs: __, ...plan } = readHead(source);
  const values = inputsOf(source);
  for (const [name, value] of Object.entries(given)) {
    if (!values.has(name))
      throw new Error(
        `The saved plan has no input "${name}". Its inputs are: ${[...values.keys()].join(', ') || 'none'}.`,
      );
    values.set(name, value);
  }
  const missing = [...values].filter(([, value]) => value === undefined).map(([name]) => name);
  if (missing.length) throw new Error(`The saved plan needs a value for: ${missing.join(', ')}.`);
  // Inputs go into parsed strings, so no value can change the plan's structure.
  const fill = (_key: string, value: unknown) =>
    typeof value === 'string'
      ? value.replace(/\{\{\s*([\w-]+)\s*\}\}/g, (whole, name: string) => values.get(name) ?? whole)
      : value;
  return checked(planSchema, JSON.parse(JSON.stringify(plan), fill));
}

export const savePlan = (plan: PlanInput): string =>
  `# To take an input, list it under inputs (with a default, or empty) and write {{name}} where it goes.\n${stringify({ version: 1, inputs: {}, ...plan }, { aliasDuplicateObjects: false })}`;
