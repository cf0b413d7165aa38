/** A run as its host holds it. Every action goes through the journal, and starts the driver if there is work. */
import { randomUUID } from 'node:crypto';
import type { RunSettings } from '../protocol/events';
import type { UserInput } from '../protocol/input';
import { hasEnded, leadAttempts, plannedSubTasks } from '../protocol/select';
import type { RunState } from '../protocol/state';
import { createReview } from '../staging/review';
import type { Run, RunOptions } from './api';
import { originOf } from './attempt';
import { finishChores } from './chores';
import { drive } from './driver';
import { endingOf } from './ending';
import { evaluateOnRequest } from './evaluators';
import { messagesFor } from './family';
import type { StoredJournal } from './journal';
import { leadAgent, leadModel } from './lead';
import { driverOf } from './lock';
import { remember } from './memory';
import { checkInput, settingsFrom } from './options';
import * as editing from './plan-editing';
import type { Session } from './session';
import { closeOut, findSubTasks, reopen, reviveSkipped, sendTo, skipSubTask, stopSubTask } from './steering';
import { withdrawDropped } from './withdrawal';
import { openWorkshop, type Plant } from './workshop';

const STOPPED = 'You stopped the run.';
const LOST_IN_FLIGHT = 'A request was in flight when the run was interrupted. Its cost is estimated on the high side.';
const INTERRUPTED = 'Its window or terminal closed while it ran. Resume to go on from where it was.';

export interface OpenRun extends Run {
  readonly isLive: boolean;
  /** Makes the first change to a new run, and starts it. */
  begin(change: (session: Session) => void | Promise<void>): Promise<void>;
  /** Gives the run up as it stands, for a host that is closing. */
  abandon(): Promise<void>;
}

function queueForLead({ journal }: Session, input: UserInput, from: 'user' | 'engine' = 'user'): void {
  journal.emit({ kind: 'messageQueued', id: randomUUID(), input, from });
}

/** Takes up what a stop or a fault cut short, each agent with its history. */
function takeUp(session: Session): void {
  const { journal, state } = session;
  const since = state.endings.at(-2)?.at ?? 0;
  const stopped = plannedSubTasks(state).filter(
    ({ status, endedAt = 0, cause }) =>
      status === 'stopped' && endedAt > since && cause === state.endings.at(-1)?.cause,
  );
  reopen(journal, stopped, { reason: '', by: 'user', keepHistory: true });
  const lead = leadAttempts(state).at(-1);
  if (lead && !lead.report && !stopped.length && !messagesFor(state, undefined).length)
    queueForLead(session, { text: 'You were interrupted. Carry on.' }, 'engine');
}

