import type { RunEvent } from './events';
import { SPEC_KEYS, type SubTaskEdit } from './plan';
import type { Plan, RunState, SubTask } from './state';

export function applyPlanEvent(state: RunState, event: RunEvent): void {
  const updatePlan = (id: string, fields: Partial<Plan>) => Object.assign(state.plans.get(id) ?? {}, fields);
  switch (event.kind) {
    case 'planOpened':
      state.plans.set(event.plan, { id: event.plan, state: 'streaming', attempt: event.attempt, call: event.call });
      break;
    case 'planContextSet':
      updatePlan(event.plan, { context: event.context });
      break;
    case 'planHeld':
      updatePlan(event.plan, { state: 'held', team: event.team });
      break;
    case 'planAccepted':
      updatePlan(event.plan, { state: 'accepted', team: event.team });
      break;
    case 'planVoided':
      updatePlan(event.plan, { state: 'void', cause: event.cause, edits: event.edits });
      break;
    case 'subTaskAdded': {
      // The object stays the same, because a running attempt holds it.
      const subTask = state.subTasks.get(event.spec.id);
      const blank = Object.fromEntries(SPEC_KEYS.map((key) => [key, undefined]));
      const planned = { ...event.spec, plan: event.plan, userEdits: event.byUser ? ('added' as const) : undefined };
      if (subTask) Object.assign(subTask, blank, planned, { routed: undefined });
      else
        state.subTasks.set(planned.id, {
          ...planned,
          status: 'waiting',
          attempts: [],
          verdicts: [],
          addedAt: event.at,
        });
      break;
    }
    case 'resultsDelivered':
      for (const id of event.subTasks) Object.assign(state.subTasks.get(id) ?? {}, { delivered: true });
      break;
    default: {
      const subTask = event.subTask === undefined ? undefined : state.subTasks.get(event.subTask);
      if (subTask) applySubTaskEvent(state, subTask, event);
    }
  }
}

function applySubTaskEvent(state: RunState, subTask: SubTask, event: RunEvent): void {
  const update = (fields: Partial<SubTask>) => Object.assign(subTask, fields);
  switch (event.kind) {
    case 'subTaskEdited': {
      const edit = { ...event.edit, ...Object.fromEntries((event.cleared ?? []).map((key) => [key, undefined])) };
      const { userEdits = [] } = subTask;
      update(edit);
      if (event.byUser && userEdits !== 'added')
        update({ userEdits: [...new Set([...userEdits, ...(Object.keys(edit) as (keyof SubTaskEdit)[])])] });
      break;
    }
    case 'subTaskRemoved': {
      state.subTasks.delete(subTask.id);
      state.inbox = state.inbox.filter((message) => message.subTask !== subTask.id);
      const plan = state.plans.get(event.removedFrom ?? '');
      const { id, item, userEdits } = subTask;
      if (plan && userEdits !== 'added') plan.removed = [...(plan.removed ?? []), { id, item }];
      break;
    }
    case 'subTaskRouted': {
      const chosen = event.choice === null ? undefined : subTask.route?.cases[event.choice];
      update({
        routed: { choice: event.choice, reason: event.reason },
        specialist: chosen?.specialist ?? subTask.specialist,
        description: chosen?.description ?? subTask.description,
      });
      break;
    }
    case 'subTaskQueued':
      update({ queued: event.cause });
      break;
    case 'subTaskReopened': {
      const { reason, by, keepHistory } = event;
      update({
        status: 'waiting',
        reopened: { reason, by, keepHistory },
        endedAt: undefined,
        cause: undefined,
        report: undefined,
      });
      break;
    }
    case 'attemptStarted':
      if (event.role === 'worker' && event.attempt)
        update({ status: 'running', queued: undefined, verdicts: [], attempts: [...subTask.attempts, event.attempt] });
      break;
    case 'subTaskEnded':
      update({ status: event.status, cause: event.cause, report: event.report, queued: undefined, endedAt: event.at });
      update({ skippedBy: event.skippedBy, delivered: false, reopened: undefined });
      break;
    case 'evaluated':
      update({
        verdicts: [...subTask.verdicts.filter((old) => old.evaluator !== event.verdict.evaluator), event.verdict],
      });
      break;
    default:
  }
}
