import * as z from 'zod';
import { planSchema } from '../../plan/schema';
import type { SubTask } from '../../protocol/state';
import { schemaOf } from '../../tools/spec';
import { defineTool } from '../../tools/tool';
import { awaitResults } from '../debrief';
import { commitPlan, openPlan } from '../planning';
import type { Session } from '../session';
import type { Planner } from '../staffing';
import { describeEdits } from '../user-edits';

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
      const withEdits = (text: string) => [describeEdits(state, id), text].filter(Boolean).join('\n\n');
      if (stateOfPlan() === 'void') throw new Error(withEdits(`The plan was refused:\n${state.plans.get(id)?.cause}`));
      const members = () => [...state.subTasks.values()].filter(({ plan }) => plan === id);
      const results = await awaitResults(session, origin, members, { signal, waitsFor: inForeground });
      return withEdits(results);
    },
  });
}
