/** Progress goes to stderr: a line for each thing that has happened and, on a terminal, a live list of who is at work. */
import type { RunEvent } from '../protocol/events';
import { formatDuration, formatSpend, headline } from '../protocol/format';
import { activityOf, indexById, leadAttempts, plannedSubTasks, teamCounts } from '../protocol/select';
import type { RunState } from '../protocol/state';
import type { Run } from '../run/api';
import { printable } from './printable';

const FRAME_MS = 100;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MARKS = { complete: '✓', partial: '◐', blocked: '!', failed: '✗', stopped: '■', skipped: '–' };

export interface Progress {
  /** Clears the live list while `work` uses the terminal. */
  aside<T>(work: () => Promise<T>): Promise<T>;
  stop(): void;
}

function lineFor(event: RunEvent, live: boolean): string | undefined {
  const who = event.subTask ?? event.agent;
  if (event.kind === 'subTaskEnded')
    return `${MARKS[event.status]} ${who} ${event.status}${event.cause ? `: ${headline(event.cause, 200)}` : ''}`;
  if (event.kind === 'subTaskReopened' && event.by === 'engine' && event.reason)
    return `↻ ${who} is tried again: ${headline(event.reason, 200)}`;
  if (event.kind === 'attemptStarted' && event.role === 'worker' && !live) return `▸ ${who} started (${event.agent})`;
  if (event.kind === 'noticed') return `${event.severity}: ${who ? `${who}: ` : ''}${event.text}`;
  if (event.kind === 'requestLost' && event.retried) return `↻ ${who}: ${event.cause}`;
  if (event.kind === 'planVoided') return `! A plan did not run: ${headline(event.cause, 200)}`;
  if (event.kind === 'checked' && event.check.status !== 'running')
    return `check ${event.check.name}: ${event.check.status}`;
  if (event.kind === 'evaluated')
    return `evaluator ${event.verdict.evaluator} on ${who}: ${event.verdict.passed ? 'passed' : 'failed'}`;
  return undefined;
}

function frameOf(state: RunState): string {
  const spinner = SPINNER[Math.floor(Date.now() / FRAME_MS) % SPINNER.length];
  const subTasks = plannedSubTasks(state);
  const index = indexById(subTasks);
  const lead = leadAttempts(state).at(-1);
  const rows = [
    ...(lead?.status === 'running' ? [`${spinner} ${lead.agent}  ${lead.action}`] : []),
    ...subTasks
      .filter(({ status }) => status === 'running')
      .map((subTask) => `${spinner} ${subTask.id} (${subTask.specialist})  ${activityOf(state, subTask, index)}`),
  ];
  const { active, queued } = teamCounts(state);
  const ended = subTasks.length - active - queued;
  const totals = `${active} running · ${queued} waiting · ${ended} ended · ${formatSpend(state.usage)} · ${formatDuration(Date.now() - state.resumedAt)}`;
  const { columns, rows: height } = process.stderr;
  return [...rows.slice(0, Math.max(3, height - 4)), totals]
    .map((row) => headline(printable(row), Math.max(20, columns - 1)))
    .join('\n');
}

export async function showProgress(run: Run): Promise<Progress> {
  const screen = process.stderr.isTTY ? (await import('log-update')).logUpdateStderr : undefined;
  let held: string[] | undefined;

  function print(line: string): void {
    if (held) return void held.push(line);
    screen?.clear();
    process.stderr.write(`${printable(line)}\n`);
  }

  for (const { severity, text, at } of run.state.notices) if (at >= run.state.resumedAt) print(`${severity}: ${text}`);
  const unsubscribe = run.subscribe((event) => {
    const line = lineFor(event, !!screen);
    if (line) print(line);
  });
  const timer = screen && setInterval(() => held ?? screen(frameOf(run.state)), FRAME_MS);

  return {
    async aside(work) {
      const lines: string[] = (held = []);
      screen?.clear();
      screen?.done();
      try {
        return await work();
      } finally {
        held = undefined;
        lines.forEach(print);
      }
    },
    stop() {
      unsubscribe();
      clearInterval(timer);
      screen?.clear();
      screen?.done();
    },
  };
}
