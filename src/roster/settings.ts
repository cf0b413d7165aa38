/** Everything in `agents.yaml` but its agents and servers. */
import type { AgentsFile } from './agents-file';
import { COORDINATOR, DEFAULT_LIMITS } from './built-in';
import type { Agent, Check, Definitions, Evaluator, Hook, Limits } from './definitions';
import { chosenModel } from './model-names';
import { listOf, type Known, resolveRules } from './rosters';
import { DEFAULT_TIMEOUT_SECONDS, type FileFields } from './schema';
import type { Site } from './source-file';

const SPENDING_CAPS = ['budget', 'unpricedTokens'] as const;

const isUsers = ({ site }: { site: Site }): boolean => site.file.place.kind === 'user';

/** Keeps the first entry of each name, and tells the others who took it. */
export function firstOfEachName<Entry extends { name: string; site: Site }>(kind: string, entries: Entry[]): Entry[] {
  const winners = new Map<string, Entry>();
  for (const entry of entries) {
    const winner = winners.get(entry.name.toLowerCase());
    if (!winner) winners.set(entry.name.toLowerCase(), entry);
    else {
      const message = `The ${kind} "${entry.name}" is not used: the one in ${winner.site.file.label} takes precedence.`;
      entry.site.warn(`${message} Rename one to keep both.`, { key: true });
    }
  }
  return [...winners.values()];
}

/** The named entries of one section, from every file. */
export function entriesOf<Section extends 'agents' | 'checks' | 'evaluators' | 'mcpServers'>(
  files: AgentsFile[],
  section: Section,
) {
  type Fields = NonNullable<FileFields[Section]>[string];
  return files.flatMap((file) =>
    (Object.entries(file.fields[section] ?? {}) as [string, Fields][]).map(([name, fields]) => ({
      name,
      fields,
      file,
      site: file.site.at(section, name),
    })),
  );
}

/** A workspace cannot displace a guard that the user has set up. */
export const usersFirst = <Entry extends { site: Site }>(entries: Entry[]): Entry[] =>
  entries.toSorted((a, b) => Number(isUsers(b)) - Number(isUsers(a)));

export function readSettings(
  files: AgentsFile[],
  known: Known,
): Omit<Definitions, 'agents' | 'mcpServers' | 'instructions'> {
  const preparing = files.find(({ fields }) => fields.prepare);
  return {
    coordinator: coordinatorOf(files),
    prepare: preparing?.fields.prepare ? commandOf(preparing.fields.prepare, preparing.site.at('prepare')) : undefined,
    checks: firstOfEachName('check', entriesOf(files, 'checks')).map(({ name, fields, site }) => ({
      name,
      ...commandOf(fields, site),
    })),
    evaluators: firstOfEachName('evaluator', usersFirst(entriesOf(files, 'evaluators'))).flatMap(evaluatorOf),
    hooks: usersFirst(files).flatMap((file) => hooksOf(file, known)),
    limits: limitsOf(files),
    deny: [...new Set(files.flatMap(({ fields, site }) => resolveRules(fields.deny, site.at('deny'), known, 'deny')))],
  };
}

function coordinatorOf(files: AgentsFile[]): Agent {
  const coordinator = structuredClone(COORDINATOR);
  for (const { fields, site } of files.toReversed()) {
    if (!fields.coordinator) continue;
    const { instructions, ...rest } = fields.coordinator;
    const prompt = [coordinator.prompt, instructions?.trim()].filter(Boolean).join('\n\n');
    Object.assign(coordinator, rest, { prompt, source: site.at('coordinator').source });
  }
  return { ...coordinator, model: chosenModel(coordinator.model) };
}

function commandOf(fields: NonNullable<FileFields['prepare']>, site: Site): Omit<Check, 'name'> {
  const { command, timeout = DEFAULT_TIMEOUT_SECONDS } = typeof fields === 'string' ? { command: fields } : fields;
  return { command, timeoutMs: timeout * 1000, source: site.source };
}

function evaluatorOf(entry: {
  name: string;
  fields: NonNullable<FileFields['evaluators']>[string];
  site: Site;
}): Evaluator[] {
  const { name, fields, site } = entry;
  const { command, rubric, model, thresholds, when = 'after', allAgents = false } = fields;
  const common = { name, when, allAgents, source: site.source };
  if (command && !rubric && !model && !thresholds) return [{ ...common, command }];
  if (rubric && !command) return [{ ...common, rubric, model: chosenModel(model), thresholds: thresholds ?? {} }];
  site.error('An evaluator needs either "command" alone, or "rubric" with any "model" and "thresholds".', {
    key: true,
  });
  return [];
}

function hooksOf({ fields, site }: AgentsFile, known: Known): Hook[] {
  return (fields.hooks ?? []).map(({ on, command, match }, index) => {
    const at = site.at('hooks', index);
    // A misspelt tool would turn a guard off in silence.
    const names = on.endsWith('Tool') ? resolveRules(match, at.at('match'), known, 'match') : listOf(match);
    return { on, command, ...(match && { match: names }), source: at.source };
  });
}

function limitsOf(files: AgentsFile[]): Limits {
  const users: Limits = { ...DEFAULT_LIMITS, ...files.find(isUsers)?.fields.limits };
  const limits = { ...users };
  for (const { fields, site } of files.filter((file) => !isUsers(file)).toReversed()) {
    const before = { ...limits };
    Object.assign(limits, fields.limits);
    for (const cap of SPENDING_CAPS) {
      if (limits[cap] > users[cap]) {
        const message = `A workspace cannot raise "${cap}" above your ${users[cap]}. Raise it in your personal agents.yaml.`;
        site.at('limits', cap).warn(message);
      }
      limits[cap] = Math.min(limits[cap], before[cap]);
    }
  }
  return limits;
}
