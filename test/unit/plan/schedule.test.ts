import assert from 'node:assert/strict';
import fc from 'fast-check';
import picomatch from 'picomatch';
import { overlap } from '../../../src/plan/ownership';
import { outcomeOf } from '../../../src/plan/policy';
import { nextSteps } from '../../../src/plan/schedule';

const seeded = { seed: 20270102, numRuns: 300 };
const subTask = (id: string, more: object = {}): any => ({
  id,
  dependencies: [],
  onFailure: 'required',
  status: 'waiting',
  ...more,
});

/** Acyclic graphs, listed in any order. */
const graphs = fc
  .array(
    fc.record({
      after: fc.array(fc.nat(), { maxLength: 3 }),
      onFailure: fc.constantFrom('optional', 'degradable', 'required'),
      writes: fc.option(fc.constantFrom(['a/**'], ['a/x.ts'], ['b/**'], ['**']), { nil: undefined }),
      ending: fc.constantFrom('complete', 'complete', 'complete', 'partial', 'failed', 'blocked'),
      place: fc.nat(),
    }),
    { minLength: 1, maxLength: 25, size: 'max' },
  )
  .map((nodes) =>
    nodes
      .map((node, n) => subTask(`t${n}`, { ...node, dependencies: n ? node.after.map((k) => `t${k % n}`) : [] }))
      .toSorted((a, b) => a.place - b.place),
  );

/** Plays the engine: takes every step, then ends one running sub-task. */
function play(
  subTasks: any[],
  concurrency: number,
  pick: (count: number) => number,
  onStart = (_started: any, _running: any[]) => {},
) {
  const running = () => subTasks.filter(({ status }) => status === 'running');
  for (;;) {
    const steps = nextSteps({ subTasks, freeSlots: concurrency - running().length, released: () => true });
    for (const step of steps) {
      if (step.kind === 'start') onStart(step.subTask, running());
      const update = {
        start: { status: 'running' },
        skip: { status: 'skipped', skippedBy: 'dependency' },
        queue: { queued: (step as any).cause },
      };
      Object.assign(step.subTask, update[step.kind]);
    }
    if (steps.length) continue;
    const idle = subTasks.filter(
      (one) => one.status === 'waiting' && one.queued && !running().some((other) => overlap(one, other)),
    );
    assert.ok(!idle.length || running().length === concurrency, 'a slot is free while a sub-task could use it');
    const ending = running()[pick(running().length)];
    if (!ending) return;
    ending.status = ending.ending ?? 'complete';
  }
}

describe('scheduling', () => {
  it('ends every sub-task, after its dependencies, within the limit, and never beside an overlapping owner', () => {
    fc.assert(
      fc.property(
        graphs,
        fc.integer({ min: 1, max: 6 }),
        fc.infiniteStream(fc.nat()),
        (graph, concurrency, choices) => {
          const subTasks = structuredClone(graph);
          const byId = new Map<string, any>(subTasks.map((one) => [one.id, one]));
          const barred = (one): boolean =>
            one.dependencies
              .map((id) => byId.get(id))
              .some(
                (before) =>
                  barred(before) || (before.onFailure === 'required' && ['failed', 'blocked'].includes(before.ending)),
              );
          play(
            subTasks,
            concurrency,
            (count) => choices.next().value % count,
            (started, running) => {
              assert.ok(running.length < concurrency);
              assert.ok(!running.some((other) => overlap(started, other)));
              assert.ok(started.dependencies.every((id) => byId.get(id).status === byId.get(id).ending));
            },
          );
          for (const one of subTasks) assert.equal(one.status, barred(one) ? 'skipped' : one.ending);

          const failed = (kind: string) =>
            subTasks.some(
              ({ status, onFailure }) => onFailure === kind && (status === 'failed' || status === 'blocked'),
            );
          const { status, gaps } = outcomeOf(subTasks);
          assert.equal(
            status,
            failed('required')
              ? 'blocked'
              : failed('degradable') || subTasks.some((one) => one.status === 'partial')
                ? 'partial'
                : 'complete',
          );
          assert.equal(gaps.length, subTasks.filter((one) => one.status !== 'complete').length);
        },
      ),
      seeded,
    );
  });

  it('starts the longest chain first when slots are short', () => {
    const order: string[] = [];
    const subTasks = [
      subTask('leaf'),
      subTask('e#1', { group: 'e' }),
      subTask('next', { dependencies: ['e'] }),
      subTask('last', { dependencies: ['next'] }),
    ];
    play(
      subTasks,
      1,
      () => 0,
      ({ id }) => order.push(id),
    );
    assert.deepEqual(order.slice(0, 2), ['e#1', 'next']);
  });

  it('finds an overlap whenever some file fits both globs', () => {
    const folder = fc.constantFrom('a', 'b', '*', '**', '{a,b}');
    const glob = fc
      .tuple(
        fc.array(folder, { maxLength: 2 }),
        fc.constantFrom('x.ts', 'x.test.ts', '*.ts', '*.test.ts', '*.{ts,md}', 'y.md', '*', '**'),
      )
      .map(([folders, file]) => [...folders, file].join('/'));
    const files = ['', 'a/', 'b/', 'a/a/', 'a/b/', 'b/a/', 'b/b/'].flatMap((where) =>
      ['x.ts', 'x.test.ts', 'y.md'].map((name) => where + name),
    );
    fc.assert(
      fc.property(
        glob,
        glob,
        (a, b) =>
          !files.some((file) => picomatch(a)(file) && picomatch(b)(file)) ||
          overlap(subTask('a', { writes: [a] }), subTask('b', { writes: [b] })),
      ),
      { ...seeded, numRuns: 1000 },
    );
  });

  it('lets owners of different files run side by side', () => {
    for (const [a, b] of [
      ['src/a/**', 'src/ab/**'],
      ['src/a.ts', 'src/b.ts'],
      ['**/*.md', 'src/**/*.ts'],
      ['src/*.ts', 'src/deep/a.ts'],
    ])
      assert.ok(!overlap(subTask('a', { writes: [a] }), subTask('b', { writes: [b] })), `${a} ${b}`);
  });
});
