import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  call,
  drop,
  edit,
  outcome,
  until,
  pause,
  plan,
  rawCall,
  report,
  say,
  scenario,
  signal,
  task,
  think,
  useScenarios,
  write,
} from '../../support/scenario';

const opening = (...entries: object[]) =>
  `{"context":"Keep it small.","sub_tasks":[${entries.map((entry) => JSON.stringify(entry)).join()}`;

describe('coordinating a task', () => {
  useScenarios();

  it('answers directly when reading is enough', async () => {
    const s = await scenario({
      files: { 'a.txt': 'alpha\n' },
      script: { lead: [call('Read', { file_path: 'a.txt' }), ({ results }) => say(`It says ${results[0].text}`)] },
    });
    const { status, final_answer, sub_task_count } = await s.finish();
    assert.deepEqual([status, sub_task_count], ['complete', 0]);
    assert.match(final_answer, /alpha/);
    assert.ok(!s.server.requests[0].tools.includes('Edit'));
  });

  it('runs the middle of a diamond at once, hands on reports and edits, and leaves the disk alone', async () => {
    const [left, right] = [signal(), signal()];
    const s = await scenario({
      files: { 'a.txt': 'one\n\n\n\n\ntwo\n' },
      script: {
        lead: [
          [
            say('A secret thought.'),
            plan(
              task('top'),
              task('left', { dependencies: ['top'], files: ['a.txt'] }),
              task('right', { dependencies: ['top'], files: ['a.txt'] }),
              task('end', { dependencies: ['left', 'right'], files: ['a.txt', 'top.txt'] }),
            ),
          ],
        ],
        left: async () => (left.fire(), await right.fired, [edit('a.txt', 'one', 'ONE'), report('left says hi')]),
        right: async () => (right.fire(), await left.fired, [edit('a.txt', 'two', 'TWO'), report('right says hi')]),
      },
    });
    const { run, status, paths } = await s.finish();
    assert.deepEqual([status, paths], ['complete', ['a.txt', 'end.txt', 'top.txt']]);
    const [{ text }] = s.requestsOf('end');
    for (const expected of ['Keep it small.', 'left says hi', 'right says hi', 'ONE', 'TWO'])
      assert.ok(text.includes(expected), expected);
    for (const foreign of ['A secret thought.', 'Do the work.', 'job:left', 'top is done'])
      assert.ok(!text.includes(foreign), foreign);
    assert.equal(s.server.requests.length, 6);
    assert.equal(s.read('a.txt'), 'one\n\n\n\n\ntwo\n');
    await run.review.apply();
    assert.equal(s.read('a.txt'), 'ONE\n\n\n\n\nTWO\n');
  });

  it('gives project instructions to all, and the request word for word only to the reviewer', async () => {
    const s = await scenario({
      files: { 'AGENTS.md': 'Use tabs.' },
      script: { lead: [plan(task('a'), task('r', { specialist: 'reviewer' }))], r: report() },
    });
    await s.finish({}, 'Exactly these words.');
    assert.ok(s.server.requests.every(({ system }) => system.includes('Use tabs.')));
    assert.deepEqual(
      ['a', 'r'].map((who) => s.requestsOf(who)[0].text.includes('Exactly these words.')),
      [false, true],
    );
  });

  it('fills {item}, keeps to the concurrency limit, and lets a dependent wait for every item', async () => {
    let [active, most] = [0, 0];
    const both = signal();
    const items = ['v', 'w', 'x', 'y', '$&'];
    const s = await scenario({
      script: {
        lead: [
          plan(
            task('each', { description: 'job:each on {item}', writes: ['{item}.txt'], for_each: items }),
            task('last', { dependencies: ['each'] }),
          ),
        ],
        async each({ prompt }) {
          most = Math.max(most, ++active);
          if (active === 2) both.fire();
          await both.fired;
          await new Promise((resolve) => setTimeout(resolve, 30));
          active--;
          const item = / on (\S+)/.exec(prompt)![1];
          return [write(`${item}.txt`), report(`made ${item}`)];
        },
      },
    });
    const { status, sub_task_count } = await s.finish({ concurrency: 2 });
    assert.deepEqual([status, sub_task_count], ['complete', 6]);
    assert.equal(most, 2);
    for (const item of items) assert.ok(s.requestsOf('last')[0].text.includes(`made ${item}`));
  });

  it('runs overlapping owners in turn, and refuses a write outside `writes`', async () => {
    const s = await scenario({
      files: { 'src/a.txt': 'one\n' },
      script: {
        lead: [
          plan(
            task('a', { writes: ['src/**'], files: ['src/a.txt'] }),
            task('b', { writes: ['src/a.txt'], files: ['src/a.txt'] }),
          ),
        ],
        a: [[edit('src/a.txt', 'one', 'two'), write('outside.txt'), report()], report()],
        b: [[edit('src/a.txt', 'two', 'three'), report()]],
      },
    });
    const { run, status, paths } = await s.finish();
    assert.deepEqual([status, paths], ['complete', ['src/a.txt']]);
    const [, outside, refused] = s.requestsOf('a')[1].results;
    assert.match(outside.text, /outside the files that you own \(src\/\*\*\)/);
    assert.match(refused.text, /an edit beside it failed/);
    assert.ok(
      run.events().some((event) => event.kind === 'subTaskQueued' && /a, which owns the same files/.test(event.cause)),
    );
  });

  it('sends a conflict back to the later agent with both versions', async () => {
    const [branched, merged] = [signal(), signal()];
    const s = await scenario({
      files: { 'a.txt': 'base\n' },
      script: {
        lead: [
          plan(
            task('a', { files: ['a.txt'] }),
            task('b', { files: ['a.txt'] }),
            task('after', { dependencies: ['a'] }),
          ),
        ],
        a: async () => (await branched.fired, [edit('a.txt', 'base', 'first'), report()]),
        after: () => void merged.fire(),
        b: [
          async () => (branched.fire(), await merged.fired, [edit('a.txt', 'base', 'second'), report()]),
          [write('a.txt', 'first and second\n'), report()],
        ],
      },
    });
    const { run, status } = await s.finish();
    assert.match(s.requestsOf('b')[1].results[1].text, /first[^]*second|second[^]*first/);
    assert.equal(status, 'complete');
    await run.review.apply();
    assert.equal(s.read('a.txt'), 'first and second\n');
  });

  it('neither offers nor runs a tool outside the roster', async () => {
    const s = await scenario({
      script: { lead: [plan(task('e', { specialist: 'explorer' }))], e: [write('x.txt'), report()] },
    });
    const { paths } = await s.finish();
    const [first, second] = s.requestsOf('e');
    assert.ok(!first.tools.includes('Write') && !first.tools.includes('Plan'));
    assert.match(second.results[0].text, /Write is not one of your tools/);
    assert.deepEqual(paths, []);
  });

  it('refuses a Report beside a read, and asks once for a Report that is missing', async () => {
    const s = await scenario({
      script: {
        lead: [plan(task('a'), task('b', { dependencies: ['a'] }))],
        a: [[call('Glob', { pattern: '*' }), report()], [write('a.txt')], say('I am done.'), say('Really.')],
      },
    });
    const { status, statuses, paths } = await s.finish();
    const [, second, , fourth] = s.requestsOf('a');
    assert.match(second.results[1].text, /beside edits only/);
    assert.match(fourth.lastText, /Report/);
    assert.deepEqual([status, statuses, paths], ['partial', { a: 'partial', b: 'complete' }, ['a.txt', 'b.txt']]);
    assert.match(s.requestsOf('b')[0].prompt, /Really\.\nGap: It ended without a Report/);
  });

  it('marks a writer that reports success with no change, for the coordinator and the user', async () => {
    const s = await scenario({ script: { lead: [plan(task('a'))], a: report('Fixed everything.') } });
    const { gaps } = await s.finish();
    assert.match(s.requestsOf('lead')[1].results[0].text, /Unsupported: it reports success, but changed no file/);
    assert.match(gaps.join(), /a: Unsupported/);
  });

  it('bounds long reports, and lets the coordinator read the rest', async () => {
    const long = `${'start '.repeat(2500)}THE MIDDLE${' end'.repeat(3750)}`;
    const s = await scenario({
      script: {
        lead: [
          plan(task('e', { specialist: 'explorer', for_each: [...'abcdefg'] })),
          call('Control', { action: 'read', ids: ['e#3'] }),
        ],
        e: report(long),
      },
    });
    await s.finish();
    const [, bounded, whole] = s.requestsOf('lead').map(({ results }) => results[0]?.text);
    assert.ok(bounded.length < 50_000 && !bounded.includes('THE MIDDLE'));
    assert.ok(whole.includes(long));
  });

  it('gives the coordinator every one of hundreds of long reports', async () => {
    const for_each = Array.from({ length: 400 }, (_, n) => `${n}`);
    const s = await scenario({
      script: { lead: [plan(task('e', { specialist: 'explorer', for_each }))], e: report('word '.repeat(400)) },
    });
    await s.finish({ budget: 50 });
    assert.equal(s.requestsOf('lead')[1].results[0].text.match(/^## e#\d+.*: complete$/gm).length, 400);
  }).timeout(120_000);

  describe('a bad plan', () => {
    const cases: [string, object[], RegExp][] = [
      ['a cycle', [task('a', { dependencies: ['b'] }), task('b', { dependencies: ['a'] })], /cycle: a -> b -> a/],
      ['a duplicate id', [task('a'), task('a')], /"a" is a duplicate id/],
      [
        'an unknown dependency',
        [task('a', { dependencies: ['ghost'] }), task('b')],
        /"a" depends on the unknown id "ghost". The ids are: a, b/,
      ],
      [
        'an unknown specialist',
        [task('a', { specialist: 'wizard' })],
        /Unknown specialist "wizard".*coder, explorer, reviewer/,
      ],
      ['an ambiguous specialist', [task('a', { specialist: 'er' })], /ambiguous/],
      ['an unavailable model', [task('a', { model: 'nonesuch' })], /"a": There is no model "nonesuch"/],
      ['a misspelt key', [task('a', { depends_on: ['b'] })], /depends_on/],
      [
        'too many sub-tasks',
        [task('a', { for_each: Array.from({ length: 501 }, (_, n) => `${n}`), dependencies: ['b'] })],
        /501 sub-tasks.*500/,
      ],
    ];
    for (const [name, entries, culprit] of cases) {
      it(`comes back by name, and leaves nothing behind: ${name}`, async () => {
        const s = await scenario({ script: { lead: [plan(...entries)] } });
        const { run, status, paths, sub_task_count } = await s.finish();
        const [result] = s.requestsOf('lead')[1].results;
        assert.ok(result.isError);
        assert.match(result.text, culprit);
        assert.deepEqual([status, paths, sub_task_count], ['blocked', [], 0]);
        assert.ok([...run.state.attempts.values()].every((attempt) => attempt.status !== 'running'));
      });
    }
  });

  describe('early starts', () => {
    it('start a sub-task while the plan still streams, but run no command before it is valid', async () => {
      const replied = signal();
      let ranEarly;
      const s = await scenario({
        script: {
          lead: [rawCall('Plan', opening(task('a')), pause(replied.fired), `,${JSON.stringify(task('b'))}]}`)],
          a: [call('Bash', { command: 'echo hi' }), report()],
        },
      });
      const run = await s.start({ allow: ['Bash'] });
      run.subscribe((event) => {
        if (event.kind === 'replied' && event.subTask === 'a') setTimeout(replied.fire, 50);
        if (event.kind === 'toolStarted' && event.subTask === 'a')
          ranEarly ??= run.state.plans.get('p1').state !== 'accepted';
      });
      assert.equal((await run.settled()).status, 'complete');
      assert.equal(ranEarly, false);
    });

    it('wait for the context, wherever in the plan it comes', async () => {
      const json = `{"sub_tasks":[${JSON.stringify(task('a'))}]`;
      const s = await scenario({
        script: {
          lead: ({ turn }) =>
            turn
              ? say('Done.')
              : rawCall(
                  'Plan',
                  json,
                  pause(new Promise((resolve) => setTimeout(resolve, 300))),
                  ',"context":"Late but binding."}',
                ),
        },
      });
      await s.finish();
      assert.deepEqual(
        s.requestsOf('a').map(({ text }) => text.includes('Late but binding.')),
        [true],
      );
    });

    it('are reused by a repaired plan that holds the same assignment, and dropped by one that does not', async () => {
      const [a, b] = [signal(), signal()];
      const s = await scenario({
        script: {
          lead: [
            rawCall(
              'Plan',
              opening(task('a'), task('b')),
              pause(Promise.all([a.fired, b.fired])),
              `,${JSON.stringify(task('c', { specialist: 'wizard' }))}]}`,
            ),
            plan(task('a'), task('c')),
          ],
          a: () => void a.fire(),
          b: () => void b.fire(),
        },
      });
      const { status, paths, attempts } = await s.finish();
      assert.deepEqual([status, paths, attempts], ['complete', ['a.txt', 'c.txt'], { a: 1, c: 1 }]);
      assert.equal(s.requestsOf('a').length, 1);
    });

    /** A plan whose stream stays open until `a`, and `b` on top of it, have merged. Then it turns out bad. */
    async function voidedAfterMerging(...repaired: object[]) {
      const merged = signal();
      const first = opening(task('a', { files: ['a.txt'] }), task('b', { dependencies: ['a'], files: ['a.txt'] }));
      const s = await scenario({
        files: { 'a.txt': 'one\n', 'old.txt': 'old\n' },
        script: {
          lead: [
            rawCall('Plan', first, pause(merged.fired), ',{}]}'),
            repaired.length ? plan(...repaired) : say('I give up.'),
          ],
          a: ({ prompt }) => [
            edit('a.txt', 'one', prompt.includes('otherwise') ? 'other' : 'two'),
            call('Move', { from: 'old.txt', to: 'new.txt' }),
            report(),
          ],
          b: ({ prompt }) => [write('a.txt', `${/→(\w+)/.exec(prompt)![1]} and b\n`), report()],
        },
      });
      const run = await s.start();
      void until(run, (state) => state.subTasks.get('b')?.status === 'complete').then(merged.fire);
      const { paths } = await outcome(run);
      await run.review.apply();
      return [paths, s.read('a.txt'), s.requestsOf('a').length, s.requestsOf('b').length];
    }
    const [a, b] = [task('a', { files: ['a.txt'] }), task('b', { dependencies: ['a'], files: ['a.txt'] })];

    it('take their merged work out again if no plan keeps them', async () => {
      assert.deepEqual(await voidedAfterMerging(), [[], 'one\n', 1, 1]);
    });

    it('keep the merged work that a repaired plan holds, and no more', async () => {
      assert.deepEqual(await voidedAfterMerging(a, b), [['a.txt', 'new.txt'], 'two and b\n', 1, 1]);
      assert.deepEqual(await voidedAfterMerging(a), [['a.txt', 'new.txt'], 'two\n', 1, 1]);
    });

    it('are redone, with what was built on them, if their assignment changes', async () => {
      const changed = { ...a, description: 'job:a otherwise' };
      assert.deepEqual(await voidedAfterMerging(b, changed), [['a.txt', 'new.txt'], 'other and b\n', 2, 2]);
    });

    it('survive a connection that drops in the middle of the plan', async () => {
      const a = signal();
      const s = await scenario({
        script: {
          lead: [
            [think('Hm.'), rawCall('Plan', opening(task('a')), pause(a.fired), drop())],
            [think('Again.'), plan(task('a'), task('b'))],
          ],
          a: () => void a.fire(),
        },
      });
      const { status, paths } = await s.finish();
      assert.deepEqual([status, paths, s.requestsOf('a').length], ['complete', ['a.txt', 'b.txt'], 1]);
    });

    it('restart an item whose entry turns out to say more', async () => {
      const started = signal();
      const json =
        '{"context":"","sub_tasks":[{"id":"e","specialist":"coder","description":"job:e {item}","for_each":["x",';
      const s = await scenario({
        script: {
          lead: [rawCall('Plan', json, pause(started.fired), '"y"],"writes":["{item}.txt"]}]}')],
          e: ({ prompt }) => (
            started.fire(),
            prompt.includes('You may change only') ? report() : [write('stray.txt'), report()]
          ),
        },
      });
      const { status, paths } = await s.finish();
      assert.deepEqual([status, paths], ['complete', []]);
    });
  });

  it('plans again on top of earlier work, and continues the conversation on the unapplied proposal', async () => {
    const s = await scenario({
      script: {
        lead: [
          [think('First.'), plan(task('a'))],
          plan(task('b', { dependencies: ['a'], files: ['a.txt'] })),
          say('Both done.'),
          call('Read', { file_path: 'b.txt' }),
          ({ results }) => say(results[0].text),
        ],
      },
    });
    const { run } = await s.finish();
    assert.match(s.requestsOf('b')[0].prompt, /a is done/);
    const reopened = await s.newEngine().open(run.state.id);
    await reopened.send({ text: 'What is in b.txt?' });
    assert.match((await reopened.settled()).endings[1].answer, /b\.txt/);
    assert.ok(!existsSync(join(s.root, 'b.txt')));
  });

  it('refuses bad input before any request, and stores no run', async () => {
    const s = await scenario({});
    await assert.rejects(s.start({}, '  '), /The task is empty/);
    await assert.rejects(s.start({ agent: 'wizard' }), /Unknown specialist "wizard"/);
    await assert.rejects(s.start({ model: 'nonesuch' }), /no model "nonesuch"/);
    await assert.rejects(s.start({ budget: 0 }), /budget must be/);
    s.save('.baton/agents.yaml', 'agents:\n  a:\n    description: x\n    tools: [Grpe]\n');
    await assert.rejects(s.start(), /agents\.yaml:4.*Grpe/);
    assert.deepEqual([s.server.requests, await s.engine.list()], [[], []]);
  });
});
