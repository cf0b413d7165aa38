import assert from 'node:assert/strict';
import {
  call,
  edit,
  outcome,
  plan,
  report,
  say,
  scenario,
  signal,
  stall,
  task,
  think,
  until,
  useScenarios,
  write,
} from '../../support/scenario';

const held = (run, id = 'p1') => until(run, (state) => state.plans.get(id)?.state === 'held');
const team = (count: number, asked = count) =>
  call('Plan', {
    context: '',
    team: asked,
    sub_tasks: Array.from({ length: count }, (_, n) => task(`w${n}`, { writes: [`w${n}.txt`] })),
  });

describe('steering', () => {
  useScenarios();

  it('holds a plan, takes the edits of the user, and tells the coordinator of them', async () => {
    const s = await scenario({
      script: {
        lead: [
          plan(
            task('a', { writes: ['**'], model: 'haiku' }),
            task('b', { dependencies: ['a'] }),
            task('c', { dependencies: ['b'] }),
          ),
        ],
      },
    });
    const run = await s.start({ planFirst: true });
    await held(run);
    await assert.rejects(run.editSubTask('a', { dependencies: ['c'] }), /cycle/);
    await assert.rejects(run.editSubTask('a', { specialist: 'wizard' }), /Unknown specialist/);
    await run.editSubTask('a', { description: 'job:edited', model: undefined });
    await run.editSubTask('c', { model: 'opus', onFailure: 'optional' });
    await run.removeSubTask('b');
    await run.addSubTask('p1', { id: 'd', specialist: 'coder', description: 'job:d', writes: ['d.txt'] });
    assert.deepEqual(
      [run.overlaps(), run.state.subTasks.get('c').dependencies, s.server.requests.length],
      [[['a', 'd']], ['a'], 1],
    );
    await run.approvePlan('p1');
    assert.deepEqual((await outcome(run)).paths, ['c.txt', 'd.txt', 'edited.txt']);
    assert.deepEqual(
      ['edited', 'c'].map((who) => s.requestsOf(who)[0].model.split('-')[1]),
      ['sonnet', 'opus'],
    );
    assert.match(s.requestsOf('lead')[1].results[0].text, /Removed b\n- Changed a: .*job:edited/);
    assert.equal((await s.newEngine().open()).state.subTasks.get('a').model, undefined);
  });

  it('gives the coordinator the reason for a rejection, also after a restart', async () => {
    const s = await scenario({ script: { lead: [plan(task('a')), plan(task('b'))] } });
    await held(await s.start({ planFirst: true }));
    await s.engine.dispose();
    const run = await s.newEngine().open();
    await run.rejectPlan('p1', 'Do b instead.');
    await held(run, 'p2');
    await run.approvePlan('p2');
    assert.deepEqual((await outcome(run)).statuses, { b: 'complete' });
    assert.match(s.requestsOf('lead')[1].results[0].text, /rejected it\. Do b instead\./);
  });

  const waysBack = {
    'a rejection': (run) => run.rejectPlan('p1', 'Think again.'),
    'a message': (run) => run.send({ text: 'Think again.' }),
    'a stop': (run) => run.stop().then(() => run.send({ text: 'Think again.' })),
  };
  for (const [way, sendBack] of Object.entries(waysBack)) {
    it(`tells the coordinator once of every edit to a plan that ${way} sent back`, async () => {
      const first = plan(
        task('a', { model: 'haiku' }),
        task('b', { dependencies: ['a'] }),
        task('c', { dependencies: ['b'] }),
        task('each', { for_each: ['x', 'y', 'z'] }),
      );
      const s = await scenario({ script: { lead: [first, plan(task('a'))] } });
      const before = await s.start({ planFirst: true });
      await held(before);
      await before.editSubTask('a', { description: 'Mine.', model: undefined });
      await before.editSubTask('a', { onFailure: 'optional', writes: [] });
      await before.removeSubTask('b');
      await before.removeSubTask('each#1');
      await before.skip('each#2');
      await before.send({ text: 'Mind the tabs.' }, { subTask: 'each#3' });
      for (const id of ['d', 'e']) await before.addSubTask('p1', { id, specialist: 'coder', description: 'New.' });
      await before.editSubTask('d', { dependencies: ['c'] });
      await before.removeSubTask('e');
      await s.engine.dispose();

      const run = await s.newEngine().open();
      await sendBack(run);
      await held(run, 'p2');
      assert.deepEqual(s.requestsOf('lead')[1].text.match(/^- (Removed|Changed|Added|Skipped|Wrote).*/gm), [
        '- Removed b',
        '- Removed each#1 (x)',
        '- Changed a: {"description":"Mine.","model":null,"on_failure":"optional","writes":[]}',
        '- Changed c: {"dependencies":["a"]}',
        '- Skipped each#2 (y)',
        '- Wrote to each#3 (z): "Mind the tabs."',
        '- Added {"id":"d","specialist":"coder","description":"New.","dependencies":["c"]}',
      ]);
    });
  }

  it("queues an agent's question while others work", async () => {
    const s = await scenario({
      definitions: { agents: { coder: { tools: ['Write', 'Ask'] } } },
      script: {
        lead: [plan(task('a'), task('b'))],
        a: [
          call('Ask', { question: 'Which?', options: ['x', 'y'] }),
          ({ results }) => [write(`${results[0].text}.txt`), report()],
        ],
      },
    });
    const run = await s.start();
    await until(run, (state) => state.requests.size && state.subTasks.get('b')?.status === 'complete');
    run.answer([...run.state.requests.keys()][0], { kind: 'reply', text: 'y' });
    assert.deepEqual((await outcome(run)).paths, ['b.txt', 'y.txt']);
  });

  it('wakes a waiting coordinator with a message, which it can pass on', async () => {
    const passed = signal();
    const s = await scenario({
      script: {
        lead: [
          plan(task('a')),
          call('Control', { action: 'message', ids: ['a'], message: 'Use tabs.' }),
          () => (passed.fire(), call('Control', { action: 'wait' })),
        ],
        a: [async () => (await passed.fired, write('a.txt')), report()],
      },
    });
    const run = await s.start();
    await until(run, (state) => state.subTasks.get('a')?.status === 'running');
    await run.send({ text: 'Tabs, please.' });
    assert.equal((await outcome(run)).status, 'complete');
    assert.match(s.requestsOf('lead')[1].text, /Still at work: a[^]*Tabs, please\./);
    assert.match(s.requestsOf('a').at(-1).text, /from the coordinator: Use tabs\./);
  });

  it('has the owner continue with its history, knowing what was rejected', async () => {
    const s = await scenario({
      files: { 'a.txt': 'one\n', 'b.txt': 'two\n' },
      script: {
        lead: [plan(task('a', { files: ['a.txt', 'b.txt'] }))],
        a: [
          [think('Both.'), edit('a.txt', 'one', 'ONE'), edit('b.txt', 'two', 'TWO'), report()],
          [edit('a.txt', 'ONE', 'Uno'), report()],
        ],
      },
    });
    const { run } = await s.finish();
    await run.review.decide(
      new Map([
        [
          'b.txt',
          run.review
            .files()
            .get('b.txt')
            .hunks.map(({ key }) => key),
        ],
      ]),
      'rejected',
    );
    await run.rework(new Map([['a', 'In Spanish.']]));
    assert.equal((await outcome(run)).status, 'complete');
    assert.match(s.requestsOf('a')[1].lastText, /rejected[^]*TWO[^]*In Spanish\./);
    assert.match(s.requestsOf('lead')[2].lastText, /Changed: a\.txt\nChanged earlier: b\.txt/);
    await run.review.apply();
    assert.deepEqual([s.read('a.txt'), s.read('b.txt')], ['Uno\n', 'two\n']);
  });

  it('saves a plan, and reruns it with inputs and no planning call', async () => {
    const s = await scenario({
      script: {
        lead: [
          plan(
            task('e', { description: 'job:e {item} in NAME', for_each: ['x', 'y'] }),
            task('z', { dependencies: ['e'] }),
          ),
        ],
        e: report(),
      },
    });
    const saved = await (await s.finish()).run.exportPlan('p1');
    const source = saved.replace('NAME', '{{name}}').replace('inputs: {}', 'inputs: { name: }');
    await assert.rejects(s.start({ plan: { source, inputs: {} } }), /needs a value for: name/);
    await assert.rejects(
      s.start({ plan: { source: source.replace('coder', 'wizard'), inputs: { name: 'n' } } }),
      /Unknown specialist/,
    );
    const { status, final_answer } = await s.finish({ plan: { source, inputs: { name: '": [oops' } } });
    assert.deepEqual([status, s.requestsOf('lead').length, (await s.engine.list()).length], ['complete', 2, 2]);
    assert.deepEqual(
      s
        .requestsOf('e')
        .slice(2)
        .map(({ prompt }) => prompt)
        .toSorted(),
      ['job:e x in ": [oops', 'job:e y in ": [oops'],
    );
    assert.match(final_answer, /z is done/);
  });

  it('carries files, a selection, problems, images and data with a task', async () => {
    const s = await scenario({
      files: { 'a.txt': 'one\ntwo\nthree\n', '.env': 'KEY=hush\n' },
      host: { interactive: false },
    });
    const source = { type: 'base64', media_type: 'image/png', data: 'AAAA' };
    const attachments = [
      { kind: 'file', path: 'a.txt:2-2' },
      { kind: 'file', path: '.env' },
      { kind: 'selection', path: '.env', from: 1, to: 1, text: 'KEY=hush' },
      { kind: 'selection', path: 'a.txt', from: 3, to: 3, text: 'chosen words' },
      { kind: 'problems', problems: [{ path: 'a.txt', line: 1, severity: 'error', message: 'Bad one' }] },
      { kind: 'image', name: 'shot.png', source },
      { kind: 'data', name: 'ticket', value: { id: 7 } },
    ];
    await (await s.engine.start({ text: 'Look.', attachments })).settled();
    const [{ text, body }] = s.server.requests;
    for (const expected of ['two', 'chosen words', 'a.txt:1 error: Bad one', '{"id":7}'])
      assert.ok(text.includes(expected), expected);
    assert.ok(!text.includes('hush') && !text.includes('three'));
    assert.ok(JSON.stringify(body.messages).includes(JSON.stringify(source)));
  });

  describe('direct chat', () => {
    const definitions = {
      agents: {
        writer: {
          description: 'Writes docs.',
          prompt: 'You are the writer.',
          tools: ['Write'],
          initialPrompt: 'Be brief.',
        },
      },
    };

    it('makes a small fix in one request, and lasts across a restart', async () => {
      const s = await scenario({
        script: { lead: [[think('Easy.'), write('a.txt'), report('Added it.')], say('I added a.txt.')] },
      });
      const { status, final_answer, paths } = await s.finish({ agent: 'coder' });
      assert.deepEqual(
        [status, final_answer, paths, s.server.requests.length],
        ['complete', 'Added it.', ['a.txt'], 1],
      );
      const run = await s.newEngine().open();
      await run.send({ text: 'What did you do?' });
      await run.settled();
      assert.deepEqual([s.server.requests[1].turn, s.server.requests[1].tools.includes('Plan')], [1, false]);
    });

    it("hands over with the history and the new agent's own roster, and refuses a loop", async () => {
      const handoff = (agent: string) => call('Handoff', { agent, reason: 'Better suited.' });
      const s = await scenario({
        definitions,
        script: {
          lead: [
            [think('Not mine.'), handoff('writer')],
            [think('Nor mine.'), handoff('explorer')],
            [write('doc.md'), report('Written.')],
          ],
        },
      });
      const { run, status, paths, final_answer } = await s.finish({ agent: 'explorer' }, 'Write the guide.');
      const [, second, third] = s.server.requests;
      assert.deepEqual(
        [status, paths, final_answer, run.state.settings.agent],
        ['complete', ['doc.md'], 'Written.', 'writer'],
      );
      assert.deepEqual(second.tools, ['Write', 'Report', 'Handoff']);
      assert.match(
        second.text,
        /You are the writer[^]*Write the guide\.[^]*Be brief\.[^]*explorer has handed this chat/,
      );
      assert.match(third.results[0].text, /would be a loop/);
    });
  });

  describe('teams', () => {
    it('gives six workers when six are asked for, and queues those beyond the concurrency', async () => {
      const go = signal();
      const workers = Object.fromEntries(Array.from({ length: 6 }, (_, n) => [`w${n}`, () => go.fired]));
      const s = await scenario({ script: { lead: [team(5, 6), team(6)], ...workers } });
      const run = await s.start({ concurrency: 2 });
      await until(run, (state) => state.plans.get('p2')?.state === 'accepted');
      const { teamCounts } = await import('../../../src/protocol/select');
      assert.deepEqual(teamCounts(run.state), { requested: 6, active: 2, queued: 4, completed: 0 });
      go.fire();
      assert.equal((await outcome(run)).paths.length, 6);
      assert.match(s.requestsOf('lead')[1].results[0].text, /asked for 6 agents, but this plan has 5/);
    });

    it('reports a team above the ceiling, and does not trim it', async () => {
      const s = await scenario({ script: { lead: [team(13)] } });
      const { run, status, sub_task_count } = await s.finish();
      assert.deepEqual([status, sub_task_count], ['blocked', 0]);
      assert.match(run.state.notices[0].text, /13 agents, and the ceiling is 12/);
    });

    it('shows the requested and the resolved model and effort of each worker', async () => {
      const s = await scenario({ script: { lead: [plan(task('a', { model: 'haiku', effort: 'low' }))] } });
      const { run } = await s.finish();
      assert.deepEqual(run.state.attempts.get(run.state.subTasks.get('a').attempts[0]).model, {
        requested: 'haiku',
        resolved: 'anthropic/claude-haiku-5-5',
        effort: 'low',
      });
      assert.equal(s.requestsOf('a')[0].body.output_config.effort, 'low');
    });

    it('gives a role to its heaviest available agent, and journals why', async () => {
      const agent = (weight: number, more = {}) => ({
        description: 'x',
        role: 'tester',
        tools: ['Write'],
        weight,
        ...more,
      });
      const s = await scenario({
        definitions: { agents: { light: agent(1), heavy: agent(2), absent: agent(3, { model: 'nowhere/model' }) } },
        script: { lead: [plan(task('a', { specialist: 'tester' }))] },
      });
      const { run, sub_tasks } = await s.finish();
      assert.equal(sub_tasks[0].assigned_to, 'heavy');
      assert.ok(
        run.events().some((event) => event.subTask === 'a' && /heavy is the heaviest available/.test(event.text)),
      );
      assert.match(run.state.notices[0].text, /"absent" is left out/);
    });
  });

  describe('background work', () => {
    it('goes on while the user talks, and the coordinator learns of its end', async () => {
      const go = signal();
      const s = await scenario({
        script: {
          lead: [
            plan(task('slow', { background: true }), task('quick')),
            say('It runs on.'),
            say('Four.'),
            say('Now it has ended.'),
          ],
          slow: () => go.fired,
        },
      });
      const run = await s.start();
      const answered = (words: string) =>
        until(run, (state) => [...state.attempts.values()].some(({ report }) => report?.summary === words));
      await answered('It runs on.');
      await run.send({ text: 'Two and two?' });
      await answered('Four.');
      assert.equal(run.state.status, 'running');
      go.fire();
      const { status, final_answer } = await outcome(run);
      assert.deepEqual([status, final_answer], ['complete', 'Now it has ended.']);
      assert.match(s.requestsOf('lead')[3].lastText, /slow: complete\nslow is done/);
    });

    it('can be checked and stopped by the coordinator', async () => {
      const s = await scenario({
        script: {
          lead: [
            plan(task('slow', { background: true })),
            call('Control', { action: 'status' }),
            call('Control', { action: 'stop', ids: ['slow'] }),
          ],
          slow: stall(),
        },
      });
      const { statuses } = await s.finish();
      const [, , status, stop] = s.requestsOf('lead').map(({ results }) => results[0]?.text);
      assert.deepEqual([statuses, s.requestsOf('lead').length], [{ slow: 'stopped' }, 4]);
      assert.match(status, /Still at work: slow/);
      assert.match(stop, /slow: stopped/);
    });

    it('keeps several live runs apart, each with its own proposal', async () => {
      const [a, b] = [signal(), signal()];
      const s = await scenario({
        script: {
          lead: ({ turn, prompt }) => (turn ? say('Done.') : plan(task(prompt.at(-1)))),
          a: () => (a.fire(), b.fired),
          b: () => (b.fire(), a.fired),
        },
      });
      const results = await Promise.all([s.finish({}, 'Do a'), s.finish({}, 'Do b')]);
      assert.deepEqual(
        results.map(({ paths }) => paths),
        [['a.txt'], ['b.txt']],
      );
    });
  });
});
