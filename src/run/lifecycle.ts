/** Starts and halts a run's driver, and fits each change by the user in between. */
import type { RunSettings } from '../protocol/events';
import type { RunState } from '../protocol/state';
import { createReview } from '../staging/review';
import type { RunOptions } from './api';
import { drive } from './driver';
import { endingOf } from './ending';
import type { StoredJournal } from './journal';
import { leadAgent, leadModel } from './lead';
import { driverOf } from './lock';
import { settingsFrom } from './options';
import { INTERRUPTED, recordInterruption } from './resuming';
import type { Session } from './session';
import { closeOut } from './steering';
import { withdrawDropped } from './withdrawal';
import { openWorkshop, type Plant } from './workshop';

const STOPPED = 'You stopped the run.';

export type Change = (session: Session) => void | Promise<void>;

export function openLifecycle(plant: Plant, journal: StoredJournal, given: RunOptions) {
  const { state } = journal;
  let options = given;
  const { staging, shell, approvals, openSession, currentChecks } = openWorkshop(plant, journal, () => options);
  const review = createReview(staging);
  let live: { session: Session; closing: boolean; done: Promise<void> } | undefined;
  /** Checks and evaluators that run on request, beside or after the run. */
  const errands = new Set<Session>();
  let queue: Promise<unknown> = Promise.resolve();

  function noteInterruption(): void {
    if (!live && state.status === 'running') recordInterruption(journal);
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
  const amend = (change: Change) =>
    inTurn(async () => {
      noteInterruption();
      await change(live?.session ?? (await openSession()).session);
    });

  /** Makes a change, and sees that a driver is at work on it. */
  const act = (change: Change, changes?: RunOptions) =>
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
    review,
    approvals,
    currentChecks,
    amend,
    act,
    steer,
    errand,
    settled,
    stop: stopRun,
    isLive: () => live !== undefined,
    refresh: async () => {
      if (live) return;
      journal.catchUp();
      if (state.status === 'running' && !driverOf(journal.folder)) await inTurn(async () => noteInterruption());
    },
    begin: (change: Change) =>
      inTurn(async () => {
        const opened = await openSession();
        await change(opened.session);
        launch(opened);
      }),
    abandon: () => halt(({ control }) => control.abandon(INTERRUPTED)),
    configure: (changes: RunOptions) =>
      amend(async (session) =>
        journal.emit({ kind: 'settingsChanged', settings: await settingsWith(session, changes) }),
      ),
    pause: async () => {
      // A start or a resume may be under way, with no driver to halt yet.
      await queue;
      await halt(({ control }) => control.pause('user', 'You paused it.'));
    },
  };
}
