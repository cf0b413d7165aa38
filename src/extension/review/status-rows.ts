/** The rows around the files: what should be known before reading them, and what became of the rest. */
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { changedWords, staleFiles, type CheckResult } from '../../protocol/checks';
import { headline, plural } from '../../protocol/format';
import { isUnmerged } from '../../protocol/review';
import { isStale, plannedSubTasks } from '../../protocol/select';
import type { Run } from '../../run/api';
import type { OpenConflict } from '../../staging/conflicts';
import { icon } from '../icon';
import { dotted, link, type Row } from './row';

const WARNING = 'list.warningForeground';
const [PASSED, FAILED] = [icon('pass', 'testing.iconPassed'), icon('error', 'testing.iconFailed')];
const CHECKS: Record<CheckResult['status'], [words: string, icon: vscode.ThemeIcon]> = {
  running: ['running', icon('loading~spin')],
  passed: ['passed', PASSED],
  failed: ['failed', FAILED],
  failedBefore: ['fails without these changes too', icon('warning', WARNING)],
  notRun: ['not run', icon('circle-slash')],
};
/** More rows of one kind than this fold into one, to keep the files in sight. */
const MOST_UNFOLDED = 3;

function folded(id: string, label: string, iconPath: vscode.ThemeIcon, rows: Row[], most = MOST_UNFOLDED): Row[] {
  if (rows.length <= most) return rows;
  const item = { id, label, iconPath, collapsibleState: vscode.TreeItemCollapsibleState.Collapsed };
  return [{ item, unfold: () => rows }];
}

function conflictRows(run: Run, conflicts: OpenConflict[]): Row[] {
  return conflicts.map(({ id, path, by }) => {
    const target = { run: run.state.id, conflict: id };
    const cause = by ? `${by.subTask ?? by.agent} and other proposed work` : 'your edits and the proposal';
    const item = {
      label: `Conflict in ${posix.basename(path)}`,
      description: cause,
      tooltip: `${path}: ${cause} change the same place. Open it to see both sides.`,
      iconPath: icon('git-merge', 'list.errorForeground'),
      contextValue: 'conflict',
      command: link('baton.openConflict', target),
    };
    return { item, ...target };
  });
}

function checkRows({ state, review }: Run): Row[] {
  const checks = [...state.checks.values()];
  if (!checks.length && state.status !== 'running') {
    const tooltip = 'No check has run on these changes. Click to run them, or to choose some if none is defined.';
    return [
      {
        item: {
          label: 'Not checked',
          description: 'run checks',
          tooltip,
          iconPath: icon('beaker'),
          command: link('baton.runChecks'),
        },
      },
    ];
  }
  const accepted = checks.some(({ on }) => on === 'accepted') ? review.staging.accepted() : undefined;
  return checks.map((check) => {
    const [words, iconPath] = CHECKS[check.status];
    const stale = staleFiles(state, check, accepted);
    const item = {
      id: `check:${check.name}`,
      label: check.name,
      description: dotted(
        stale ? `stale, ${words} earlier` : words,
        stale && changedWords(stale),
        check.on === 'accepted' && 'on what you accepted',
        check.command,
      ),
      tooltip: stale ? `Stale: ${changedWords(stale, 20)} it ran.\n\n${check.excerpt}` : check.excerpt,
      iconPath: stale ? icon('history') : iconPath,
      contextValue: 'check',
      command: link('baton.showCheckOutput', check.name),
    };
    return { item };
  });
}

function verdictRows({ state }: Run): Row[] {
  const verdicts = plannedSubTasks(state).flatMap(({ id, verdicts: all }) =>
    [...new Map(all.map((verdict) => [verdict.evaluator, verdict])).values()].map((verdict) => ({ id, ...verdict })),
  );
  const rows = (wanted: boolean): Row[] =>
    verdicts
      .filter(({ passed }) => passed === wanted)
      .map(({ id, evaluator, feedback, ...verdict }) => ({
        item: {
          label: `${evaluator} ${wanted ? 'passed' : 'failed'} ${id}`,
          description: dotted(isStale(state, verdict) && 'on an earlier state', headline(feedback)),
          tooltip: feedback,
          iconPath: wanted ? PASSED : FAILED,
          command: link('baton.showRun', { run: state.id, subTask: id }),
        },
      }));
  const [failed, passed] = [rows(false), rows(true)];
  return [
    ...folded('failed', plural(failed.length, 'failed verdict'), FAILED, failed),
    ...folded('passed', plural(passed.length, 'passed verdict'), PASSED, passed, 1),
  ];
}

