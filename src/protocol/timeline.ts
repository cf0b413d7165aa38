/** Where a run's time went: who worked when, what waited, and which chain of sub-tasks set the pace. */
import type { RunEvent } from './events';
import { indexById, plannedSubTasks } from './select';
import type { Attempt, RunState, SubTask } from './state';

/** Times are milliseconds since the epoch. */
export type Span = { from: number; to: number } & (
  | {
      kind: 'attempt';
      attempt: string;
      role: Attempt['role'];
      /** `paused` and `interrupted` attempts have not ended, and go on when the run is resumed. */
      status: Attempt['status'] | 'paused' | 'interrupted';
      /** When requests were retried. */
      retries: number[];
    }
  /** `queued` was ready and held back by the engine. `user` waited for an approval or an answer. */
  | { kind: 'queued' | 'user'; cause: string }
);

export interface Lane {
  /** Absent for the lead. */
  subTask?: string;
  agent: string;
  spans: Span[];
}

/** A time in which nothing ran: a pause, or the wait for the user's next message. */
interface Break {
  from: number;
  to: number;
  cause: string;
}

export interface Timeline {
  from: number;
  to: number;
  lanes: Lane[];
  breaks: Break[];
  /** The sub-tasks, in order, of which each held up the next, and the last held up the run. */
  criticalPath: string[];
}

/** The time from the run's start to `at`, without its breaks. */
export const workingTime = ({ from, breaks }: Timeline, at: number): number =>
  breaks.reduce((time, gap) => time - Math.max(0, Math.min(at, gap.to) - gap.from), at - from);

export function timelineOf(state: RunState, events: readonly RunEvent[], now: number): Timeline {
  const { breaks, stoppedAt } = breaksOf(events);
  const to = stoppedAt ?? now;
  const subTasks = plannedSubTasks(state);
  const lead: Lane = { agent: state.settings.agent ?? 'coordinator', spans: [] };
  const lanes = new Map<string | undefined, Lane>([[undefined, lead]]);
  for (const { id, specialist } of subTasks) lanes.set(id, { subTask: id, agent: specialist, spans: [] });

  const unfinished = state.pause?.reason === 'interrupted' ? 'interrupted' : 'paused';
  for (const { id, subTask, role, status, startedAt, endedAt, retries } of state.attempts.values()) {
    const shown = status === 'running' && state.status === 'paused' ? unfinished : status;
    const times = { from: startedAt, to: endedAt ?? Math.max(to, startedAt) };
    lanes.get(subTask)?.spans.push({ kind: 'attempt', attempt: id, role, status: shown, retries, ...times });
  }
  for (const { subTask, span } of waitsOf(events, to)) if (span.to > span.from) lanes.get(subTask)?.spans.push(span);

  const all = [...lanes.values()];
  for (const { spans } of all) spans.sort((a, b) => a.from - b.from);
  const end = all.reduce((last, { spans }) => spans.reduce((time, span) => Math.max(time, span.to), last), to);
  return { from: state.startedAt, to: end, lanes: all, breaks, criticalPath: criticalPath(subTasks, lanes) };
}

function breaksOf(events: readonly RunEvent[]): { breaks: Break[]; stoppedAt?: number } {
  const breaks: Break[] = [];
  let open: Omit<Break, 'to'> | undefined;
  let ended = false;
  events.forEach((event, index) => {
    if (event.kind === 'runEnded' || event.kind === 'runResumed') ended = event.kind === 'runEnded';
    // An evaluation that the user asks for runs while the run itself stays ended.
    if (event.kind === 'runEnded' || (ended && event.kind === 'attemptEnded'))
      open ??= { from: event.at, cause: 'Between messages' };
    if (event.kind === 'runPaused') {
      // A crash is recorded when the run is next opened. The work stopped at the event before.
      const last = event.reason === 'interrupted' ? events[index - 1] : undefined;
      open ??= { from: (last ?? event).at, cause: event.cause };
    }
    if (open && (event.kind === 'runResumed' || event.kind === 'attemptStarted')) {
      breaks.push({ ...open, to: event.at });
      open = undefined;
    }
  });
  return { breaks, stoppedAt: open?.from };
}

function waitsOf(events: readonly RunEvent[], end: number): { subTask?: string; span: Span }[] {
  const waits: { subTask?: string; span: Span }[] = [];
  const open = new Map<string, Span[]>();
  function begin(key: string, { subTask, at }: RunEvent, kind: 'queued' | 'user', cause: string): void {
    const span = { kind, cause, from: at, to: end };
    waits.push({ subTask, span });
    open.set(key, [...(open.get(key) ?? []), span]);
  }
  function finish(key: string, at: number): void {
    for (const span of open.get(key) ?? []) span.to = at;
    open.delete(key);
  }
  for (const event of events) {
    switch (event.kind) {
      case 'subTaskQueued':
        finish(`queue ${event.subTask}`, event.at);
        begin(`queue ${event.subTask}`, event, 'queued', event.cause);
        break;
      case 'attemptStarted':
      case 'subTaskEnded':
        finish(`queue ${event.subTask}`, event.at);
        break;
      case 'asked':
        begin(`ask ${event.id}`, event, 'user', event.ask.kind === 'question' ? 'Your answer' : 'Your approval');
        break;
      case 'answered':
        finish(`ask ${event.id}`, event.at);
        break;
      case 'planHeld':
        begin(`plan ${event.plan}`, event, 'user', 'Your approval of the plan');
        break;
      case 'planAccepted':
      case 'planVoided':
        finish(`plan ${event.plan}`, event.at);
        break;
      case 'runPaused':
        for (const key of open.keys()) if (key.startsWith('ask ')) finish(key, event.at);
        break;
      default:
    }
  }
  return waits;
}

interface Work {
  subTask: SubTask;
  from: number;
  to: number;
  queued: boolean;
}

const lastToEnd = (works: Work[]): Work | undefined =>
  works.reduce<Work | undefined>((last, work) => (last && last.to > work.to ? last : work), undefined);

/** Walks back from the last sub-task to end, each time to whatever it could not start without. */
function criticalPath(subTasks: SubTask[], lanes: Map<string | undefined, Lane>): string[] {
  const index = indexById(subTasks);
  const works = subTasks.flatMap((subTask): Work[] => {
    const spans = lanes.get(subTask.id)?.spans ?? [];
    const attempts = spans.filter((span) => span.kind === 'attempt' && span.role === 'worker');
    const [first] = attempts;
    if (!first) return [];
    const queued = spans.some((span) => span.kind === 'queued' && span.from < first.from);
    return [{ subTask, from: first.from, to: Math.max(...attempts.map((span) => span.to)), queued }];
  });

  function chainWithin(parent: string | undefined): string[] {
    let left = works.filter((work) => work.subTask.parent === parent);
    const chain: string[] = [];
    for (let work = lastToEnd(left); work;) {
      const current: Work = work;
      const { subTask, from, queued } = current;
      chain.unshift(subTask.id, ...chainWithin(subTask.id));
      left = left.filter((other) => other !== current);
      const needed = new Set(subTask.dependencies.flatMap((id) => index.get(id) ?? []));
      const heldItUp = (other: Work) =>
        needed.has(other.subTask) ||
        (queued && other.to <= from) ||
        (other.subTask.plan !== subTask.plan && other.to <= subTask.addedAt);
      work = lastToEnd(left.filter(heldItUp));
    }
    return chain;
  }
  return chainWithin(undefined);
}
