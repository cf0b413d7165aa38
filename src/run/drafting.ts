/** Adds a plan's sub-tasks to the graph while the model is still writing it, so that they can start early. */
import type { StreamEvent } from '../agent/model';
import { expand, itemOf, templateOf } from '../plan/expand';
import { readPlanStream } from '../plan/stream';
import type { SubTaskSpec } from '../protocol/plan';
import { criticalFailure, openPlan, place } from './planning';
import type { Session } from './session';
import type { Planner } from './staffing';

export interface Drafting {
  onStream(event: StreamEvent): void;
  /** Voids the plans whose call never ran: their reply was lost, cut off or not JSON. */
  voidUnfinished(): void;
}

export function createDrafting(session: Session, { origin, agent }: Planner): Drafting {
  const { journal, state, fleet, definitions } = session;
  const parent = origin.subTask;
  /** Only a reply's first steering call is sure to run before any wait, so only its plan may take slots early. */
  let steers = false;
  let draft: { call: string; write(json: string): void } | undefined;

  function begin(call: string): NonNullable<typeof draft> {
    const plan = openPlan(session, origin, call);
    const closed = new Set<string>();

    /** Whatever is doubtful waits for validation, which names the problem. */
    function offer(spec: SubTaskSpec): void {
      const namesake = state.subTasks.get(spec.id);
      const taken = closed.has(spec.group ?? spec.id) || state.plans.get(namesake?.plan ?? '')?.state === 'accepted';
      const fits = namesake !== undefined || state.subTasks.size < definitions.limits.subTasks;
      if (!taken && fits && !('refused' in fleet.find(spec.specialist, agent))) place(session, plan, spec);
    }

    const write = readPlanStream({
      context: (context) => journal.emit({ kind: 'planContextSet', plan, context, ...origin }),
      item: (entry, item, index) => offer(itemOf(templateOf(entry, parent), item, index)),
      entry(entry) {
        expand(entry, parent).forEach(offer);
        closed.add(templateOf(entry, parent).id);
      },
    });
    return { call, write };
  }

  function voidUnfinished(): void {
    steers = false;
    draft = undefined;
    for (const plan of state.plans.values()) {
      if (plan.state === 'streaming' && plan.attempt === origin.attempt)
        journal.emit({
          kind: 'planVoided',
          plan: plan.id,
          cause: 'The reply that held it did not arrive whole.',
          ...origin,
        });
    }
  }

  return {
    voidUnfinished,
    onStream(event) {
      if (event.kind === 'lost') voidUnfinished();
      if (event.kind === 'toolStart' && !steers) {
        steers = event.name === 'Plan' || event.name === 'Control';
        if (event.name === 'Plan' && !criticalFailure(state)) draft = begin(event.id);
      }
      if (event.kind === 'toolInput' && event.id === draft?.call) draft.write(event.json);
    },
  };
}