export function openRun(plant: Plant, journal: StoredJournal, given: RunOptions = {}): OpenRun {
  const { state } = journal;
  let options = given;
  const { staging, shell, approvals, openSession, currentChecks } = openWorkshop(plant, journal, () => options);
  const review = createReview(staging);
  let live: { session: Session; closing: boolean; done: Promise<void> } | undefined;
  /** Checks and evaluators that run on request, beside or after the run. */
  const errands = new Set<Session>();
  let queue: Promise<unknown> = Promise.resolve();

  /** A run that says it is running, while nobody drives it, was cut off. */
  function noteInterruption(): void {
    if (live || state.status !== 'running') return;
    for (const attempt of state.attempts.values()) {
      if (attempt.inFlight)
        journal.emit({
          kind: 'requestLost',
          cause: LOST_IN_FLIGHT,
          usage: attempt.inFlight,
          retried: false,
          ...originOf(attempt),
        });
    }
    journal.emit({ kind: 'runPaused', reason: 'interrupted', cause: INTERRUPTED });
  }

  /** Actions take turns, and wait for a run that is closing, so none is lost between an end and a new start. */
  function inTurn<T>(action: () => Promise<T>): Promise<T> {
    const result = queue.then(async () => {
      if (live && (live.closing || live.session.control.halt)) await live.done;
      return journal.hold(action);
    });
    queue = result.catch(() => {});
    return result;
  }

  function launch({ session, dispatcher }: Awaited<ReturnType<typeof openSession>>): void {
    const done = journal
      .hold(() => drive(session, dispatcher, () => Object.assign(live ?? {}, { closing: true })))
      .finally(() => (live = undefined));
    live = { session, closing: false, done };
    // `settled` gives the error to whoever waits for the run.
    done.catch(() => {});
  }

  async function settingsWith(session: Session, changes: RunOptions = {}): Promise<RunSettings> {
    const settings = settingsFrom(changes, state.settings);
    const agent = leadAgent(session, settings.agent);
    await session.models.resolve(leadModel(session, agent, settings.model), settings.effort ?? agent.effort);
    return settings;
  }

  /** Makes a change that needs no driver. */
  const amend = (change: (session: Session) => void | Promise<void>) =>
    inTurn(async () => {
      noteInterruption();
      await change(live?.session ?? (await openSession()).session);
    });

  /** Makes a change, and sees that a driver is at work on it. */
  const act = (change: (session: Session) => void | Promise<void>, changes?: RunOptions) =>
    inTurn(async () => {
      noteInterruption();
      // A demo's script is served only until the run settles.
      options = { ...options, ...(state.settings.demo && !live && { models: undefined }), ...changes };
      if (!live) await review.refresh();
      const opened = await openSession();
      const settings = await settingsWith(opened.session, changes);
      if (live?.closing) await live.done;
      await change(live?.session ?? opened.session);
      if (live?.closing) await live.done;
      if (live && JSON.stringify(settings) !== JSON.stringify(state.settings))
        journal.emit({ kind: 'settingsChanged', settings });
      if (live) return;
      journal.emit({ kind: 'runResumed', settings });
      launch(opened);
    });

  /** A paused run stays paused while the user rearranges it. */
  const steer: typeof amend = (change) => (state.status === 'paused' ? amend(change) : act(change));

  const errand = (work: (session: Session) => Promise<unknown>) =>
    journal.hold(async () => {
      const session = live?.session ?? (await openSession()).session;
      errands.add(session);
      try {
        await work(session);
      } finally {
        errands.delete(session);
        if (!live) await shell.dispose();
      }
    });

  async function settled(): Promise<RunState> {
    await queue;
    while (live) await live.done.then(() => queue);
    return state;
  }

  async function halt(how: (session: Session) => void): Promise<void> {
    if (!live) return;
    how(live.session);
    await live.done;
  }

  async function stopRun(): Promise<void> {
    for (const session of errands) session.control.stop('stopped', STOPPED);
    await halt(({ control }) => control.stop('stopped', STOPPED));
    await inTurn(async () => {
      await halt(({ control }) => control.stop('stopped', STOPPED));
      if (state.status !== 'paused' && state.status !== 'running') return;
      closeOut(journal, STOPPED);
      await withdrawDropped(staging);
      journal.emit({ kind: 'runEnded', ...endingOf(state), status: 'stopped', cause: STOPPED });
    });
  }

  return {
    state,
    folder: journal.folder,
    review,
    get isLive() {
      return live !== undefined;
    },
    subscribe: (listener) => journal.subscribe(listener),
    events: () => journal.events(),
    settled,
    async refresh() {
      if (live) return;
      journal.catchUp();
      if (state.status === 'running' && !driverOf(journal.folder)) await inTurn(async () => noteInterruption());
    },
    begin: (change) =>
      inTurn(async () => {
        const opened = await openSession();
        await change(opened.session);
        launch(opened);
      }),
    abandon: () => halt(({ control }) => control.abandon(INTERRUPTED)),

    async send(input, to, changes) {
      checkInput(input);
      await act((session) => {
        if (to?.subTask === undefined) {
          queueForLead(session, input);
          editing.sendBackHeldPlans(session);
        } else for (const subTask of findSubTasks(state, to.subTask)) sendTo(journal, subTask, input, 'user');
      }, changes);
    },
    async endConversation() {
      const last = leadAttempts(state).at(-1);
      if (live || !last?.report || state.settings.agent === undefined) return;
      await errand(async (session) => {
        remember(session, last, 'end');
        await finishChores(session);
      });
    },
    configure: (changes) =>
      amend(async (session) =>
        journal.emit({ kind: 'settingsChanged', settings: await settingsWith(session, changes) }),
      ),
    answer: approvals.answer,
    stop: (id) =>
      id === undefined
        ? stopRun()
        : amend(({ crew }) =>
            findSubTasks(state, id).forEach((subTask) => stopSubTask(journal, crew, subTask, 'You stopped it.')),
          ),
    pause: () => halt(({ control }) => control.pause('user', 'You paused it.')),
    async resume(changes) {
      journal.catchUp();
      const cutShort = state.status === 'stopped' || (state.status === 'failed' && !leadAttempts(state).at(-1)?.report);
      const hasWork =
        state.status === 'paused' ||
        state.status === 'running' ||
        !plannedSubTasks(state).every(hasEnded) ||
        messagesFor(state, undefined).length > 0;
      if (cutShort || hasWork) await act((session) => (cutShort ? takeUp(session) : undefined), changes);
    },

    retry: (ids, { specialist, reason } = {}) =>
      act(async (session) => {
        const subTasks = [...new Set(ids.flatMap((id) => findSubTasks(state, id)))];
        for (const subTask of specialist === undefined ? [] : subTasks)
          await editing.checkStaffing(session, { ...subTask, specialist: specialist ?? '' });
        const busy = subTasks.find((subTask) => !hasEnded(subTask));
        if (busy) throw new Error(`${busy.id} has not ended. Stop it first, or send it a message.`);
        for (const subTask of subTasks) {
          if (specialist !== undefined)
            journal.emit({ kind: 'subTaskEdited', subTask: subTask.id, edit: { specialist } });
          journal.emit({
            kind: 'subTaskReopened',
            subTask: subTask.id,
            reason: reason ?? subTask.cause ?? 'The user asked for another attempt.',
            by: 'user',
            keepHistory: false,
          });
        }
        for (const parent of new Set(subTasks.map((subTask) => subTask.parent))) reviveSkipped(journal, parent);
      }),
    skip: (id) =>
      steer(() => findSubTasks(state, id).forEach((subTask) => skipSubTask(journal, subTask, 'You skipped it.'))),
    rework: (feedback) =>
      act((session) => {
        for (const [id, text] of feedback) {
          const owner = state.subTasks.get(id ?? '');
          // A panel's member has no view of the proposal, so its panel gets the feedback.
          const subTask = owner?.candidate ? state.subTasks.get(owner.parent ?? '') : owner;
          if (subTask) sendTo(journal, subTask, { text }, 'user');
          else queueForLead(session, { text });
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
      errand(async ({ checks, control }) => (how?.fresh ? await currentChecks() : checks).run(on, control.stopped)),
    evaluate: (id, evaluator) =>
      errand((session) =>
        Promise.all(findSubTasks(state, id).map((subTask) => evaluateOnRequest(session, subTask, evaluator))),
      ),
  };
}
