/** Starts, lists and opens the runs of one workspace. */
import { JOURNAL_FORMAT, type RunEvent } from '../protocol/events';
import { messageOf } from '../protocol/format';
import type { UserInput } from '../protocol/input';
import type { RunSummary } from '../protocol/state';
import type { Problem } from '../roster/definitions';
import type { Fleet } from '../roster/fleet';
import { loadRoster, type Roster } from '../roster/load';
import { removeTree } from '../shell/files';
import { builtInTools } from '../tools/index';
import type { Additions } from './additions';
import type { Host, Run, RunOptions } from './api';
import { batonHome } from './home';
import { openJournal } from './journal';
import { leadAgent, leadModel } from './lead';
import { lock } from './lock';
import { checkInput, settingsFrom, UsageError } from './options';
import { commitPlan, openPlan } from './planning';
import { describeProblem, noticesFor } from './problems';
import { openRun, type OpenRun } from './run';
import { queueForLead } from './steering';
import { freezeDefinitions, newRunId, openStore, writeSummary } from './store';
import { fleetOf, type Plant } from './workshop';

const DAY_MS = 86_400_000;

export interface Engine {
  readonly additions: Additions;
  /** Hears the events of every run that this engine has open. */
  subscribe(listener: (event: RunEvent, run: Run) => void): () => void;
  /** It rejects, before any request, if the task, the definitions or the lead's model cannot be used. */
  start(input: UserInput, options?: RunOptions): Promise<Run>;
  /** Takes an id or a unique part of one. Without one, it opens the latest run. */
  open(id?: string, options?: Pick<RunOptions, 'trust'>): Promise<Run>;
  /** Newest first. */
  list(): Promise<RunSummary[]>;
  /** Deletes a run, with whatever it has not applied. */
  remove(id: string): Promise<void>;
  /** Deletes coordinated runs that were complete over `days` ago and hold no unapplied work, and gives their ids. */
  cleanUp(days: number, isInUse?: (id: string) => boolean): Promise<string[]>;
  /** The definitions as they are now. */
  roster(): Promise<Roster & { fleet: Fleet }>;
  /** Gives up live runs at once. They can be resumed. */
  dispose(): Promise<void>;
}

async function usage<T>(work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw new UsageError(messageOf(error), { cause: error });
  }
}

export function createEngine(host: Host): Engine {
  const home = host.home ?? batonHome();
  const additions: Additions = { tools: [...(host.tools ?? [])], offers: new Map(), evaluators: [] };
  const listeners = new Set<(event: RunEvent, run: Run) => void>();
  const plant: Plant = { host, home, builtInTools: builtInTools(host), additions };
  const store = openStore(home, host.workspace);
  const roots = host.workspace.roots.map(({ path }) => path);
  /** Weak, so that a run which nobody holds gives its memory back. A live one is held by its driver. */
  const runs = new Map<string, WeakRef<OpenRun>>();
  const live = new Set<OpenRun>();

  function load(id: string, folder: string, options?: RunOptions) {
    const journal = openJournal(folder, id, {
      keys: () => host.models.keys?.() ?? [],
      onRelease: () => writeSummary(folder, journal.state),
    });
    const run = openRun(plant, journal, options);
    runs.set(id, new WeakRef(run));
    journal.subscribe((event) => {
      const { kind } = event;
      for (const listener of listeners) listener(event, run);
      if (kind === 'runStarted' || kind === 'runResumed') live.add(run);
      if (kind === 'runEnded' || kind === 'runPaused') live.delete(run);
    });
    return { run, journal };
  }

  async function roster(models = host.models, trust?: boolean) {
    const { definitions, problems } = await loadRoster({
      roots,
      home,
      extraTools: additions.tools.map(({ name }) => name),
    });
    const offered = (agent: string) =>
      [...additions.offers].flatMap(([tool, agents]) => (agents.includes(agent) ? [tool] : []));
    definitions.agents = definitions.agents.map((agent) => ({
      ...agent,
      tools: [...agent.tools, ...offered(agent.name)],
    }));
    return { definitions, problems, fleet: await fleetOf(definitions, models, { host, home, trust }) };
  }

  async function start(input: UserInput, options: RunOptions = {}): Promise<Run> {
    checkInput(input);
    const models = options.models ?? host.models;
    const { definitions, problems: loading, fleet } = await roster(models, options.trust);
    const refuse = (found: Problem[]) => {
      const errors = found.filter(({ stopsRun }) => stopsRun);
      if (errors.length)
        throw new UsageError(
          `The agent definitions have errors:\n${errors.map((problem) => describeProblem(host.workspace, problem)).join('\n')}`,
        );
    };
    refuse(loading);
    const settings = settingsFrom(options, definitions.limits);
    const { plan: saved } = options;
    const plan =
      saved && (await usage(async () => (await import('../plan/saved')).loadPlan(saved.source, saved.inputs)));
    // With no key every agent is unavailable, and the key is the cause to name.
    const named = definitions.agents.find(({ name }) => name === settings.agent) ?? definitions.coordinator;
    await models.resolve(leadModel({ definitions }, named, settings.model), settings.effort ?? named.effort);
    refuse(fleet.problems);
    const agent = await usage(() => leadAgent({ fleet, definitions }, settings.agent));
    settings.agent = agent === definitions.coordinator ? undefined : agent.name;

    const id = newRunId();
    const folder = store.create(id);
    freezeDefinitions(folder, definitions);
    const { run, journal } = load(id, folder, options);
    try {
      await run.begin(async (session) => {
        journal.emit({ kind: 'runStarted', format: JOURNAL_FORMAT, task: input.text, roots, settings });
        if (plan)
          await usage(() =>
            commitPlan(session, { origin: {}, agent: definitions.coordinator }, openPlan(session, {}), plan),
          );
        else queueForLead(journal, input);
        for (const text of noticesFor(host.workspace, loading, fleet.problems))
          journal.emit({ kind: 'noticed', severity: 'warning', text });
      });
    } catch (error) {
      live.delete(run);
      await remove(id, folder);
      throw error;
    }
    return run;
  }

  async function remove(id: string, folder = store.find(id).folder): Promise<void> {
    await runs.get(id)?.deref()?.abandon();
    const unlock = lock(folder);
    runs.delete(id);
    await removeTree(folder).finally(unlock);
  }

  return {
    additions,
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    start,
    list: () => store.list(),
    roster: () => roster(),
    remove: (id) => remove(store.find(id).id),
    async open(wanted, options) {
      const { id, folder } = await usage(() => store.find(wanted));
      const run = runs.get(id)?.deref() ?? load(id, folder, options).run;
      if (run.state.roots.length !== roots.length || run.state.roots.some((root) => !roots.includes(root)))
        throw new Error(
          `The run ${id} belongs to a workspace with these folders: ${run.state.roots.join(', ')}. Open it there.`,
        );
      await run.refresh();
      return run;
    },
    async cleanUp(days, isInUse) {
      const cutoff = Date.now() - days * DAY_MS;
      // A run that fell short holds edits that were left out, and a direct chat is meant to last.
      const isDone = ({ status, pending, agent, updatedAt }: RunSummary) =>
        status === 'complete' && agent === undefined && !pending && updatedAt < cutoff;
      const removed: string[] = [];
      for (const { id } of (await store.list({ startedBefore: cutoff })).filter(isDone)) {
        if (isInUse?.(id)) continue;
        await remove(id);
        removed.push(id);
      }
      return removed;
    },
    async dispose() {
      await Promise.all([...live].map((run) => run.abandon()));
    },
  };
}
