import assert from 'node:assert/strict';
import { statusOf } from '../../../src/extension/status';
import { reconcile } from '../../../src/extension/reconcile';
import { ROW_SHAPE, rowsOfRun, runRow, type Row } from '../../../src/extension/subagents/rows';
import { queueOf } from '../../../src/extension/task/queue';
import type { EventBody, Origin } from '../../../src/protocol/events';
import type { SubTaskSpec } from '../../../src/protocol/plan';
import { groupProgress } from '../../../src/protocol/progress';
import { applyEvent } from '../../../src/protocol/reducer';
import { emptyRun } from '../../../src/protocol/state';
import { noUsage } from '../../../src/protocol/usage';

function runWith(id: string, ...specs: (Partial<SubTaskSpec> & { id: string })[]) {
  const state = emptyRun(id);
  const emit = (event: EventBody & Origin, at = 0) => applyEvent(state, { ...event, run: id, at });
  emit({ kind: 'runStarted', format: 1, task: 'Task', roots: [], settings: { budget: 5, concurrency: 2 } });
  emit({ kind: 'planOpened', plan: 'p' });
  for (const own of specs) {
    const spec = { specialist: 'coder', description: '', dependencies: [], files: [], onFailure: 'required', ...own };
    emit({ kind: 'subTaskAdded', plan: 'p', subTask: own.id, spec: spec as SubTaskSpec });
  }
  emit({ kind: 'planAccepted', plan: 'p' });
  function start(subTask: string, attempt = subTask, cost = 0) {
    const origin = { subTask, attempt, agent: 'coder' };
    emit({ kind: 'attemptStarted', role: 'worker', model: { resolved: 'm' }, ...origin });
    emit({ kind: 'replied', blocks: [], stop: 'tool_use', usage: { ...noUsage(), output: 1, cost }, ...origin });
    emit({ kind: 'toolStarted', call: 'c', title: 'Read a.ts', ...origin });
  }
  const ask = (subTask: string, at = 0) =>
    emit({ kind: 'asked', id: subTask, ask: { kind: 'question', question: '?' }, subTask }, at);
  return { state, emit, start, ask, overlaps: () => [] };
}

const outline = (rows: Row[]): unknown[] =>
  rows.map(({ label, children }) => (children.length ? [label, outline(children)] : label));

describe('the Subagents tree', () => {
  it('shows what each sub-task does or waits for, with its time and cost', () => {
    const run = runWith('r', { id: 'api' }, { id: 'docs', dependencies: ['api'] });
    run.start('api', 'a1', 0.25);
    assert.deepEqual(
      rowsOfRun(run.state, 12_000).map(({ description }) => description),
      ['12s · $0.25 · Read a.ts · coder', 'Waits for api · coder'],
    );
    assert.match(runRow(run.state).description, /1 active · 1 queued · 0 completed/);
  });

  it('counts as completed only what is complete, and names each other ending', () => {
    const endings = ['complete', 'partial', 'blocked', 'failed', 'failed', 'stopped', 'skipped'] as const;
    const run = runWith('r', ...endings.map((_, n) => ({ id: `t${n}` })), { id: 'busy' }, { id: 'next' });
    endings.forEach((status, n) => run.emit({ kind: 'subTaskEnded', subTask: `t${n}`, status }));
    run.start('busy');
    assert.equal(
      runRow(run.state).description,
      '1 active · 1 queued · 1 completed · 2 failed · 1 blocked · 1 stopped · 1 partial · 1 skipped',
    );
    assert.equal(
      groupProgress([...run.state.subTasks.values()]),
      '2 failed, 1 blocked, 1 stopped, 1 partial, 1 skipped, 1 of 9 completed, 1 running',
    );
  });

  it('folds for_each, nests children and lists attempts once there are several', () => {
    const items = ['x', 'y'].map((item, n) => ({ id: `fix#${n}`, group: 'fix', item }));
    const run = runWith('r', ...items, { id: 'team' }, { id: 'team/one', parent: 'team' });
    run.start('team/one', 'a1');
    run.start('team/one', 'a2');
    assert.deepEqual(outline(rowsOfRun(run.state, 0)), [
      ['fix ×2', ['x', 'y']],
      ['team', [['one', ['Attempt 1', 'Attempt 2']]]],
    ]);
  });

  it('does not let a folded row hide an item that failed or needs the user', () => {
    const run = runWith('r', { id: 'fix#0', group: 'fix' }, { id: 'fix#1', group: 'fix' });
    run.emit({ kind: 'subTaskEnded', subTask: 'fix#0', status: 'failed' });
    run.start('fix#1');
    run.ask('fix#1');
    const [row] = rowsOfRun(run.state, 0);
    assert.equal(row?.status, 'needsYou');
    assert.match(row.description, /1 failed, 0 of 2 completed/);
  });

  it('redraws only the rows that changed', () => {
    const run = runWith('r', { id: 'api' }, { id: 'docs' });
    const rows = (now: number) => [{ ...runRow(run.state), children: rowsOfRun(run.state, now) }];
    run.start('api');
    const shown = rows(1000);
    assert.deepEqual(reconcile(shown, rows(1000), ROW_SHAPE), []);
    assert.deepEqual(outline(reconcile(shown, rows(2000), ROW_SHAPE) ?? []), ['api']);
    assert.match(shown[0]?.children[0]?.description ?? '', /^2/);
    assert.equal(reconcile(shown, [], ROW_SHAPE), undefined);
  });

  it('stops the clock while the run is paused', () => {
    const run = runWith('r', { id: 'api' });
    run.start('api');
    run.emit({ kind: 'runPaused', reason: 'interrupted', cause: '' }, 3000);
    assert.match(rowsOfRun(run.state, 900_000)[0]?.description ?? '', /^3\.0s · .*Paused/);
  });
});

