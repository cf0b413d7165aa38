import * as z from 'zod';
import { qualify } from '../../plan/expand';
import { hasSucceeded } from '../../plan/policy';
import { hasEnded } from '../../protocol/select';
import type { SubTask } from '../../protocol/state';
import { defineTool } from '../../tools/tool';
import { awaitResults } from '../debrief';
import { childrenOf } from '../family';
import { criticalFailure, discardVoid, staffingProblem, type Planner } from '../planning';
import { describeResult } from '../results';
import type { Session } from '../session';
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
    requireEnded(subTasks);
    // Naming a group must not redo the items that are done.
    const short = subTasks.filter((subTask) => !hasSucceeded(subTask));
    for (const subTask of short.length ? short : subTasks) {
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

  return defineTool({
    name: 'Control',
    description:
      'Acts on planned sub-tasks. read gives a whole report. message reaches a running one, or continues an ended one with its history. ' +
      'retry can reassign it (specialist) or grant it paths (writes). skip lets its dependents go on.',
    input,
    effect: 'coordinate',
    title: ({ action, ids = [] }) => `${action[0]?.toUpperCase()}${action.slice(1)} ${ids.join(', ') || 'sub-tasks'}`,
    async run(given, { signal }) {
      const { action, ids, message } = given;
      if (!ids?.length && action !== 'status' && action !== 'wait') throw new Error(`${action} needs ids.`);
      const named = () => (ids?.length ? ids.flatMap((id) => findSubTasks(state, qualify(id, origin.subTask))) : []);
      const subTasks = ids?.length
        ? named()
        : childrenOf(state, origin.subTask).filter((subTask) => !hasEnded(subTask));
      if (action === 'read') return subTasks.map((subTask) => describeResult(state, subTask)).join('\n');
      if (criticalFailure(state) && action !== 'status')
        throw new Error('A critical sub-task failed, so nothing more may run. Give your answer.');
      // The early starts of a refused plan hold slots until a plan takes them over, and none does during a wait.
      discardVoid(session, origin.subTask);
      await withdrawDropped(session.staging);
      const wasAtWork = subTasks.every((subTask) => !hasEnded(subTask));
      if (action === 'message' && !message?.trim()) throw new Error('message needs a message.');
      if (action === 'retry') await retry(subTasks, given);
      for (const subTask of subTasks) {
        if (action === 'message') sendTo(journal, subTask, { text: message ?? '' }, 'coordinator');
        if (action === 'skip') skipSubTask(journal, subTask, `The coordinator skipped it. ${message ?? ''}`.trim());
        if (action === 'stop')
          stopSubTask(journal, crew, subTask, `The coordinator stopped it. ${message ?? ''}`.trim());
      }
      if (action === 'message' && wasAtWork) return 'It gets the message at its next turn.';
      // A retry or a skip also sets dependents going, and the planner needs their results too.
      const setsGoing = action === 'retry' || action === 'skip' || action === 'message';
      const going = setsGoing
        ? childrenOf(state, origin.subTask).filter((subTask) => !hasEnded(subTask) && !subTask.background)
        : [];
      const current = () =>
        [...new Set([...subTasks, ...going].map(({ id }) => id))].flatMap((id) => state.subTasks.get(id) ?? []);
      return awaitResults(session, origin, current, { signal, waitsFor: () => action !== 'status' });
    },
  });
}
