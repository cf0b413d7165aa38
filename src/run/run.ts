/** A run as its host holds it. Every action goes through the journal, and starts the driver if there is work. */
import { leadAttempts } from '../protocol/select';
import type { Run, RunOptions } from './api';
import { noticeChanges } from './checked-view';
import { finishChores } from './chores';
import { evaluateOnRequest } from './evaluators';
import type { StoredJournal } from './journal';
import { openLifecycle, type Change } from './lifecycle';
import { remember } from './memory';
import { checkInput } from './options';
import * as editing from './plan-editing';
import { hasWorkLeft, takeUp, wasCutShort } from './resuming';
import { checkStaffing } from './staffing';
import { findSubTasks, queueForLead, retryAfresh, sendTo, skipSubTask, stopSubTask } from './steering';
import type { Plant } from './workshop';

export interface OpenRun extends Run {
  /** Makes the first change to a new run, and starts it. */
  begin(change: Change): Promise<void>;
  /** Gives the run up as it stands, for a host that is closing. */
  abandon(): Promise<void>;
}

export function openRun(plant: Plant, journal: StoredJournal, options: RunOptions = {}): OpenRun {
  const { state } = journal;
  const lifecycle = openLifecycle(plant, journal, options);
  const { act, amend, steer, errand, currentChecks } = lifecycle;

  return {
    state,
    folder: journal.folder,
    review: lifecycle.review,
    subscribe: (listener) => journal.subscribe(listener),
    events: () => journal.events(),
    settled: lifecycle.settled,
    refresh: lifecycle.refresh,
    begin: lifecycle.begin,
    abandon: lifecycle.abandon,
    configure: lifecycle.configure,
    pause: lifecycle.pause,

    async send(input, to, changes) {
      checkInput(input);
      await act((session) => {
        if (to?.subTask === undefined) {
          queueForLead(journal, input);
          editing.sendBackHeldPlans(session);
        } else for (const subTask of findSubTasks(state, to.subTask)) sendTo(journal, subTask, input, 'user');
      }, changes);
    },
    async endConversation() {
      const last = leadAttempts(state).at(-1);
      if (lifecycle.isLive() || !last?.report || state.settings.agent === undefined) return;
      await errand(async (session) => {
        remember(session, last, 'end');
        await finishChores(session);
      });
    },
    answer: lifecycle.approvals.answer,
    stop: (id) =>
      id === undefined
        ? lifecycle.stop()
        : amend(({ crew }) =>
            findSubTasks(state, id).forEach((subTask) => stopSubTask(journal, crew, subTask, 'You stopped it.')),
          ),
    async resume(changes) {
      journal.catchUp();
      if (wasCutShort(state)) await act(() => takeUp(journal), changes);
      else if (hasWorkLeft(state)) await act(() => {}, changes);
    },

    retry: (ids, { specialist, reason } = {}) =>
      act(async (session) => {
        const subTasks = [...new Set(ids.flatMap((id) => findSubTasks(state, id)))];
        if (specialist !== undefined)
          for (const subTask of subTasks) await checkStaffing(session, { ...subTask, specialist });
        retryAfresh(journal, subTasks, { specialist, reason });
      }),
    skip: (id) =>
      steer(() => findSubTasks(state, id).forEach((subTask) => skipSubTask(journal, subTask, 'You skipped it.'))),
    rework: (feedback) =>
      act(() => {
        for (const [id, text] of feedback) {
          const owner = state.subTasks.get(id ?? '');
          // A panel's member has no view of the proposal, so its panel gets the feedback.
          const subTask = owner?.candidate ? state.subTasks.get(owner.parent ?? '') : owner;
          if (subTask) sendTo(journal, subTask, { text }, 'user');
          else queueForLead(journal, { text });
        }
      }),

    approvePlan: (plan) => act((session) => editing.approvePlan(session, plan)),
    rejectPlan: (plan, reason) => act((session) => editing.rejectPlan(session, plan, reason)),
    editSubTask: (id, edit) => amend((session) => editing.editSubTask(session, id, edit)),
    addSubTask: (plan, subTask) => steer((session) => editing.addSubTask(session, plan, subTask)),
    removeSubTask: (id) => amend((session) => editing.removeSubTask(session, id)),
    overlaps: () => editing.overlaps(state),
    exportPlan: async (plan) => (await import('../plan/saved')).savePlan(editing.planInputOf(state, plan)),

    check: (on, how) =>
      errand(async ({ checks, control }) =>
        (how?.fresh ? await currentChecks() : checks).run(on, control.stopped, how?.selection),
      ),
    noticeChanges: (paths) => noticeChanges({ staging: lifecycle.review.staging, home: plant.home }, paths),
    evaluate: (id, evaluator) =>
      errand((session) =>
        Promise.all(findSubTasks(state, id).map((subTask) => evaluateOnRequest(session, subTask, evaluator))),
      ),
  };
}
