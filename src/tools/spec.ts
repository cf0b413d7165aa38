import * as z from 'zod';
import type { ToolSpec } from '../protocol/conversation';
import type { Tool } from './tool';

/** Keywords that cost tokens on every request and tell a model nothing. The gate still enforces them. */
const NOISE = [
  'additionalProperties',
  'propertyNames',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
  'minimum',
  'maximum',
  'exclusiveMinimum',
  'pattern',
] as const;

const specs = new WeakMap<Tool, ToolSpec>();

export function schemaOf(input: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...schema } = z.toJSONSchema(input, {
    io: 'input',
    override({ jsonSchema }) {
      for (const keyword of NOISE) delete jsonSchema[keyword];
    },
  });
  return schema;
}

export function specOf(tool: Tool): ToolSpec {
  const spec = specs.get(tool) ?? {
    name: tool.name,
    description: tool.description,
    input_schema: tool.inputSchema ?? schemaOf(tool.input),
  };
  specs.set(tool, spec);
  return spec;
}
