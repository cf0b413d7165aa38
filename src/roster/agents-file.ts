import { fileSchema, type FileFields } from './schema';
import { Site, type Path, type SourceFile } from './source-file';
import { reportIssues } from './validate';
import { isRecord, parseYaml } from './yaml';

/** How much of a path names the smallest part of each section that can be dropped. */
const ENTRY_DEPTH = new Map<unknown, number>(Object.entries({ agents: 3, hooks: 1, deny: 1, prepare: 1 }));

export interface AgentsFile {
  site: Site;
  fields: FileFields;
  /** Whether some of an agent's entry could not be read, so that what is left may allow more than was meant. */
  isBroken(agent: string): boolean;
}

/** Reads what it can, so that one slip does not hide the file's other problems. */
export function readAgentsFile(file: SourceFile): AgentsFile {
  const { value, errors, locate } = parseYaml(file.text);
  file.locate = locate;
  for (const { span, message } of errors) file.report('error', span, message);
  const site = new Site(file);

  // A section whose entries are all commented out is null.
  let data = isRecord(value)
    ? Object.fromEntries(Object.entries(value).filter(([, each]) => each !== null))
    : (value ?? {});
  const first = fileSchema.safeParse(data, { reportInput: true });
  // After a syntax error the data is a guess, and complaints about it would mislead.
  if (errors.length > 0) return { site, fields: namesOnly(data), isBroken: () => true };
  if (first.success) return { site, fields: first.data, isBroken: () => false };

  const faults = reportIssues(first.error.issues, site);
  data = structuredClone(data);
  for (const path of faults) remove(data, path.slice(0, ENTRY_DEPTH.get(path[0]) ?? 2));
  const broken = new Set(faults.flatMap(([section, name]) => (section === 'agents' ? [name] : [])));
  return { site, fields: fileSchema.safeParse(data).data ?? namesOnly(data), isBroken: (agent) => broken.has(agent) };
}

function namesOnly(data: unknown): FileFields {
  const agents = isRecord(data) && isRecord(data.agents) ? Object.keys(data.agents) : [];
  return { agents: Object.fromEntries(agents.map((name) => [name, {}])) };
}

function remove(data: unknown, [step, ...rest]: Path): void {
  if (!isRecord(data) || step === undefined) return;
  if (rest.length > 0) remove(data[step], rest);
  else delete data[step];
}
