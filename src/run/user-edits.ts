/** What the user did to a plan, in words for the coordinator that wrote it. */
import { transcriptOf } from '../agent/history';
import { entryOf } from '../plan/expand';
import type { Plan, RunState, SubTask } from '../protocol/state';

const nameOf = ({ id, item }: Pick<SubTask, 'id' | 'item'>): string => (item === undefined ? id : `${id} (${item})`);

function editOf(subTask: SubTask): string | undefined {
  const { userEdits } = subTask;
  if (userEdits === 'added') return `Added ${JSON.stringify(entryOf(subTask))}`;
  const fields = userEdits?.map((key) => [key === 'onFailure' ? 'on_failure' : key, subTask[key] ?? null]);
  return fields && `Changed ${nameOf(subTask)}: ${JSON.stringify(Object.fromEntries(fields))}`;
}

/** In a plan that runs, results tell of a skip, and a message reaches its sub-task. A held plan takes both with it. */
function steeringOf({ inbox }: RunState, subTask: SubTask): string[] {
  const name = nameOf(subTask);
  const messages = inbox.filter((message) => message.subTask === subTask.id && message.from === 'user');
  return [
    ...(subTask.status === 'stopped' || subTask.skippedBy === 'choice' ? [`Skipped ${name}`] : []),
    ...messages.map(({ input }) => `Wrote to ${name}: ${JSON.stringify(input.text)}`),
  ];
}

export function describeEdits(state: RunState, id: string): string | undefined {
  const plan = state.plans.get(id);
  if (!plan || plan.state === 'void') return plan?.edits;
  const lines = [
    ...(plan.removed ?? []).map((subTask) => `Removed ${nameOf(subTask)}`),
    ...[...state.subTasks.values()]
      .filter((subTask) => subTask.plan === id)
      .flatMap((subTask) => [editOf(subTask) ?? [], plan.state === 'held' ? steeringOf(state, subTask) : []].flat()),
  ];
  if (!lines.length) return undefined;
  return ['The user edited your plan. Keep these edits if you plan this work again:', ...lines].join('\n- ');
}

/** The edits that an attempt's `Plan` calls did not answer with, as when it was stopped first. */
export function untoldEdits(state: RunState, attempt: string): string[] {
  const answerTo = ({ call = '' }: Plan) => transcriptOf(state, attempt).calls.get(call)?.result?.content;
  return [...state.plans.values()].flatMap((plan) => {
    const edits = plan.attempt === attempt && describeEdits(state, plan.id);
    const answer = edits && answerTo(plan);
    return !edits || (typeof answer === 'string' && answer.includes(edits)) ? [] : [edits];
  });
}
