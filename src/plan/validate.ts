/** What is wrong with a plan, in words that name the culprit and the valid choices. */
import * as z from 'zod';
import { messageOf } from '../protocol/format';
import type { SubTaskSpec } from '../protocol/plan';
import { hasEnded, hasSucceeded, indexById } from '../protocol/select';
import type { SubTask } from '../protocol/state';
import { expand, qualify } from './expand';
import type { PlanInput } from './schema';

const LISTED_IDS = 40;

export interface Setting {
  /** The run's sub-tasks from other plans. */
  existing: SubTask[];
  parent?: string;
  limits: { subTasks: number; team: number };
}

type Node = Pick<SubTaskSpec, 'id' | 'group' | 'parent' | 'dependencies'>;

/** The ids around one cycle, the first repeated at the end. */
export function findCycle(nodes: readonly Node[]): string[] | undefined {
  const edges = new Map(nodes.map((node) => [node.id, [...node.dependencies]]));
  // A group waits for its items, and a planner for its sub-tasks.
  for (const { id, group, parent } of nodes) {
    for (const waiter of [group, parent].filter((name) => name !== undefined)) {
      if (!edges.get(waiter)?.push(id)) edges.set(waiter, [id]);
    }
  }
  const cleared = new Set<string>();
  const path = new Set<string>();
  function visit(id: string): string[] | undefined {
    if (cleared.has(id)) return undefined;
    if (path.has(id)) return [...[...path].slice([...path].indexOf(id)), id];
    path.add(id);
    for (const next of edges.get(id) ?? []) {
      const cycle = visit(next);
      if (cycle) return cycle;
    }
    path.delete(id);
    cleared.add(id);
    return undefined;
  }
  for (const id of edges.keys()) {
    const cycle = visit(id);
    if (cycle) return cycle;
  }
  return undefined;
}

/** Unknown dependencies and cycles. Later nodes replace earlier ones with the same id. */
export function graphProblems(changed: readonly Node[], others: readonly Node[]): string[] {
  const nodes = [...others, ...changed];
  const known = new Set(nodes.flatMap(({ id, group }) => (group === undefined ? [id] : [group, id])));
  const names = [...new Set(nodes.map(({ id, group }) => group ?? id))];
  const choices = names.slice(0, LISTED_IDS).join(', ') + (names.length > LISTED_IDS ? ', …' : '');
  const problems = changed.flatMap(({ id, group, dependencies }) =>
    dependencies
      .filter((wanted) => !known.has(wanted))
      .map((wanted) => `"${group ?? id}" depends on the unknown id "${wanted}". The ids are: ${choices}.`),
  );
  const cycle = findCycle(nodes);
  if (cycle) problems.push(`These dependencies form a cycle: ${cycle.join(' -> ')}.`);
  return [...new Set(problems)];
}

export function planProblems(plan: PlanInput, { existing, parent, limits }: Setting): string[] {
  const count = plan.sub_tasks.reduce((sum, entry) => sum + (entry.for_each?.length ?? 1), 0);
  const specs = count > limits.subTasks ? [] : plan.sub_tasks.flatMap((entry) => expand(entry, parent));
  const ids = new Set(specs.map(({ id }) => id));
  const kept = existing.filter(({ id }) => !ids.has(id));
  if (kept.length + count > limits.subTasks)
    return [
      `This would make ${kept.length + count} sub-tasks, and a run may have ${limits.subTasks} (limits.subTasks). Give each sub-task more of the work.`,
    ];

  const earlier = indexById(existing);
  const seen = new Set<string>();
  const problems = [...teamProblems(plan, count, limits.team), ...graphProblems(specs, kept)];
  for (const entry of plan.sub_tasks) {
    const id = qualify(entry.id, parent);
    const complain = (problem: string) => problems.push(`"${entry.id}" ${problem}`);
    const namesakes = earlier.get(id) ?? [];
    if (seen.has(id)) complain('is a duplicate id. Each sub-task needs its own.');
    else if (namesakes.some((old) => old.group !== undefined || entry.for_each || !hasEnded(old) || hasSucceeded(old)))
      complain('is a duplicate id: an earlier plan used it. Choose a new id, or retry the old sub-task with Control.');
    seen.add(id);
    if (entry.for_each?.length === 0) complain('has an empty for_each.');
    if (entry.for_each && entry.for_each_in) complain('has both for_each and for_each_in. Keep one.');
    if (entry.route?.cases.some((branch) => branch.field !== undefined && branch.equals === undefined))
      complain('has a route case with `field` but no `equals`.');
    if (
      entry.replaces !== undefined &&
      !earlier.get(qualify(entry.replaces, parent))?.some((old) => hasEnded(old) && old.status !== 'complete')
    )
      complain(`replaces "${entry.replaces}", which is not a sub-task that fell short.`);
    try {
      if (entry.result_schema) z.fromJSONSchema(entry.result_schema);
    } catch (error) {
      complain(`has a result_schema that cannot be used: ${messageOf(error)}`);
    }
  }
  return [...problems, ...routeProblems(specs, kept)];
}

function teamProblems({ team }: PlanInput, count: number, ceiling: number): string[] {
  if (team === undefined || (team <= ceiling && team === count)) return [];
  if (team > ceiling)
    return [
      `The user asked for ${team} agents, and the ceiling is ${ceiling} (limits.team). Do not plan a smaller team: tell the user, who can raise the limit or ask for fewer.`,
    ];
  return [
    `The user asked for ${team} agents, but this plan has ${count}. Give exactly ${team} sub-tasks their own share of the work.`,
  ];
}

function routeProblems(specs: SubTaskSpec[], others: SubTaskSpec[]): string[] {
  const byId = new Map([...others, ...specs].map((spec) => [spec.id, spec]));
  return specs.flatMap(({ id, route }) => {
    if (!route) return [];
    const source = byId.get(route.on);
    if (!source || source.forEachIn) return [`"${id}" routes on "${route.on}", which must be a single sub-task.`];
    const holdsBack = source.onFailure === 'required' || source.onFailure === 'critical';
    return holdsBack && route.cases.some(({ status }) => status === 'failed')
      ? [`"${id}" routes on the failure of "${route.on}", so give "${route.on}" on_failure "optional" or "degradable".`]
      : [];
  });
}
