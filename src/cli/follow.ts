/** Stays with a run until it ends or pauses, then prints how it went. */
import { formatDuration, formatSpend, plural } from '../protocol/format';
import type { Run } from '../run/api';
import type { Engine } from '../run/engine';
import { resultOf, type RunResult } from '../run/result';
import { isInteractive } from './host';
import { printable } from './printable';
import { showProgress } from './progress';

export interface FollowOptions {
  apply?: boolean;
  json?: boolean;
}

/** Ctrl+C stops the run. Any other signal leaves it to be resumed. */
export async function follow(engine: Engine, run: Run): Promise<void> {
  const progress = await showProgress(run);
  const stopAsking = isInteractive() ? (await import('./dialogue')).askUser(run, progress) : undefined;
  const stop = () => void run.stop();
  const leave = () => void engine.dispose();
  process.once('SIGINT', stop).once('SIGTERM', leave).once('SIGHUP', leave);
  try {
    await run.settled();
  } finally {
    process.off('SIGINT', stop).off('SIGTERM', leave).off('SIGHUP', leave);
    stopAsking?.();
    progress.stop();
  }
}

function nextStep({ status, changes }: RunResult, applied: boolean): string | undefined {
  if (applied) return `Applied ${plural(changes.length, 'file')}. "baton undo" takes that back.`;
  const review = changes.length ? 'Nothing is applied yet: see "baton diff", then "baton apply".' : '';
  return (
    `${status === 'paused' || status === 'stopped' ? '"baton resume" goes on from here. ' : ''}${review}` || undefined
  );
}

export async function conclude(run: Run, { apply, json }: FollowOptions): Promise<void> {
  const { state } = run;
  const result = resultOf(state);
  const { status, final_answer, gaps, cause, changes } = result;
  process.exitCode = status === 'complete' ? 0 : 1;
  let applied = false;
  try {
    if (apply && status === 'complete' && changes.length) applied = !!(await run.review.apply());
  } finally {
    if (json) process.stdout.write(`${JSON.stringify(result)}\n`);
    else if (final_answer) process.stdout.write(`${printable(final_answer)}\n`);
    const lines = [
      ...gaps.map((gap) => `Gap: ${gap}`),
      ...(json ? [] : changes.map(({ kind, path }) => `${kind.padEnd(8)} ${path}`)),
      `Run ${state.id} is ${status} · ${formatSpend(state.usage)} · ${formatDuration(state.updatedAt - state.resumedAt)}`,
      cause,
      nextStep(result, applied),
    ];
    process.stderr.write(`\n${printable(lines.filter(Boolean).join('\n'))}\n`);
  }
}
