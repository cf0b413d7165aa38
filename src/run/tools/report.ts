import * as z from 'zod';
import type { Report } from '../../protocol/plan';
import { schemaOf } from '../../tools/spec';
import { defineTool, type Tool } from '../../tools/tool';

const basics = {
  status: z.enum(['complete', 'partial', 'blocked']),
  summary: z.string().trim().min(1),
  gaps: z.array(z.string()).optional(),
};
const needs = z.string().optional().describe('If blocked: the path or tool you lack');
const findings = z.array(z.object({ path: z.string(), line: z.int().min(1), message: z.string() })).optional();

/** Reads any report that `reportTool` accepted. */
export const reportSchema: z.ZodType<Report> = z.object({
  ...basics,
  needs,
  findings,
  result: z.unknown().optional(),
  chosen: z.string().optional(),
  dissent: z.array(z.string()).optional(),
});

/** Each extra field is offered only to the agents that it concerns. */
export interface ReportForm {
  /** The summary is the answer to the user. */
  chat?: boolean;
  findings?: boolean;
  resultSchema?: Record<string, unknown>;
  /** The panel members that a resolver chooses from. */
  members?: string[];
}

/** Siblings share a form, and a schema is slow to build. */
const offeredSchemas = new Map<string, Record<string, unknown>>();

function offeredSchema(form: ReportForm): Record<string, unknown> {
  const { members } = form;
  const key = JSON.stringify([form.chat, form.findings, members]);
  const known = offeredSchemas.get(key);
  if (known) return known;
  const offered = z.object({
    ...basics,
    ...(!form.chat && { needs }),
    ...(form.findings && { findings }),
    ...(members && {
      chosen: z.enum(members).optional().describe('Whose edits to merge; omit for none'),
      dissent: z.array(z.string()).optional().describe('Disagreement that remains, and whose it is'),
    }),
  });
  const schema = schemaOf(offered);
  if (!members) offeredSchemas.set(key, schema);
  return schema;
}

/** `accept` throws to send the report back to the agent. */
export function reportTool(form: ReportForm, accept: (report: Report) => Promise<void>): Tool<Report> {
  const { resultSchema, members } = form;
  const schema = offeredSchema(form);
  const result = resultSchema && z.fromJSONSchema(resultSchema);
  return defineTool({
    name: 'Report',
    description: form.chat
      ? 'Ends your turn, with summary as your answer to the user. Alone or beside edits only.'
      : "Ends your work. Alone or beside edits only. summary is all that others see: what you did or found, briefly. A blocked report's edits are dropped.",
    input: reportSchema,
    inputSchema: resultSchema
      ? { ...schema, properties: { ...(schema.properties as object), result: resultSchema } }
      : schema,
    effect: 'finish',
    title: ({ status }) => `Report: ${status}`,
    async run(report) {
      if (report.chosen !== undefined && !members?.includes(report.chosen))
        throw new Error(members ? `chosen must be one of: ${members.join(', ')}` : 'Leave out chosen.');
      const misfit = report.status === 'blocked' ? undefined : result?.safeParse(report.result).error;
      if (misfit) throw new Error(`result does not fit its schema:\n${z.prettifyError(misfit)}`);
      await accept(report);
      return 'Reported.';
    },
  });
}
