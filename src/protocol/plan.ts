import type { Effort } from './conversation';

export const FAILURE_CLASSES = ['optional', 'degradable', 'required', 'critical'] as const;
export type FailureClass = (typeof FAILURE_CLASSES)[number];

/** One branch of a route. Every condition that is given must hold. */
export interface RouteCase {
  status?: 'complete' | 'partial' | 'failed';
  /** A dotted path into the dependency's structured result, compared with `equals`. */
  field?: string;
  equals?: unknown;
  /** Text that the dependency's summary contains, in any letter case. */
  contains?: string;
  specialist?: string;
  description?: string;
  skip?: boolean;
}

/** The first case that matches wins. With none, the sub-task's own specialist and description are the fallback. */
export interface Route {
  on: string;
  cases: RouteCase[];
}

/** A sub-task as planned. `for_each` is already expanded: each item is a spec, and they share a `group`. */
export interface SubTaskSpec {
  /** Unique in the run. An item is `group#n`; the child of a sub-coordinator or panel is `parent/id`. */
  id: string;
  specialist: string;
  description: string;
  /** Ids of sub-tasks or groups. */
  dependencies: string[];
  files: string[];
  writes?: string[];
  onFailure: FailureClass;
  /** The model and effort that were asked for. Each attempt records what they resolved to. */
  model?: string;
  effort?: Effort;
  group?: string;
  item?: string;
  /** An item's entry before `{item}` was filled in, for saving the plan. */
  template?: { description: string; files?: string[]; writes?: string[]; for_each_in?: string };
  /** The sub-coordinator's or panel's sub-task, under which this one is drawn. */
  parent?: string;
  /** `id.field` of a dependency's result. This sub-task stands in for the group until that list is known. */
  forEachIn?: string;
  input?: unknown;
  resultSchema?: Record<string, unknown>;
  route?: Route;
  /** The sub-task whose claim and diff this one checks. */
  verifies?: string;
  /** The failed sub-task that this one makes up for. */
  replaces?: string;
  /** `Plan` answers without waiting for it. */
  background?: boolean;
  /** A panel member: its edits merge only if the resolver chooses it. */
  candidate?: boolean;
  /** A panel's resolver, which chooses among its dependencies. */
  resolves?: boolean;
  /** The sub-task whose history this one takes up, as in a panel's debate. */
  continues?: string;
}

// prettier-ignore
export const SPEC_KEYS = [
  'id', 'specialist', 'description', 'dependencies', 'files', 'writes', 'onFailure', 'model', 'effort', 'group', 'item',
  'template', 'parent', 'forEachIn', 'input', 'resultSchema', 'route', 'verifies', 'replaces', 'background',
  'candidate', 'resolves', 'continues',
] as const satisfies (keyof SubTaskSpec)[];

/** A sub-task as planned, without its progress. */
export const specOf = (subTask: SubTaskSpec): SubTaskSpec =>
  Object.fromEntries(SPEC_KEYS.map((key) => [key, subTask[key]])) as unknown as SubTaskSpec;

/** What the user may change while a sub-task waits. */
export type SubTaskEdit = Partial<
  Pick<SubTaskSpec, 'description' | 'specialist' | 'model' | 'effort' | 'dependencies' | 'onFailure' | 'writes'>
>;

interface Finding {
  path: string;
  line: number;
  message: string;
}

export interface Report {
  status: 'complete' | 'partial' | 'blocked';
  summary: string;
  gaps?: string[];
  /** Fits the sub-task's `resultSchema`. */
  result?: unknown;
  findings?: Finding[];
  /** A path or capability that the agent lacks, for the coordinator to grant or hand on. */
  needs?: string;
  /** From a panel's resolver: the member whose edits merge, and the disagreement that remains. */
  chosen?: string;
  dissent?: string[];
}
