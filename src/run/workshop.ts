/** Wires a run's parts together. Those that outlive a pause are made once; a session adds those that do not. */
import { unlessAborted } from '../agent/interruption';
import { ModelError, type ModelCatalog } from '../agent/model';
import type { Journal } from '../protocol/journal';
import { createMcpPool } from '../remote/mcp/pool';
import type { Definitions } from '../roster/definitions';
import { checkFleet, type Fleet } from '../roster/fleet';
import { loadRoster } from '../roster/load';
import { createShell } from '../shell/shell';
import { createStaging } from '../staging/staging';
import { bashTool } from '../tools/bash';
import type { Tool } from '../tools/tool';
import { webSearchTool } from '../tools/web-search';
import type { Additions } from './additions';
import type { Host, RunOptions } from './api';
import { createApprovals } from './approvals';
import { createBudget } from './budget';
import { createChecks, type Checks } from './checks';
import { createControl } from './control';
import { createDispatcher, type Dispatcher } from './dispatcher';
import { createHooks } from './hooks';
import { fileMemory } from './memory-store';
import { cancelLeftTasks, probeRemote, type Reach } from './remote-link';
import type { Session } from './session';
import { frozenDefinitions } from './store';
import type { CommandHost } from './workspace-command';

/** What every run of an engine shares. */
export interface Plant {
  host: Host;
  home: string;
  builtInTools: Tool[];
  additions: Additions;
}

/** An agent with no model of its own is as available as the lead, whose model is checked before a run. */
export const fleetOf = (definitions: Definitions, models: ModelCatalog, reach: Reach): Promise<Fleet> =>
  checkFleet(definitions, async (agent) => {
    if (agent.remote) return probeRemote(agent, reach);
    if (agent.model !== undefined && !agent.panel) await models.resolve(agent.model, agent.effort);
    return {};
  });

const NO_MODELS: ModelCatalog = {
  resolve: () =>
    Promise.reject(
      new ModelError('unavailable', 'This run is a scripted demo, so no model takes it further. Start a new task.'),
    ),
};

export function openWorkshop(
  { host, home, builtInTools, additions }: Plant,
  journal: Journal,
  options: () => RunOptions,
) {
  const { workspace } = host;
  const staging = createStaging(workspace, journal);
  const shell = createShell({ workspace, folder: journal.folder, home });
  const approvals = createApprovals(journal, host, home, options);
  const commands: CommandHost = {
    shell,
    trusted: () => host.trusted(),
    consent: (entry, signal) => approvals.consent(entry, { origin: {}, wait: (work) => unlessAborted(work, signal) }),
    mayShow: (path) => approvals.approved({ tool: 'Read', subject: path, parts: [path] }),
  };
  cancelLeftTasks(journal, host);
  let frozen: { definitions: Definitions; checks: Checks } | undefined;

  async function openSession(): Promise<{ session: Session; dispatcher: Dispatcher }> {
    if (!frozen) {
      const definitions = frozenDefinitions(journal.folder);
      frozen = { definitions, checks: createChecks({ ...commands, journal, staging, home, definitions }) };
    }
    const { definitions, checks } = frozen;
    const models = options().models ?? (journal.state.settings.demo ? NO_MODELS : host.models);
    const control = createControl(journal);
    const dispatcher = createDispatcher(() => session);
    const session: Session = {
      journal,
      state: journal.state,
      host,
      home,
      definitions,
      fleet: await fleetOf(definitions, models, {
        host,
        home,
        trust: options().trust,
        attempts: journal.state.attempts,
      }),
      models,
      staging,
      shell,
      commands,
      approvals,
      control,
      budget: createBudget(journal, definitions.limits, control),
      checks,
      hooks: createHooks({ ...commands, journal, hooks: definitions.hooks }),
      crew: dispatcher,
      addedEvaluators: additions.evaluators,
      mcp: createMcpPool({
        servers: definitions.mcpServers,
        cwd: workspace.roots[0]?.path ?? home,
        signIn: host.signIn,
        consent: ({ source }, ask, signal) =>
          approvals.consent({ ...ask, source }, { origin: {}, wait: (work) => control.wait(work, signal) }),
      }),
      memory: additions.memory ?? fileMemory(home, workspace),
      tools: [...builtInTools, bashTool(shell), webSearchTool(models), ...additions.tools],
      chores: new Set(),
    };
    return { session, dispatcher };
  }

  /** The checks as they are defined now, for the user who has just added one. */
  async function currentChecks(): Promise<Checks> {
    const { definitions } = await loadRoster({ roots: workspace.roots.map(({ path }) => path), home });
    if (!definitions.checks.length)
      throw new Error(
        'No checks are defined. Add them under checks in .baton/agents.yaml, or run "Baton: Suggest checks".',
      );
    return createChecks({ ...commands, journal, staging, home, definitions });
  }

  return { staging, shell, approvals, openSession, currentChecks };
}
