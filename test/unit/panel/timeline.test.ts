import assert from 'node:assert/strict';
import { timelineOf, workingTime } from '../../../src/protocol/timeline';
import { noUsage } from '../../../src/protocol/usage';
import { recording, spec } from './recording';

type Recording = ReturnType<typeof recording>;

const timeline = (run: Recording, now = 1000) => timelineOf(run.state, run.events, now);
const spansOf = (run: Recording, subTask: string, now?: number) =>
  timeline(run, now)
    .lanes.find((lane) => lane.subTask === subTask)!
    .spans.map((span) => `${span.kind === 'attempt' ? span.status : span.kind} ${span.from}-${span.to}`);

function work(run: Recording, times: Record<string, [number, number]>) {
  const steps = Object.entries(times).flatMap(([id, [from, to]]) => [
    { at: to, order: 0, act: () => run.end(to, id) },
    { at: from, order: 1, act: () => run.start(from, id) },
  ]);
  steps.sort((a, b) => a.at - b.at || a.order - b.order).forEach(({ act }) => act());
}

describe('the timeline', () => {
  it('follows the slower side of a diamond', () => {
    const run = recording();
    const after = (...dependencies: string[]) => ({ dependencies });
    run.plan(
      0,
      'p',
      spec('top'),
      spec('slow', after('top')),
      spec('quick', after('top')),
      spec('end', after('slow', 'quick')),
    );
    work(run, { top: [0, 10], slow: [10, 90], quick: [10, 20], end: [90, 100] });
    assert.deepEqual(timeline(run).criticalPath, ['top', 'slow', 'end']);
  });

  it('blames a wait in the queue on the sub-task that freed the slot', () => {
    const run = recording();
    run.plan(0, 'p', spec('first'), spec('second'));
    run.emit(0, { kind: 'subTaskQueued', subTask: 'second', cause: 'Waits for a free slot' });
    work(run, { first: [0, 40], second: [40, 60] });
    assert.deepEqual(timeline(run).criticalPath, ['first', 'second']);
    assert.deepEqual(spansOf(run, 'second'), ['queued 0-40', 'complete 40-60']);
  });

  it('runs through groups, sub-coordinators and later plans', () => {
    const run = recording();
    run.plan(0, 'p', spec('g#1', { group: 'g' }), spec('g#2', { group: 'g' }), spec('team', { dependencies: ['g'] }));
    run.plan(31, 'q', spec('team/a', { parent: 'team' }), spec('team/b', { parent: 'team' }));
    work(run, { 'g#1': [0, 30], 'g#2': [0, 10], team: [30, 70], 'team/a': [32, 40], 'team/b': [32, 60] });
    run.plan(80, 'r', spec('repair'));
    work(run, { repair: [80, 90] });
    assert.deepEqual(timeline(run).criticalPath, ['g#1', 'team', 'team/b', 'repair']);
  });

  it('shows each attempt, its retried requests and its waits for the user', () => {
    const run = recording();
    run.plan(0, 'p', spec('a'));
    run.start(0, 'a');
    run.emit(5, { kind: 'requestLost', attempt: 'a', cause: 'Overloaded.', usage: noUsage(), retried: true });
    run.end(10, 'a', 'failed');
    run.start(10, 'a', 'again');
    run.emit(20, { kind: 'asked', id: 'q', subTask: 'a', ask: { kind: 'question', question: 'Which?' } });
    run.emit(50, { kind: 'answered', id: 'q' });
    assert.deepEqual(spansOf(run, 'a', 70), ['failed 0-10', 'running 10-70', 'user 20-50']);
    assert.deepEqual((timeline(run).lanes[1]!.spans[0] as any).retries, [5]);
  });

  it('tells an interruption from a failure, and leaves out the time that the run lay still', () => {
    const run = recording();
    run.plan(0, 'p', spec('a'));
    run.start(10, 'a');
    run.emit(30, { kind: 'toolStarted', attempt: 'a', call: 'c', title: 'Read' });
    run.emit(5000, { kind: 'runPaused', reason: 'interrupted', cause: 'The window closed.' });
    assert.deepEqual(spansOf(run, 'a', 9000), ['interrupted 10-30']);

    run.emit(6000, { kind: 'runResumed', settings: run.state.settings });
    run.end(6020, 'a');
    run.emit(6020, { kind: 'runEnded', status: 'complete', answer: '', gaps: [] });
    const ended = timeline(run, 99_000);
    assert.deepEqual(ended.breaks, [{ from: 30, to: 6000, cause: 'The window closed.' }]);
    assert.equal(workingTime(ended, ended.to), 50);
  });
});
