/** Who may be given a sub-task, and on which model. */
import type { Origin } from '../protocol/events';
import { messageOf } from '../protocol/format';
import type { SubTaskEdit, SubTaskSpec } from '../protocol/plan';
import type { Agent } from '../roster/definitions';
import { ancestorsOf } from './family';
import type { Session } from './session';

/** Whoever makes a plan. `origin.subTask` is the parent of its sub-tasks. */
export interface Planner {
  origin: Origin;
  agent: Agent;
}

/** Why a specialist, model or effort cannot be had. Nothing is ever put in its place. */
export async function staffingProblem(
  session: Session,
  { origin, agent }: Planner,
  wanted: SubTaskEdit & { specialist: string },
): Promise<string | undefined> {
  const found = session.fleet.find(wanted.specialist, agent);
  if ('refused' in found) return found.message;
  const { depth } = session.definitions.limits;
  const level = ancestorsOf(session.state, { parent: origin.subTask }).length + 1;
  if ((found.agent.fleet || found.agent.panel) && level >= depth)
    return `${found.agent.name} would delegate deeper than the limit of ${depth} levels (limits.depth). Choose a specialist that does the work itself.`;
  if (!wanted.model && !wanted.effort) return undefined;
  return session.models.resolve(modelFor(session, found.agent, wanted), wanted.effort).then(() => undefined, messageOf);
}

/** An agent with no model of its own inherits the lead's. */
export const modelFor = (
  { state, definitions }: Session,
  agent: Pick<Agent, 'model'>,
  wanted: { model?: string } = {},
): string | undefined => wanted.model || agent.model || state.settings.model || definitions.coordinator.model;

export async function checkStaffing(session: Session, spec: SubTaskSpec): Promise<void> {
  const problem = await staffingProblem(
    session,
    { origin: { subTask: spec.parent }, agent: session.definitions.coordinator },
    spec,
  );
  if (problem) throw new Error(problem);
}