describe('redrawing a tree', () => {
  const shape = { idOf: ({ id }) => id, lookOf: ({ label }) => label };
  const tree = (label: string, hunks: string[]) => [
    { id: 'group', label: 'api', hunks, children: [{ id: 'file', label, hunks }] },
  ];

  it('keeps the rows that the editor holds, and gives them what their commands act on now', () => {
    const shown = tree('a.ts', ['old']);
    const [file] = shown[0].children;
    assert.deepEqual(reconcile(shown, tree('a.ts', ['new']), shape), []);
    assert.deepEqual([shown[0].hunks, file.hunks], [['new'], ['new']]);
    assert.equal(reconcile(shown, tree('a.ts, accepted', ['new']), shape)[0], file);
    assert.equal(file.label, 'a.ts, accepted');
  });

  it('makes costly rows only beneath those that were unfolded, and never shows old ones', () => {
    const lazy = (label: string, unfold: () => any[]): any[] => [{ id: 'file', label, unfold }];
    const hunk = (label: string) => () => [{ id: 'hunk', label }];
    const shown = lazy('a.ts', hunk('open'));
    assert.deepEqual(reconcile(shown, lazy('a.ts', assert.fail), shape), []);
    const [drawn] = (shown[0].children = hunk('open')());
    assert.equal(reconcile(shown, lazy('a.ts', hunk('accepted')), shape)[0], drawn);
    assert.deepEqual(reconcile(shown, lazy('a.ts, rejected', hunk('rejected')), shape), shown);
    assert.deepEqual([shown[0].children, shown[0].unfold()[0].label], [undefined, 'rejected']);
  });
});

describe('several live runs', () => {
  it('include one that has ended, while a check or evaluator of it asks', () => {
    const run = runWith('r', { id: 'a' });
    run.emit({ kind: 'runEnded', status: 'complete', answer: '', gaps: [] });
    run.ask('a');
    assert.equal(queueOf([run]).length, 1);
    assert.equal(statusOf([run.state], undefined)?.text, '1 needs you · $0.00');
  });

  it('add up in the status bar, and share one queue in the order of asking', () => {
    const first = runWith('r1', { id: 'a' }, { id: 'b' });
    const second = runWith('r2', { id: 'c' });
    first.start('a', 'a', 0.5);
    first.start('b');
    second.start('c', 'c', 0.34);
    first.ask('a', 20);
    assert.equal(statusOf([first.state, second.state], undefined)?.text, '3 running · 1 needs you · $0.84');
    second.ask('c', 10);
    assert.deepEqual(
      queueOf([first, second]).map(({ run }) => run),
      ['r2', 'r1'],
    );
  });
});
