/** The library. Pipelines, parallel work and routes are plans, so they run on the same scheduler as everything else. */
import { addAbortListener } from 'node:events';
import type { PlanEntry } from '../../plan/schema';
import { headline } from '../../protocol/format';
import type { UserInput } from '../../protocol/input';
import { queryEvents } from '../../protocol/query';
import { plannedSubTasks } from '../../protocol/select';
import type { Run, RunOptions } from '../api';
import type { Engine } from '../engine';
import { eventsOf, feed } from './events';
import { runResult, stepResult } from './results';
import type { Baton, CallOptions, Result, Step } from './types';

const idOf = (index: number) => `step-${index + 1}`;

function entryOf({ agent, task, resultSchema, onFailure, ...rest }: Step, index: number): PlanEntry {
  return {
    ...rest,
    id: idOf(index),
    specialist: agent,
    description: task,
    result_schema: resultSchema,
    on_failure: onFailure,
  };
}

/** `engine` is called on first use, so that a host need not load it before. */
export function batonOn(engine: () => Promise<Engine>): Baton {
  const feeds: ReturnType<typeof feed>[] = [];

  async function start(
    input: UserInput,
    { signal, context: _, ...options }: CallOptions & Pick<RunOptions, 'plan'>,
  ): Promise<Run> {
    signal?.throwIfAborted();
    const run = await (await engine()).start(input, options);
    const listener = signal && addAbortListener(signal, () => void run.stop());
    const release = () => listener?.[Symbol.dispose]();
    run.settled().then(release, release);
    return run;
  }

  async function finish(run: Run): Promise<Run> {
    await run.settled();
    for (const { flush } of feeds) await flush();
    return run;
  }

  function startPlan(entries: PlanEntry[], options: CallOptions = {}): Promise<Run> {
    const source = JSON.stringify({ context: options.context, sub_tasks: entries });
    return start(
      { text: entries.map(({ description }) => headline(description)).join('\n') },
      { ...options, plan: { source, inputs: {} } },
    );
  }

  async function runPlan(entries: PlanEntry[], options?: CallOptions): Promise<Result[]> {
    if (!entries.length) return [];
    const run = await finish(await startPlan(entries, options));
    return entries.map(({ id }) => stepResult(run, id));
  }

  return {
    async coordinate(task, options = {}) {
      const { text, attachments } = typeof task === 'string' ? { text: task, attachments: [] } : task;
      const run = await start({ text: options.context ? `${text}\n\n${options.context}` : text, attachments }, options);
      return { run, events: () => eventsOf(run), result: async () => runResult(await finish(run)) };
    },
    async agents() {
      const { definitions, fleet } = await (await engine()).roster();
      return definitions.agents.map(({ name, description, tools, model }) => {
        const cause = fleet.unavailable.get(name);
        return { name, description, tools, model, available: cause === undefined, cause };
      });
    },
    call: async (step, options) => stepResult(await finish(await startPlan([entryOf(step, 0)], options)), idOf(0)),
    async *stream(step, options) {
      const run = await startPlan([entryOf(step, 0)], options);
      try {
        for await (const event of eventsOf(run))
          if (event.kind === 'streamed' && event.part === 'text' && event.subTask === idOf(0)) yield event.text;
        yield stepResult(await finish(run), idOf(0));
      } finally {
        // A reader that leaves early must not leave paid work running.
        if (run.state.status === 'running') await run.stop();
      }
    },
    parallel: (steps, options) => runPlan(steps.map(entryOf), options),
    pipeline: (steps, options) =>
      runPlan(
        steps.map((step, index) => ({ ...entryOf(step, index), dependencies: index ? [idOf(index - 1)] : [] })),
        options,
      ),
    async route({ first, cases, fallback }, options) {
      const branches = cases.map(({ agent, task, ...condition }) => ({
        ...condition,
        specialist: agent,
        description: task,
      }));
      const onFailure = cases.some(({ status }) => status === 'failed') ? 'optional' : undefined;
      const entries = [
        entryOf({ onFailure, ...first }, 0),
        { ...entryOf(fallback, 1), route: { on: idOf(0), cases: branches } },
      ];
      return stepResult(await finish(await startPlan(entries, options)), idOf(1));
    },
    async evaluate({ run, metadata: { subTask } }, evaluator) {
      const reported = plannedSubTasks(run.state).filter(({ report, parent }) => report && !parent);
      const ids = subTask === undefined ? reported.map(({ id }) => id) : [subTask];
      if (!ids.length) throw new Error('Evaluators judge sub-tasks, and this run has none with a report.');
      for (const id of ids) await run.evaluate(id, evaluator);
      await finish(run);
      const name = typeof evaluator === 'object' ? evaluator.name : evaluator;
      return ids
        .flatMap((id) => run.state.subTasks.get(id)?.verdicts ?? [])
        .filter((verdict) => name === undefined || verdict.evaluator === name);
    },
    runs: async () => (await engine()).list(),
    open: async (id) => (await engine()).open(id),
    async query(id, filter = {}) {
      const events = await (await engine()).open(id).then(
        (run) => run.events(),
        async (error: unknown) => {
          for (const { store } of feeds) {
            const kept = await store.read?.(id);
            if (kept?.length) return kept;
          }
          throw error;
        },
      );
      return queryEvents(events, filter);
    },
    async addTool(tool) {
      const [{ additions }, { toolFrom }] = await Promise.all([engine(), import('./added-tool')]);
      additions.tools.push(
        toolFrom(
          tool,
          additions.tools.map(({ name }) => name),
        ),
      );
      additions.offers.set(tool.name, tool.agents ?? []);
    },
    async addEvaluator(evaluator) {
      const { evaluators } = (await engine()).additions;
      if (evaluators.some(({ name }) => name === evaluator.name))
        throw new Error(`There is an evaluator named ${evaluator.name} already.`);
      evaluators.push(evaluator);
    },
    async addJournalStore(store) {
      const fed = feed(store);
      (await engine()).subscribe(fed.take);
      feeds.push(fed);
    },
    async setMemoryStore(store) {
      (await engine()).additions.memory = store;
    },
  };
}
