/** A run as one Markdown document: the outcome first, then its evidence, the diff and every transcript. */
import type { BlockContent } from 'mdast';
import { changedWords, staleFiles } from '../protocol/checks';
import { textOf, type ReplyBlock } from '../protocol/conversation';
import { clip, formatDuration, formatSpend, formatTokens, headline } from '../protocol/format';
import { attemptsOf, latestAttempt, plannedSubTasks } from '../protocol/select';
import type { Attempt, Entry, RunState, SubTask, Transcript } from '../protocol/state';
import { tokensOf, totalUsage } from '../protocol/usage';
import type { Run } from '../run/api';
import { patchesOf } from './changes';
import { code, heading, label, list, paragraph, quote, render, table } from './markdown-nodes';

/** Inputs and tool results can hold whole files, which would bury the conversation. */
const EXCERPT_CHARS = 2000;

const CHECK_STATUS = {
  running: 'running',
  passed: 'passed',
  failed: 'failed',
  failedBefore: 'fails without the changes too',
  notRun: 'not run',
};

const section = (title: string, body: BlockContent[]): BlockContent[] =>
  body.length ? [heading(2, title), ...body] : [];

const timeOf = (state: RunState, { startedAt, endedAt }: Attempt): number => (endedAt ?? state.updatedAt) - startedAt;

function overview(state: RunState): BlockContent[] {
  const { id, task, status, pause, startedAt, usage, settings } = state;
  const tokens = `${formatTokens(tokensOf(usage))} (${formatTokens(usage.cacheRead)} from the cache)`;
  return [
    heading(1, headline(task)),
    ...(settings.demo ? [paragraph('This run is a scripted demo. No model wrote its replies.')] : []),
    table(
      ['Run', 'Status', 'Started', 'Tokens', 'Spend'],
      [id, status, new Date(startedAt).toISOString(), tokens, formatSpend(usage)],
    ),
    ...list([...(pause ? [`Paused: ${pause.cause}`] : []), ...state.notices.map(({ text }) => text)]),
    ...section('Task', [quote(task)]),
    ...state.endings.flatMap(({ status, answer, gaps, cause }, index) =>
      section(`Answer${state.endings.length > 1 ? ` ${index + 1}` : ''}: ${status}`, [
        ...(answer ? [quote(answer)] : []),
        ...(cause ? [paragraph(cause)] : []),
        ...list(gaps.map((gap) => `Gap: ${gap}`)),
      ]),
    ),
  ];
}

function checks(state: RunState): BlockContent[] {
  return [...state.checks.values()].flatMap((check) => {
    const stale = staleFiles(state, check);
    return [
      heading(3, `${check.name}: ${CHECK_STATUS[check.status]}${stale ? `, but ${changedWords(stale)}` : ''}`),
      code(`$ ${check.command}\n${check.excerpt}`, 'console'),
    ];
  });
}

function subTaskRow(state: RunState, subTask: SubTask): string[] {
  const { id, specialist, dependencies, status } = subTask;
  const own = attemptsOf(state, subTask);
  const time = own.reduce((sum, attempt) => sum + timeOf(state, attempt), 0);
  const usage = totalUsage(own);
  return [
    id,
    specialist,
    dependencies.join(', '),
    status,
    String(own.length),
    formatDuration(time),
    formatSpend(usage),
  ];
}

function subTaskDetail(state: RunState, subTask: SubTask): BlockContent[] {
  const { id, status, description, cause, report, verdicts } = subTask;
  const { files = [], commands = [], doubts = [] } = latestAttempt(state, subTask)?.evidence ?? {};
  return [
    heading(3, `${id}: ${status}`),
    quote(description),
    ...(cause ? [paragraph(cause)] : []),
    ...(report ? [label('Its report'), quote(report.summary)] : []),
    ...(report?.result === undefined ? [] : [code(JSON.stringify(report.result, null, 2), 'json')]),
    ...list([
      ...(report?.gaps ?? []).map((gap) => `Gap: ${gap}`),
      ...(report?.findings ?? []).map(({ path, line, message }) => `Finding at ${path}:${line}: ${message}`),
      ...files.map(({ kind, path, from }) => `File ${kind}: ${from ? `${from} to ` : ''}${path}`),
      ...commands.map(
        ({ command, exitCode }) =>
          `Command (${exitCode === null ? 'no exit code' : `exit code ${exitCode}`}): ${command}`,
      ),
      ...doubts.map((doubt) => `Doubt: ${doubt}`),
      ...verdicts.map(
        ({ evaluator, passed, feedback }) => `Verdict of ${evaluator}: ${passed ? 'passed' : 'failed'}. ${feedback}`,
      ),
    ]),
  ];
}

function subTasks(state: RunState): BlockContent[] {
  const planned = plannedSubTasks(state);
  if (!planned.length) return [];
  const columns = ['Sub-task', 'Specialist', 'After', 'Status', 'Attempts', 'Time', 'Spend'];
  return [
    table(columns, ...planned.map((subTask) => subTaskRow(state, subTask))),
    ...planned.flatMap((subTask) => subTaskDetail(state, subTask)),
  ];
}

function replyBlock(block: ReplyBlock, { calls }: Transcript): BlockContent[] {
  if (block.type === 'text') return [quote(block.text)];
  if (block.type !== 'tool_use') return [];
  const { title = block.name, result } = calls.get(block.id) ?? {};
  const name = title.startsWith(block.name) ? title : `${block.name}: ${title}`;
  return [
    label(`${name}${result ? (result.isError ? ' (failed)' : '') : ' (no result)'}`),
    ...(result ? [code(clip(textOf(result.content), EXCERPT_CHARS))] : []),
  ];
}

function entryOf(entry: Entry, transcript: Transcript): BlockContent[] {
  if (entry.kind === 'reply') return entry.blocks.flatMap((block) => replyBlock(block, transcript));
  if (entry.kind === 'notice') return [paragraph(`Notice: ${entry.text}`)];
  if (entry.kind === 'input' && entry.user) return [label('The user'), quote(entry.user.text)];
  const title = entry.kind === 'summary' ? 'Summary of the history so far' : (entry.label ?? 'Input');
  return [label(title), code(clip(entry.blocks.map((block) => textOf([block])).join('\n\n'), EXCERPT_CHARS))];
}

function transcripts(state: RunState): BlockContent[] {
  return [...state.attempts.values()].flatMap((attempt) => {
    const { id, agent, subTask, model, status, usage, cause } = attempt;
    const transcript = state.transcripts.get(id);
    return [
      heading(3, subTask ? `${subTask} (${agent})` : agent),
      paragraph(
        [`Attempt ${id}`, model.resolved, status, formatDuration(timeOf(state, attempt)), formatSpend(usage)].join(
          ' · ',
        ),
      ),
      ...(transcript?.entries.flatMap((entry) => entryOf(entry, transcript)) ?? []),
      ...(cause ? [paragraph(cause)] : []),
    ];
  });
}

export async function runAsMarkdown({ state, folder }: Pick<Run, 'state' | 'folder'>): Promise<string> {
  const { applied, proposed } = await patchesOf(folder, state, 'readable');
  return render([
    ...overview(state),
    ...section('Checks', checks(state)),
    ...section('Sub-tasks', subTasks(state)),
    ...section(
      'Applied changes',
      applied.map((patch) => code(patch, 'diff')),
    ),
    ...section('Proposed changes', proposed ? [code(proposed, 'diff')] : []),
    ...section('Conflicts', list(state.review.conflicts.map(({ path }) => path))),
    ...section('Transcripts', transcripts(state)),
  ]);
}
