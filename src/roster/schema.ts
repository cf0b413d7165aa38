/** The one description of `agents.yaml`. The JSON schema, the reference page, hovers and completions come from it. */
import * as z from 'zod';
import { EFFORTS } from '../protocol/conversation';
import { AGENT_DEFAULTS, COORDINATOR, DEFAULT_LIMITS } from './built-in';

export const FORMAT_VERSION = 1;
export const DEFAULT_TIMEOUT_SECONDS = 600;

/** What a value names, so that an editor can complete it and go to it. */
export type Names = 'tool' | 'rule' | 'model' | 'agent' | 'server' | 'evaluator' | 'skill' | 'file';

const text = z.string().regex(/\S/, 'must not be empty');
const list = z.union([z.array(text), text]);
const count = (least: number, most: number) => z.int().min(least).max(most);
const strings = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]));
const address = z.string().regex(/^(https?:\/\/|\$\{)\S+$/i, 'must start with http:// or https://');

/** Defaults are only noted here. They are filled in once it is known what an entry replaces. */
const field = <Type extends z.ZodType>(type: Type, description: string, more?: { default?: unknown; names?: Names }) =>
  type.optional().meta({ description, ...more });

const model = field(
  text.refine((name) => !name.includes('://'), "cannot be an address: a provider's address belongs in your settings"),
  'An alias such as `sonnet`, an id, `provider/id`, or `inherit`.',
  { default: 'inherit', names: 'model' },
);
const effort = field(z.enum(EFFORTS), 'How hard the model thinks.');
const maxTurns = field(count(1, 10_000), 'The most model requests in one attempt.', {
  default: AGENT_DEFAULTS.maxTurns,
});
const memoryScope = z.enum(['user', 'project', 'local']);

export const agentSchema = z.strictObject({
  description: field(text, 'What it is for. The coordinator routes by this. Required, unless it replaces a built-in.'),
  prompt: field(z.string(), 'Its instructions.'),
  promptFile: field(text, 'A Markdown or text file with its instructions, relative to this file or the workspace.', {
    names: 'file',
  }),
  tools: field(list, 'The tools that it is offered, such as `Read`, `Bash(npm test *)` or `mcp__server__*`.', {
    default: AGENT_DEFAULTS.tools,
    names: 'tool',
  }),
  disallowedTools: field(list, 'Rules that refuse a call whatever allows it. `Agent(name)` refuses a specialist.', {
    names: 'rule',
  }),
  writes: field(list, 'Globs of the only files that it may change.'),
  model,
  effort,
  maxTurns,
  budget: field(z.number().positive(), "US dollars for each attempt, within the run's budget."),
  permissionMode: field(
    z.enum(['default', 'plan', 'dontAsk']),
    '`plan` drops the tools that change or run things. `dontAsk` refuses whatever would need approval.',
    { default: AGENT_DEFAULTS.permissionMode },
  ),
  skills: field(list, 'Names or paths of folders with a `SKILL.md`, which it loads on demand.', { names: 'skill' }),
  mcpServers: field(list, 'Servers whose tools it is offered. To offer only some, name those in `tools`.', {
    names: 'server',
  }),
  memory: field(
    z.union([
      memoryScope,
      z.strictObject({
        scope: memoryScope.meta({ description: 'Where the facts are kept.' }),
        extract: field(
          z.union([z.enum(['end', 'message']), count(1, 1000)]),
          'Facts are extracted at the `end` of a conversation, after each `message`, or every so many messages.',
          { default: 'end' },
        ),
      }),
    ]),
    'Lets it remember facts between runs.',
  ),
  background: field(z.boolean(), 'Its sub-tasks run in the background.', { default: false }),
  initialPrompt: field(text, 'Sent before your first message in a direct chat.'),
  projectInstructions: field(z.boolean(), 'It gets `AGENTS.md` and `CLAUDE.md`.', { default: true }),
  seesRequest: field(z.boolean(), 'It gets your request word for word.', { default: false }),
  chatOnly: field(z.boolean(), 'You can chat with it, but the coordinator cannot give it work.', { default: false }),
  version: field(z.union([text, z.number()]), 'The version that you expect. A remote agent at another one warns.'),
  required: field(z.boolean(), 'No run starts while it is unavailable.', { default: false }),
  role: field(text, 'A name that plans can use. Of the available agents that offer it, the heaviest gets the work.'),
  weight: field(z.number(), 'Its rank among the agents that offer its role.', { default: AGENT_DEFAULTS.weight }),
  evaluators: field(list, 'Evaluators for its sub-tasks, beside those for all agents.', { names: 'evaluator' }),
  fleet: field(list, 'Makes it a sub-coordinator, which plans for these agents or roles.', { names: 'agent' }),
  panel: field(
    z.strictObject({
      members: z.array(text).min(2).meta({ description: 'The agents that answer.', names: 'agent' }),
      resolver: text.meta({ description: 'The agent that weighs their answers.', names: 'agent' }),
      debate: field(z.boolean(), "Members read each other's answers, and answer again.", { default: false }),
    }),
    'Makes it a panel: several agents answer one question independently.',
  ),
  url: field(address, 'Makes it a remote A2A agent at this address.'),
  skill: field(text, 'The skill to ask a remote agent for.'),
  tokenEnv: field(
    z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of an environment variable, not its value'),
    "The environment variable that holds a remote agent's token.",
  ),
});

export const serverSchema = z.strictObject({
  command: field(text, 'The program of a local server.'),
  args: field(z.array(z.union([z.string(), z.number()])), 'Its arguments.'),
  env: field(strings, 'Its environment. `${NAME}` is filled in from yours when it starts.'),
  cwd: field(text, 'Its working folder.'),
  url: field(address, 'The address of a streamable HTTP server.'),
  headers: field(strings, 'Headers for each request. `${NAME}` is filled in from your environment.'),
  oauth: field(
    z.strictObject({
      clientId: text.meta({ description: 'The id of the client that you registered.' }),
      clientSecret: field(text, 'Its secret, best given as `${NAME}`.'),
      callbackPort: field(count(1, 65_535), 'The local port in its redirect address.'),
    }),
    'For a server that does not register OAuth clients by itself.',
  ),
});

const command = z.union([
  text,
  z.strictObject({
    command: text.meta({ description: 'A shell command. It passes by exiting with 0.' }),
    timeout: field(z.number().positive().max(86_400), 'Seconds until it is stopped.', {
      default: DEFAULT_TIMEOUT_SECONDS,
    }),
  }),
]);

const evaluator = z.strictObject({
  command: field(text, 'A shell command that passes by exiting with 0. Give this or `rubric`.'),
  rubric: field(text, 'What a model judge looks for.'),
  model,
  thresholds: field(
    z.record(z.string(), z.number().min(0).max(1)),
    'The least score, from 0 to 1, for each criterion that you name.',
  ),
  when: field(
    z.enum(['after', 'gate', 'manual']),
    '`after` holds nothing up, `gate` sends failed work back with the feedback, and `manual` runs on request.',
    { default: 'after' },
  ),
  allAgents: field(z.boolean(), 'It applies to every agent, not only to those that list it.', { default: false }),
});

const hook = z.strictObject({
  on: z
    .enum(['beforeTool', 'afterTool', 'subagentStart', 'subagentEnd'])
    .meta({ description: 'When it runs. A `beforeTool` hook can veto the call.' }),
  command: text.meta({ description: 'A shell command.' }),
  match: field(list, 'The only tools, or for a subagent hook the only agents, that it runs for.'),
});

const limit = (name: keyof typeof DEFAULT_LIMITS, type: z.ZodNumber, description: string) =>
  field(type, description, name in DEFAULT_LIMITS ? { default: DEFAULT_LIMITS[name] } : {});

export const fileSchema = z.strictObject({
  version: field(z.literal(FORMAT_VERSION), 'The version of this format.', { default: FORMAT_VERSION }),
  agents: field(z.record(z.string(), agentSchema), 'Specialists, by name.'),
  coordinator: field(
    z.strictObject({
      name: field(text, 'Its name on screen.', { default: COORDINATOR.name }),
      model,
      effort,
      maxTurns,
      instructions: field(z.string(), 'Added to its prompt.'),
    }),
    'The agent that plans. It can read and search, and never edit.',
  ),
  prepare: field(command, 'A command that runs before the checks, such as `npm ci`.'),
  checks: field(z.record(z.string(), command), 'Commands that run on the merged proposal, by name.'),
  evaluators: field(
    z.record(z.string(), evaluator),
    "Commands or model judges that assess a sub-task's work, by name.",
  ),
  hooks: field(z.array(hook), 'Commands that run around tool calls and subagents.'),
  mcpServers: field(z.record(z.string(), serverSchema), 'MCP servers, by name.'),
  deny: field(list, 'Rules that refuse a call, or with `Agent(name)` a specialist, for every agent.', {
    names: 'rule',
  }),
  limits: field(
    z.strictObject({
      budget: limit('budget', z.number().positive(), 'US dollars for a run. A workspace can only lower it.'),
      unpricedTokens: limit(
        'unpricedTokens',
        z.int().positive(),
        'Tokens for a run on models with no known price. A workspace can only lower it.',
      ),
      advisoryTokens: limit('advisoryTokens', z.int().positive(), 'Tokens that agents are asked to stay within.'),
      concurrency: limit('concurrency', count(1, 256), 'Agents that work at once.'),
      depth: limit('depth', count(1, 10), 'Levels of delegation.'),
      subTasks: limit('subTasks', count(1, 100_000), 'Sub-tasks in a run.'),
      team: limit('team', count(1, 1000), 'The most workers that a request may ask for.'),
      minutes: limit('minutes', z.number().positive().max(10_080), 'Minutes for a run.'),
      retries: limit('retries', count(0, 10), 'Further attempts for a required sub-task that failed.'),
    }),
    'What stops or pauses a run.',
  ),
});

export type AgentFields = z.infer<typeof agentSchema>;
export type ServerFields = z.infer<typeof serverSchema>;
export type FileFields = z.infer<typeof fileSchema>;
