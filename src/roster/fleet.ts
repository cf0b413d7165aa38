import { messageOf } from '../protocol/format';
import type { Agent, Definitions, Problem } from './definitions';
import { describeAgents, searchAgents } from './describe';
import { fileStem, fits, listed, nearest, plain } from './names';
import { splitRule } from './tool-names';

export interface Availability {
  /** Why the agent cannot be used. */
  cause?: string;
  /** The version that it really has. */
  version?: string;
  /** What a remote agent's card says that it can do, on one line. */
  skills?: string;
}

type Refusal = { refused: 'unknown' | 'ambiguous' | 'denied' | 'unavailable' | 'outside'; message: string };
/** `why` is given when a role was asked for. */
export type Match = { agent: Agent; why?: string } | Refusal;

export interface Fleet {
  /** The agents that can be used. */
  agents: Agent[];
  /** Why each of the others cannot, by name. */
  unavailable: ReadonlyMap<string, string>;
  problems: Problem[];
  /** Resolves a name or a role. `by` is the agent that delegates, and is left out when the user chooses. */
  find(name: string, by?: Agent): Match;
  /** A prompt's list of specialists, bounded in size. When it is `cut`, those that suit `task` best are kept. */
  describe(by?: Agent, task?: string): { text: string; cut: boolean };
  search(query: string, by?: Agent): string;
}

export async function checkFleet(
  definitions: Definitions,
  availability: (agent: Agent) => Promise<Availability>,
): Promise<Fleet> {
  const { all, unavailable, problems } = await probe(definitions, availability);

  const refusal = (agent: Agent, by?: Agent): Refusal | undefined => {
    const { name } = agent;
    const rule = denial(definitions.deny, agent) ?? denial(by?.disallowedTools ?? [], agent);
    if (rule) return { refused: 'denied', message: `The specialist "${name}" is denied by the rule ${rule}.` };
    if (by?.fleet && !by.fleet.some((member) => member === name || member === agent.role)) {
      return { refused: 'outside', message: `"${name}" is not in the fleet of ${by.name}.` };
    }
    if (by && !by.fleet && agent.chatOnly) {
      return { refused: 'outside', message: `"${name}" is only for direct chat, and takes no delegated work.` };
    }
    const cause = unavailable.get(name);
    if (cause) return { refused: 'unavailable', message: `The specialist "${name}" is unavailable. ${cause}` };
    return undefined;
  };
  const usable = (by?: Agent) => all.filter((agent) => !refusal(agent, by));

  const refuse = ({ refused, message }: Refusal, by?: Agent): Refusal => {
    const choices = usable(by).map(({ name }) => name);
    return { refused, message: choices.length > 0 ? `${message} Choose from: ${listed(choices)}.` : message };
  };

  const forRole = (role: string, offering: Agent[], by?: Agent): Match => {
    const ranked = offering.toSorted((a, b) => b.weight - a.weight).map((agent) => ({ agent, no: refusal(agent, by) }));
    const chosen = ranked.find(({ no }) => !no)?.agent;
    if (!chosen) {
      const causes = ranked.slice(0, 5).map(({ no }) => no?.message);
      const message = `No agent can take the role "${role}". ${causes.join(' ')}`;
      return refuse({ refused: ranked[0]?.no?.refused ?? 'unavailable', message }, by);
    }
    const field = ranked.map(({ agent, no }) => `${agent.name} (${agent.weight}${no ? `, ${no.refused}` : ''})`);
    return { agent: chosen, why: `${chosen.name} is the heaviest available for the role "${role}": ${listed(field)}.` };
  };

  const find = (name: string, by?: Agent): Match => {
    if (all.some((agent) => agent.role === name)) {
      const offering = all.filter((agent) => agent.role === name || agent.name === name);
      return forRole(name, offering, by);
    }
    const exact = all.find((agent) => agent.name === name);
    const [agent, ...others] = exact ? [exact] : all.filter((each) => spellings(each).includes(plain(name)));
    if (agent && others.length === 0) {
      const no = refusal(agent, by);
      return no ? refuse(no, by) : { agent };
    }
    const names = usable(by).map((each) => each.name);
    const alike = agent
      ? [agent, ...others].map((each) => each.name)
      : names.filter((each) => plain(name) && plain(each).includes(plain(name)));
    if (alike.length > 1) {
      return {
        refused: 'ambiguous',
        message: `"${name}" is ambiguous: it could be ${listed(alike)}. Name one exactly.`,
      };
    }
    const guess = alike[0] ?? nearest(name, names);
    const message = `Unknown specialist "${name}".${guess ? ` Did you mean "${guess}"?` : ''}`;
    return refuse({ refused: 'unknown', message }, by);
  };

  return {
    agents: usable(),
    unavailable,
    problems,
    find,
    describe: (by = definitions.coordinator, task = '') => describeAgents(usable(by), task),
    search: (query, by = definitions.coordinator) => searchAgents(usable(by), query),
  };
}

function spellings({ name, source }: Agent): string[] {
  const file = source.kind === 'claude' || source.kind === 'copilot' ? source.file : undefined;
  return [plain(name), ...(file ? [plain(fileStem(file))] : [])];
}

function denial(rules: string[], agent: Agent): string | undefined {
  return rules.find((rule) => {
    const { tool, pattern = '*' } = splitRule(rule);
    if (tool !== 'Agent') return false;
    return [...spellings(agent), plain(agent.role ?? agent.name)].some((name) => fits(plain(pattern), name));
  });
}

async function probe({ agents, deny }: Definitions, availability: (agent: Agent) => Promise<Availability>) {
  const unavailable = new Map<string, string>();
  const problems: Problem[] = [];
  const report = ({ source }: Agent, message: string, stopsRun = false) => {
    const where = { file: source.file ?? 'built-in', line: source.line ?? 1 };
    problems.push({ ...where, message, ...(stopsRun ? { severity: 'error', stopsRun } : { severity: 'warning' }) });
  };
  const leaveOut = (agent: Agent, cause: string) => {
    unavailable.set(agent.name, cause);
    if (agent.required) report(agent, `The required agent "${agent.name}" is unavailable. ${cause}`, true);
    else report(agent, `"${agent.name}" is left out, because it is unavailable. ${cause}`);
  };

  const probed = await Promise.all(
    agents.map(async (agent): Promise<Availability & { agent: Agent }> => {
      const rule = denial(deny, agent);
      if (rule) return { agent, cause: `It is denied by the rule ${rule}.` };
      return { agent, ...(await availability(agent).catch((error: unknown) => ({ cause: messageOf(error) }))) };
    }),
  );
  for (const { agent, cause, version } of probed) {
    // The user asked for a denial, so it needs no warning.
    if (cause && !agent.required && denial(deny, agent)) unavailable.set(agent.name, cause);
    else if (cause) leaveOut(agent, cause);
    else if (agent.version && version && agent.version !== version) {
      report(agent, `"${agent.name}" is at version ${version}, but its definition expects ${agent.version}.`);
    }
  }

  const canServe = (name: string) =>
    agents.some((agent) => (agent.name === name || agent.role === name) && !unavailable.has(agent.name));
  for (const agent of agents) {
    if (!agent.panel || unavailable.has(agent.name)) continue;
    const missing = [...agent.panel.members, agent.panel.resolver].find((name) => !canServe(name));
    if (missing) leaveOut(agent, `Its panel needs "${missing}". ${unavailable.get(missing) ?? ''}`.trim());
  }
  const all = probed.map(({ agent, skills }) =>
    skills && agent.remote ? { ...agent, remote: { ...agent.remote, skills } } : agent,
  );
  return { all, unavailable, problems };
}
