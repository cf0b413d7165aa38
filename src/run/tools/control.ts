import * as z from 'zod';
import { transcriptOf } from '../../agent/history';
import { qualify } from '../../plan/expand';
import { hasEnded, hasSucceeded, plannedSubTasks } from '../../protocol/select';
import type { SubTask } from '../../protocol/state';
import { defineTool } from '../../tools/tool';
import { awaitResults } from '../debrief';
import { childrenOf } from '../family';
import { criticalFailure, discardVoid } from '../planning';
import { describeResult } from '../describe-results';
import type { Session } from '../session';
import { staffingProblem, type Planner } from '../staffing';
import { findSubTasks, reopen, requireEnded, sendTo, skipSubTask, stopSubTask } from '../steering';
import { withdrawDropped } from '../withdrawal';

const input = z.object({
  action: z.enum(['status', 'wait', 'read', 'message', 'retry', 'skip', 'stop']),
  ids: z.array(z.string()).optional().describe('status and wait default to all'),
  message: z.string().optional(),
  specialist: z.string().optional(),
  writes: z.array(z.string()).optional(),
});

/** A grant adds to what a sub-task owns. One with no `writes` has nothing to gain. */
const widened = ({ writes }: SubTask, granted: string[]) =>
  writes && { writes: [...writes.filter((glob) => !granted.includes(glob.replace(/^!/, ''))), ...granted] };

export function controlTool(session: Session, planner: Planner) {
  const { journal, state, crew } = session;
  const { origin } = planner;

  async function retry(
    subTasks: SubTask[],
    { message = '', specialist, writes }: z.infer<typeof input>,
  ): Promise<void> {
    const problem = specialist && (await staffingProblem(session, planner, { specialist }));
    if (problem) throw new Error(problem);
    // Naming a group must not redo the items that are done.
    const short = subTasks.filter((subTask) => !hasSucceeded(subTask));
    const chosen = short.length ? short : subTasks;
    requireEnded(chosen);
    for (const subTask of chosen) {
      const keepHistory = !!subTask.report && (specialist ?? subTask.specialist) === subTask.specialist;
      const granted = writes && `You may also change: ${writes.join(', ')}.`;
      const reason = [!keepHistory && (subTask.cause ?? subTask.report?.summary), message, granted]
        .filter(Boolean)
        .join('\n');
      const edit = { ...(specialist && { specialist }), ...(writes && widened(subTask, writes)) };
      if (Object.keys(edit).length) journal.emit({ kind: 'subTaskEdited', subTask: subTask.id, edit });
      reopen(journal, [subTask], { reason, by: 'coordinator', keepHistory });
    }
  }

  async function act(subTasks: SubTask[], given: z.infer<typeof input>): Promise<void> {
    const { action, message = '' } = given;
    if (action === 'retry') return retry(subTasks, given);
    for (const subTask of subTasks) {
      if (action === 'message') sendTo(journal, subTask, { text: message }, 'coordinator');
      if (action === 'skip') skipSubTask(journal, subTask, `The coordinator skipped it. ${message}`.trim());
      if (action === 'stop') stopSubTask(journal, crew, subTask, `The coordinator stopped it. ${message}`.trim());
    }
  }

  return defineTool({
    name: 'Control',
    description:
      'Acts on planned sub-tasks. read gives a whole report. message reaches a running one, or continues an ended one with its history. ' +
      'retry can reassign it (specialist) or grant it paths (writes). skip lets its dependents go on.',
    input,
    effect: 'coordinate',
    title: ({ action, ids = [] }) => `${action[0]?.toUpperCase()}${action.slice(1)} ${ids.join(', ') || 'sub-tasks'}`,
    async run(given, { call, signal }) {
      const { action, ids, message } = given;
      if (!ids?.length && action !== 'status' && action !== 'wait') throw new Error(`${action} needs ids.`);
      if (action === 'message' && !message?.trim()) throw new Error('message needs a message.');
      const atWork = () => childrenOf(state, origin.subTask).filter((subTask) => !hasEnded(subTask));
      const subTasks = ids?.length ? ids.flatMap((id) => findSubTasks(state, qualify(id, origin.subTask))) : atWork();
      if (action === 'read') return subTasks.map((subTask) => describeResult(state, subTask)).join('\n');
      if (criticalFailure(state) && action !== 'status')
        throw new Error('A critical sub-task failed, so nothing more may run. Give your answer.');
      const { firstStartedAt } = transcriptOf(state, origin.attempt ?? '').calls.get(call) ?? {};
      const wasAtWork = firstStartedAt === undefined && subTasks.every((subTask) => !hasEnded(subTask));
      // A call that was paused or cut off has acted already, if any of its sub-tasks has moved on since.
      const hasActed =
        firstStartedAt !== undefined && subTasks.some(({ endedAt = Infinity }) => endedAt > firstStartedAt);
      if (!hasActed || action === 'stop') await act(subTasks, given);
      if (action === 'message' && wasAtWork) return 'It gets the message at its next turn.';

      // The early starts of a refused plan hold slots until a plan takes them over, and none does during a wait.
      discardVoid(session, origin.subTask);
      await withdrawDropped(session.staging);
      // A retry or a skip also sets dependents going, and the planner needs their results too.
      const setsGoing = action === 'retry' || action === 'skip' || action === 'message';
      const going = setsGoing ? atWork().filter(({ background }) => !background) : [];
      // A `for_each_in` turns into its items during the wait.
      const awaited = new Set([...subTasks, ...going].map(({ id }) => id));
      const current = () =>
        plannedSubTasks(state).filter(({ id, group = id }) => awaited.has(id) || awaited.has(group));
      return awaitResults(session, origin, current, { signal, waitsFor: () => action !== 'status' });
    },
  });
}