function gapRows({ state }: Run): Row[] {
  const gap = icon('warning', WARNING);
  const gaps = (state.status === 'running' ? [] : (state.endings.at(-1)?.gaps ?? [])).map((text) => ({
    item: {
      label: headline(text, 200),
      tooltip: text,
      iconPath: gap,
      command: link('baton.showRun', { run: state.id }),
    },
  }));
  const findings = plannedSubTasks(state).flatMap(({ id, report }) =>
    (report?.findings ?? []).map(({ path, line, message }) => ({
      item: {
        label: headline(message, 200),
        description: dotted(`${path}:${line}`, id),
        tooltip: message,
        iconPath: icon('search', WARNING),
        command: link('baton.openChange', { run: state.id, path, line }),
      },
    })),
  );
  return [
    ...folded('gaps', plural(gaps.length, 'gap'), gap, gaps),
    ...folded('findings', plural(findings.length, 'finding'), icon('search', WARNING), findings),
  ];
}

function staleRows(run: Run): Row[] {
  const stale = [...run.review.stale()];
  if (!stale.length) return [];
  const item = {
    label: `Rerun ${plural(stale.length, 'stale sub-task')}`,
    description: stale.map(([id]) => id).join(', '),
    tooltip: stale.map(([id, sources]) => `${id} built on work by ${sources.join(', ')} that you rejected.`).join('\n'),
    iconPath: icon('history', WARNING),
    command: link('baton.rerunStale'),
  };
  return [{ item }];
}

function commentRows({ state }: Run): Row[] {
  const rows = [...state.review.comments.values()].map(({ id, path, line, text, owner }) => ({
    item: {
      label: headline(text),
      description: dotted(`${posix.basename(path)}:${line}`, owner && `for ${owner}`),
      tooltip: text,
      id,
      iconPath: icon('comment'),
      command: link('baton.openChange', { run: state.id, path, line }),
    },
  }));
  const [row] = folded('comments', `${plural(rows.length, 'comment')} to send`, icon('comment-discussion'), rows, 0);
  return row ? [{ ...row, item: { ...row.item, contextValue: 'comments' } }] : [];
}

export function rowsAbove(run: Run, conflicts: OpenConflict[]): Row[] {
  if (!run.state.review.files.size && !conflicts.length) return commentRows(run);
  return [
    conflictRows(run, conflicts),
    checkRows(run),
    verdictRows(run),
    gapRows(run),
    staleRows(run),
    commentRows(run),
  ].flat();
}

export function rowsBelow({ state, review }: Run): Row[] {
  const leftOut = [...state.attempts.values()].flatMap(({ id, subTask, agent, status, cause }) => {
    const files =
      status === 'running' ? [] : [...(state.review.layers.get(id)?.files.values() ?? [])].filter(isUnmerged);
    const item = {
      label: subTask ?? agent,
      description: dotted(plural(files.length, 'file'), status === 'complete' ? 'not chosen' : status),
      tooltip: cause,
      accessibilityInformation: { label: `Left-out changes by ${subTask ?? agent}` },
      iconPath: icon('diff'),
      command: link('baton.showAttemptChanges', { run: state.id, attempt: id }),
    };
    return files.length ? [{ item }] : [];
  });
  const canApply = [...review.files().values()].some(({ decision }) => decision !== 'rejected');
  const apply = {
    label: 'Apply…',
    iconPath: icon('check-all'),
    command: link('baton.apply', { run: state.id, ask: true }),
  };
  const applied = new Set(
    state.review.applications.flatMap(({ files }) => files.map(([path, { from }]) => from ?? path)),
  );
  const item = {
    label: `Applied ${plural(applied.size, 'file')}`,
    iconPath: PASSED,
    contextValue: 'applied',
  };
  return [
    ...folded('leftOut', `Left out: ${plural(leftOut.length, 'attempt')}`, icon('archive'), leftOut, 0),
    ...(canApply ? [{ item: apply }] : []),
    ...(applied.size ? [{ item }] : []),
  ];
}
