import type { ChangeSummary, Verdict } from '../protocol/evidence';
import type { Report } from '../protocol/plan';
import type { Tool } from '../tools/tool';
import type { MemoryStore } from './memory-store';

/** A sub-task's work, as an evaluator in code sees it. */
export interface Work {
  agent: string;
  description: string;
  report: Report;
  files: ChangeSummary[];
  patch: string;
  signal: AbortSignal;
}

export type Judgement = Omit<Verdict, 'evaluator' | 'view'>;

/** An evaluator that a program adds: a model judge with a rubric, or a function. */
export type AddedEvaluator = {
  name: string;
  /** The default is `after`. */
  when?: 'after' | 'gate' | 'manual';
  /** The default is all of them. */
  agents?: string[];
} & (
  | { rubric: string; thresholds?: Record<string, number>; model?: string }
  | { evaluate(work: Work): Judgement | Promise<Judgement> }
);

/**
 * What a host or a program adds to an engine. It takes effect when a run next starts or resumes.
 * @internal
 */
export interface Additions {
  tools: Tool[];
  /** By tool, the agents that are offered it beside those whose roster lists it. */
  offers: Map<string, string[]>;
  evaluators: AddedEvaluator[];
  /** Keeps agents' user and local memory, in place of the files in the user's folder. */
  memory?: MemoryStore;
}
