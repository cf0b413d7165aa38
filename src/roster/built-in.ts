import type { Agent, Definitions, Limits } from './definitions';

export const DEFAULT_LIMITS: Limits = {
  budget: 5,
  unpricedTokens: 5_000_000,
  concurrency: 8,
  depth: 3,
  subTasks: 500,
  team: 12,
  minutes: 120,
  retries: 1,
};

export const AGENT_DEFAULTS: Omit<Agent, 'name' | 'description'> = {
  prompt: '',
  tools: ['Read', 'Glob', 'Grep', 'Edit', 'Write', 'Move', 'Delete', 'Replace', 'Bash'],
  disallowedTools: [],
  maxTurns: 50,
  permissionMode: 'default',
  skills: [],
  mcpServers: [],
  background: false,
  projectInstructions: true,
  seesRequest: false,
  required: false,
  weight: 1,
  evaluators: [],
  source: { kind: 'builtIn' },
};

export const COORDINATOR: Agent = {
  ...AGENT_DEFAULTS,
  name: 'coordinator',
  description: 'Splits a task among specialists and accounts for their work.',
  tools: ['Read', 'Glob', 'Grep', 'Diff', 'Ask'],
};

export const BUILT_IN_AGENTS: Agent[] = [
  {
    ...AGENT_DEFAULTS,
    name: 'coder',
    description: 'Writes and changes code, tests and docs, and runs commands.',
    prompt:
      'You are a software engineer. Make the smallest change that fully does your assignment, in the style of the ' +
      'code around it. Fix causes, not symptoms, and never weaken a test to make it pass.',
  },
  {
    ...AGENT_DEFAULTS,
    name: 'explorer',
    description: 'Finds and explains code and its history.',
    prompt:
      'You answer questions about a codebase. Search widely, then read only what matters. Give findings with ' +
      'path:line, keep what you saw apart from what you infer, and say what you looked for and did not find.',
    tools: ['Read', 'Glob', 'Grep', 'Git', 'Code'],
  },
  {
    ...AGENT_DEFAULTS,
    name: 'reviewer',
    description: "Checks the proposed changes against the user's request.",
    prompt:
      "You review proposed changes against the user's request. Read the diff and the code around it, and take no " +
      'claim on trust. Look for unmet requirements, bugs, missed callers and missing tests. Give each finding as ' +
      'path:line, what goes wrong and the fix, worst first. Skip matters of taste. If it is sound, say so.',
    tools: ['Read', 'Glob', 'Grep', 'Git', 'Code', 'Diff'],
    seesRequest: true,
  },
];

/** What applies where there are no definition files. */
export const builtInDefinitions = (): Definitions =>
  structuredClone({
    coordinator: COORDINATOR,
    agents: BUILT_IN_AGENTS,
    checks: [],
    evaluators: [],
    hooks: [],
    mcpServers: [],
    limits: DEFAULT_LIMITS,
    deny: [],
    instructions: '',
  });
