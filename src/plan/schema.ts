import * as z from 'zod';
import { EFFORTS } from '../protocol/conversation';
import { FAILURE_CLASSES } from '../protocol/plan';

const ONLY_IF_ASKED = "Only if the user asked; else the agent's own";
const strings = z.array(z.string());

const routeSchema = z.strictObject({
  on: z.string(),
  cases: z.array(
    z.strictObject({
      status: z.enum(['complete', 'partial', 'failed']).optional(),
      field: z.string().optional(),
      equals: z.unknown().optional(),
      contains: z.string().optional(),
      specialist: z.string().optional(),
      description: z.string().optional(),
      skip: z.boolean().optional(),
    }),
  ),
});

/** Models write keys in this order, and items can start as they stream in only if `for_each` comes last. */
export const entrySchema = z.strictObject({
  id: z.string().regex(/^[\p{L}\p{N}_][\p{L}\p{N}_. :-]{0,79}$/u, 'An id is up to 80 letters, digits, "-" and "_"'),
  specialist: z.string().trim().min(1),
  description: z.string().trim().min(1).describe('The whole brief'),
  dependencies: strings.optional().describe('Ids from this or an earlier plan; it gets their reports'),
  files: strings.optional().describe('Attached to the brief: path or path:from-to, no globs'),
  writes: strings
    .optional()
    .describe(
      'Globs it alone may change (default: anything; []: nothing). Overlapping owners run in turn; git-ignored output needs none',
    ),
  on_failure: z
    .enum(FAILURE_CLASSES)
    .optional()
    .describe('required (default) holds back dependents; optional and degradable let them run; critical ends the run'),
  model: z.string().optional().describe(ONLY_IF_ASKED),
  effort: z.enum(EFFORTS).optional().describe(ONLY_IF_ASKED),
  background: z.boolean().optional().describe('Plan answers without waiting for it'),
  verifies: z
    .string()
    .optional()
    .describe("Id whose claim and diff it checks independently, and its other dependencies' too"),
  replaces: z.string().optional().describe('Failed id that it makes up for'),
  input: z.unknown().optional().describe('Data for the specialist'),
  result_schema: z.record(z.string(), z.unknown()).optional().describe('JSON schema of a result it must report'),
  route: routeSchema
    .optional()
    .describe(
      'The first case that fits dependency `on` (its status, result field, or summary) overrides this entry, which is the fallback',
    ),
  for_each_in: z.string().optional().describe("for_each over a list in a dependency's result: id.field"),
  for_each: strings.optional().describe('One sub-task an item; fills {item} in description, files, writes'),
});

export const planSchema = z.strictObject({
  context: z.string().optional().describe('Constraints and facts that every sub-task gets. Write it first'),
  team: z.int().min(1).optional().describe('Only if the user named a number of agents: that number'),
  sub_tasks: z.array(entrySchema).min(1),
});

export type PlanEntry = z.infer<typeof entrySchema>;
export type PlanInput = z.infer<typeof planSchema>;
