import * as z from 'zod';
import { planSchema } from '../../plan/schema';
import type { SubTask } from '../../protocol/state';
import { schemaOf } from '../../tools/spec';
import { defineTool } from '../../tools/tool';
import { awaitResults } from '../debrief';
import { commitPlan, openPlan } from '../planning';
import type { Session } from '../session';
import type { Planner } from '../staffing';

export function planTool(session: Session, planner: Planner) {
  const { state, control, fleet } = session;
  const { origin } = planner;

  function inForeground({ background, specialist }: SubTask): boolean {
    const found = fleet.find(specialist, planner.agent);
    return !(background ?? ('agent' in found && found.agent.background));
  }

  return defineTool({
    name: 'Plan',
    description: 'Runs sub-tasks, in parallel where dependencies allow, and answers with their reports and evidence.',
    // `commitPlan` validates it, since a bad plan must also be voided.
    input: z.unknown(),
    inputSchema: schemaOf(planSchema),
    effect: 'coordinate',
    title: () => 'Plan',
    async run(input, { call, signal }) {
      const id =
        [...state.plans.values()].findLast((plan) => plan.attempt === origin.attempt && plan.call === call)?.id ??
        openPlan(session, origin, call);
      const stateOfPlan = () => state.plans.get(id)?.state;
      if (stateOfPlan() === 'streaming') await commitPlan(session, planner, id, input);
      await control.until(() => stateOfPlan() !== 'held', signal);
      if (stateOfPlan() === 'void') throw new Error(`The plan was refused:\n${state.plans.get(id)?.cause}`);
      const members = () => [...state.subTasks.values()].filter(({ plan }) => plan === id);
      const results = await awaitResults(session, origin, members, { signal, waitsFor: inForeground });
      const edited = members().filter((subTask) => subTask.editedByUser);
      const edits = edited.map(
        (subTask) => `The user set ${subTask.id} to ${subTask.specialist}: ${subTask.description}`,
      );
      const removed = state.plans.get(id)?.removed?.map((gone) => `The user removed ${gone} from the plan.`) ?? [];
      return [...edits, ...removed, results].join('\n');
    },
  });
}
