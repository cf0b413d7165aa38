/** Carries out what the scheduler decides, whenever the graph changes. All that it holds is who is at work now. */
import { Paused, Stopped } from '../agent/interruption';
import { nextSteps, type Step } from '../plan/schedule';
import { messageOf } from '../protocol/format';
import { hasEnded, latestAttempt, plannedSubTasks } from '../protocol/select';
import type { Attempt, Plan, SubTask } from '../protocol/state';
import { changesGraph, sharedController } from './control';
import { evaluatorsOf } from './evaluators';
import { isThisTurn } from './family';
import { criticalFailure } from './planning';
import { resolveSubTask } from './resolving';
import type { Crew, Session } from './session';
import { closeOut } from './steering';
import { holdsDoubtfulWork } from './withdrawal';
import { beginWork, followUp, work } from './work';

interface Worker {
  subTask: string;
  controller: AbortController;
  done: Promise<void>;
  /** It waits for its own sub-tasks, and holds no slot. */
  standing: boolean;
}

export interface Dispatcher extends Crew {
  start(): void;
  /** Starts nothing more, and resolves once every worker has ended or paused. */
  drain(): Promise<void>;
}

/** Edits can be taken out again. A command that ran or a fact that was remembered cannot. */
const leavesOnlyEdits = (session: Session, agent: string): boolean =>
  !session.definitions.hooks.length &&
  evaluatorsOf(session, agent).every(({ when }) => when === 'manual') &&
  !session.definitions.agents.find(({ name }) => name === agent)?.memory;

export function createDispatcher(getSession: () => Session): Dispatcher {
  const workers = new Map<string, Worker>();
  /** Sub-coordinators that want their slot back. They go before anything new. */
  const returning = new Set<() => void>();
  let unsubscribe: (() => void) | undefined;
  let scheduled = false;

  function schedule(): void {
    if (scheduled) return;
    scheduled = true;
    queueMicrotask(() => {
      scheduled = false;
      try {
        if (unsubscribe && !getSession().control.halt) tick(getSession());
      } catch (error) {
        getSession().control.stop('failed', messageOf(error));
      }
    });
  }

  function launch(session: Session, attempt: Attempt): void {
    const { state, control } = session;
    const controller = sharedController();
    const { signal } = controller;
    function current(): SubTask | undefined {
      const subTask = state.subTasks.get(attempt.subTask ?? '');
      return subTask?.attempts.at(-1) === attempt.id ? subTask : undefined;
    }
    const planIs = (...states: (Plan['state'] | undefined)[]) =>
      control.until(() => states.includes(state.plans.get(current()?.plan ?? '')?.state), signal);
    const planValid = () => planIs('accepted');
    const mayFinish = () => (leavesOnlyEdits(session, attempt.agent) ? planIs('accepted', 'streaming') : planValid());
    const done = work(session, attempt, { signal, planValid, mayFinish, current })
      .catch((error: unknown) => void (error instanceof Paused || control.stop('failed', messageOf(error))))
      .finally(() => {
        workers.delete(attempt.id);
        schedule();
      });
    workers.set(attempt.id, { subTask: attempt.subTask ?? '', controller, done, standing: false });
  }

  /** While its plan streams in, only a sub-task that can do nothing but stage edits may start. */
  function isReleased({ state, fleet, definitions }: Session, subTask: SubTask, mayStartEarly: () => boolean): boolean {
    const plan = state.plans.get(subTask.plan);
    if (plan?.state !== 'streaming') return plan?.state === 'accepted';
    if (
      plan.context === undefined ||
      (state.settings.planFirst && !subTask.parent) ||
      subTask.route ||
      subTask.forEachIn ||
      subTask.candidate
    )
      return false;
    const found = fleet.find(subTask.specialist);
    if (!('agent' in found) || definitions.hooks.some(({ on }) => on !== 'subagentEnd')) return false;
    const { fleet: leads, panel, remote, tools } = found.agent;
    return !leads && !panel && !remote && !tools.some((tool) => tool.startsWith('mcp__')) && mayStartEarly();
  }

  function take(session: Session, step: Step): void {
    const { journal } = session;
    const { id: subTask } = step.subTask;
    if (step.kind === 'start') launch(session, beginWork(session, step.subTask));
    if (step.kind === 'resolve') resolveSubTask(session, step.subTask);
    if (step.kind === 'queue') journal.emit({ kind: 'subTaskQueued', subTask, cause: step.cause });
    if (step.kind === 'skip')
      journal.emit({
        kind: 'subTaskEnded',
        subTask,
        status: 'skipped',
        skippedBy: 'dependency',
        cause: `It needs ${step.culprit.id}, which did not finish.`,
      });
  }

  function tick(session: Session): void {
    const { state, journal } = session;
    const subTasks = plannedSubTasks(state);
    let freeSlots = state.settings.concurrency - [...workers.values()].filter(({ standing }) => !standing).length;
    for (const admit of [...returning].slice(0, Math.max(0, freeSlots))) {
      admit();
      freeSlots--;
    }

    for (const subTask of subTasks) {
      const attempt = subTask.status === 'running' ? latestAttempt(state, subTask) : undefined;
      if (!attempt || workers.has(attempt.id) || freeSlots <= 0) continue;
      launch(session, attempt);
      freeSlots--;
    }

    let doubtful: boolean | undefined;
    const mayStartEarly = () => !(doubtful ??= holdsDoubtfulWork(state));
    const critical = criticalFailure(state);
    if (!critical)
      return nextSteps({
        subTasks,
        freeSlots,
        released: (subTask) => isReleased(session, subTask, mayStartEarly),
      }).forEach((step) => take(session, step));
    const cause = `The critical sub-task ${critical.id} failed.`;
    for (const { id, status } of subTasks.filter((subTask) => !hasEnded(subTask))) {
      if (status === 'running') interrupt(id, cause);
      else journal.emit({ kind: 'subTaskEnded', subTask: id, status: 'skipped', skippedBy: 'dependency', cause });
    }
  }

  function interrupt(subTask: string, cause: string): void {
    const own = [...workers.values()].filter((worker) => worker.subTask === subTask);
    for (const { controller } of own) controller.abort(new Stopped(cause));
    if (!own.length) closeOut(getSession().journal, cause, subTask);
  }

  async function regainSlot(worker: Worker): Promise<void> {
    let admit = () => {};
    const slot = new Promise<void>((resolve) => {
      admit = () => {
        returning.delete(admit);
        worker.standing = false;
        resolve();
      };
    });
    returning.add(admit);
    schedule();
    // One that is stopped meanwhile must leave the line, or the slot would go to nobody.
    await getSession()
      .control.wait(slot, worker.controller.signal)
      .finally(() => returning.delete(admit));
  }

  return {
    interrupt,
    async standBy(attempt, waiting) {
      const worker = workers.get(attempt);
      if (!worker) return waiting;
      worker.standing = true;
      schedule();
      const result = await waiting;
      await regainSlot(worker);
      return result;
    },
    start() {
      const session = getSession();
      const { journal, state, control } = session;
      unsubscribe = journal.subscribe((event) => changesGraph(event) && schedule());
      control.stopped.addEventListener('abort', () =>
        workers.forEach(({ controller }) => controller.abort(control.stopped.reason)),
      );
      for (const subTask of plannedSubTasks(state))
        if (hasEnded(subTask) && isThisTurn(state, subTask.endedAt)) followUp(session, subTask);
      schedule();
    },
    async drain() {
      unsubscribe?.();
      unsubscribe = undefined;
      await Promise.all([...workers.values()].map(({ done }) => done));
    },
  };
}
