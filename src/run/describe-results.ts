/** A sub-task's end as another agent reads it: its claim, then the engine's evidence. */
import type { ChangeSummary } from '../protocol/evidence';
import { clip, headline, someOf } from '../protocol/format';
import { hasSucceeded, isStale, latestAttempt } from '../protocol/select';
import type { RunState, SubTask } from '../protocol/state';

/** Characters of reports in one message, and in one report. Whoever planned them can read the rest. */
const REPORT_CHARS = { together: 48_000, most: 6000, least: 500 };
/** With hundreds of results, each is cut to its share of this, evidence included, so that none is left out. */
const MESSAGE_CHARS = 180_000;
const COMMAND_CHARS = 120;
const LISTED = { files: 20, commands: 6 };

function describeFiles(files: ChangeSummary[], limit: number): string {
  const named = files.map(({ path, kind, from }) =>
    kind === 'modified' ? path : `${path} (${from ? `was ${from}` : kind})`,
  );
  return someOf(named, limit);
}

/** A long command often ends with the check that matters. */
function bothEnds(command: string): string {
  const line = command.trim().replace(/\s+/g, ' ');
  const half = COMMAND_CHARS / 2;
  return line.length > COMMAND_CHARS ? `${line.slice(0, half)}…${line.slice(-half)}`.toWellFormed() : line;
}

/** What its attempts before the latest put in the proposal, as when it was sent back to do more. */
function mergedEarlier(state: RunState, { attempts }: SubTask): ChangeSummary[] {
  const merged = attempts.slice(0, -1).flatMap((id) => {
    const { status, evidence } = state.attempts.get(id) ?? {};
    return status === 'complete' || status === 'partial' ? (evidence?.files ?? []) : [];
  });
  return [...new Map(merged.map((file) => [file.path, file])).values()];
}

export function describeResult(state: RunState, subTask: SubTask, length = Infinity): string {
  const { id, item, status, cause, report, verdicts, candidate } = subTask;
  const {
    files = [],
    commands = [],
    doubts = [],
  } = (status !== 'skipped' && latestAttempt(state, subTask)?.evidence) || {};
  const whole = length === Infinity;
  const merged = candidate || hasSucceeded(subTask);
  const earlier = mergedEarlier(state, subTask).filter(({ path }) => !files.some((file) => file.path === path));
  const claim = [
    report?.summary,
    report?.result !== undefined && `Result: ${JSON.stringify(report.result)}`,
    ...(report?.findings ?? []).map(({ path, line, message }) => `Finding: ${path}:${line} ${message}`),
    ...(report?.gaps ?? []).map((gap) => `Gap: ${gap}`),
    ...(report?.dissent ?? []).map((point) => `Dissent: ${point}`),
  ];
  const lines = [
    `## ${id}${item === undefined || files.some(({ path }) => path === item) ? '' : ` (${headline(item)})`}: ${status}`,
    // A blocked report's cause only repeats the report.
    cause && !(status === 'blocked' && report) && clip(cause, length),
    clip(claim.filter(Boolean).join('\n'), length),
    report?.needs && `Needs: ${clip(report.needs, length)}`,
    files.length > 0 && `${merged ? 'Changed' : 'Left out'}: ${describeFiles(files, whole ? Infinity : LISTED.files)}`,
    earlier.length > 0 && `Changed earlier: ${describeFiles(earlier, whole ? Infinity : LISTED.files)}`,
    ...commands.slice(whole ? 0 : -LISTED.commands).map((run) => {
      const ending = run.exitCode === null ? 'did not finish' : `exit ${run.exitCode}`;
      const output = run.lastWords ? `, ending ${JSON.stringify(run.lastWords)}` : '';
      return `Ran: ${bothEnds(run.command)} -> ${ending}${isStale(state, run) ? ' (stale: files changed since)' : ''}${output}`;
    }),
    ...doubts,
    ...verdicts.map(
      ({ evaluator, passed, feedback }) =>
        `Evaluator ${evaluator}: ${passed ? 'passed' : `failed. ${clip(feedback, length / 4)}`}`,
    ),
  ];
  return lines.filter(Boolean).join('\n');
}

export function describeResults(state: RunState, subTasks: SubTask[]): string {
  const length = Math.max(REPORT_CHARS.least, Math.min(REPORT_CHARS.most, REPORT_CHARS.together / subTasks.length));
  return subTasks
    .map((subTask) => clip(describeResult(state, subTask, length), MESSAGE_CHARS / subTasks.length))
    .join('\n');
}
