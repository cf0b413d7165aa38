import type { SubTaskSpec } from '../protocol/plan';
import type { PlanEntry } from './schema';

/** A sub-coordinator's ids are its own, so they are stored under its sub-task's id. */
export const qualify = (id: string, parent?: string): string =>
  parent === undefined || id.startsWith(`${parent}/`) ? id : `${parent}/${id}`;

/** `id.field` split into the dependency and the path in its result. Without a dot, the result itself is meant. */
export function splitReference(reference: string): { id: string; field?: string } {
  const dot = reference.indexOf('.', reference.lastIndexOf('/') + 1);
  return dot < 0 ? { id: reference } : { id: reference.slice(0, dot), field: reference.slice(dot + 1) };
}

export function itemOf(template: SubTaskSpec, item: string, index: number): SubTaskSpec {
  const fill = (value: string) => value.replaceAll('{item}', () => item);
  const { id, description, files, writes } = template;
  return {
    ...template,
    id: `${id}#${index + 1}`,
    group: id,
    item,
    description: description.includes('{item}') ? fill(description) : `${description}\n\nYour item: ${item}`,
    files: files.map(fill),
    writes: writes?.map(fill),
    forEachIn: undefined,
    template: { description, files, writes, for_each_in: template.forEachIn },
  };
}

/** An entry with its defaults, and with the dependencies that its other fields imply. `for_each` is left aside. */
export function templateOf(entry: PlanEntry, parent?: string): SubTaskSpec {
  const scoped = (id: string | undefined) => (id === undefined ? undefined : qualify(id, parent));
  const route = entry.route && { ...entry.route, on: qualify(entry.route.on, parent) };
  const [verifies, forEachIn] = [scoped(entry.verifies), scoped(entry.for_each_in)];
  const named = [
    ...(entry.dependencies ?? []).map(scoped),
    route?.on,
    verifies,
    forEachIn && splitReference(forEachIn).id,
  ];
  return {
    id: qualify(entry.id, parent),
    specialist: entry.specialist,
    description: entry.description,
    dependencies: [...new Set(named.filter((id) => id !== undefined))],
    files: entry.files ?? [],
    writes: entry.writes,
    onFailure: entry.on_failure ?? 'required',
    model: entry.model,
    effort: entry.effort,
    parent,
    forEachIn,
    input: entry.input,
    resultSchema: entry.result_schema,
    route,
    verifies,
    replaces: scoped(entry.replaces),
    background: entry.background,
  };
}

export function expand(entry: PlanEntry, parent?: string): SubTaskSpec[] {
  const template = templateOf(entry, parent);
  return entry.for_each?.map((item, index) => itemOf(template, item, index)) ?? [template];
}

/** The entry that `expand` turns into this sub-task. */
export function entryOf(spec: SubTaskSpec): PlanEntry {
  const {
    id,
    specialist,
    description,
    dependencies,
    files,
    writes,
    onFailure,
    model,
    effort,
    input,
    route,
    verifies,
    background,
  } = spec;
  return {
    id,
    specialist,
    description,
    dependencies: dependencies.length ? dependencies : undefined,
    files: files.length ? files : undefined,
    writes,
    on_failure: onFailure === 'required' ? undefined : onFailure,
    model,
    effort,
    background,
    verifies,
    input,
    result_schema: spec.resultSchema,
    route,
    for_each_in: spec.forEachIn,
  };
}
