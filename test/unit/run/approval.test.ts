import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import {
  call,
  outcome,
  plan,
  report,
  say,
  scenario,
  signal,
  task,
  until,
  useScenarios,
  write,
} from '../../support/scenario';

const bash = (command: string) => call('Bash', { command });
const nextRequest = async (run, askers = 1) => {
  await until(run, (state) => [...state.requests.values()][0]?.askers.length === askers);
  return [...run.state.requests.values()][0];
};

describe('approval', () => {
  useScenarios();

  it('merges identical requests, and only the asking agents wait', async () => {
    const replies = [bash('echo hi'), report()];
    const s = await scenario({ script: { lead: [plan(task('a'), task('b'), task('c'))], a: replies, b: replies } });
    const run = await s.start();
    const { id, ask } = await nextRequest(run, 2);
    await until(run, (state) => state.subTasks.get('c')?.status === 'complete');
    assert.deepEqual([run.state.requests.size, ask.subject, typeof ask.confinement], [1, 'echo hi', 'string']);
    run.answer(id, { kind: 'allow', scope: 'once' });
    await run.settled();
    for (const who of ['a', 'b']) assert.match(s.requestsOf(who)[1].results[0].text, /hi/);
  });

  it('remembers Once for nothing, This run for the run, and Always for the user, with the rule as edited', async () => {
    const s = await scenario({
      script: { lead: ({ turn }) => [bash('echo 1'), bash('echo 1'), bash('echo 2'), bash('pwd'), say('Done.')][turn] },
    });
    const run = await s.start({ agent: 'coder' });
    const asked: string[] = [];
    for (const answer of [
      { scope: 'once' },
      { scope: 'run', rules: ['Bash(echo *)'] },
      { scope: 'always', rules: ['Bash(pwd)'] },
    ]) {
      const { id, ask } = await nextRequest(run);
      asked.push(ask.subject);
      run.answer(id, { kind: 'allow', ...answer });
    }
    await run.settled();
    assert.deepEqual(asked, ['echo 1', 'echo 1', 'pwd']);
    const from = s.server.requests.length;
    await (await s.newEngine({ interactive: false }).start({ text: 'Again.' }, { agent: 'coder' })).settled();
    assert.deepEqual(
      s.server.requests.slice(from + 1).map(({ results }) => results[0].isError),
      [true, true, true, false],
    );
  });

  it('passes on the reason for a denial', async () => {
    const s = await scenario({ script: { lead: [bash('touch made')] } });
    const run = await s.start({ agent: 'coder' });
    run.answer((await nextRequest(run)).id, { kind: 'deny', reason: 'Use Write.' });
    assert.deepEqual((await outcome(run)).paths, []);
    assert.match(s.server.requests[1].results[0].text, /refused this call\. Their reason: Use Write\./);
  });

  it('asks again after a restart for a call that was waiting, since it never ran', async () => {
    const s = await scenario({ script: { lead: [bash('touch made')] } });
    await nextRequest(await s.start({ agent: 'coder' }));
    await s.engine.dispose();
    const run = await s.newEngine().open();
    await run.resume();
    run.answer((await nextRequest(run)).id, { kind: 'allow', scope: 'once' });
    assert.deepEqual((await outcome(run)).paths, ['made']);
  });

  const refusals: [string, object, object, string, RegExp][] = [
    [
      'an offered tool is not an approved one',
      { agents: { coder: { tools: ['Bash(touch *)'] } } },
      {},
      'touch made',
      /--allow 'Bash\(touch/,
    ],
    [
      'an approval does not widen the roster',
      { agents: { coder: { tools: ['Bash(echo *)'] } } },
      { allow: ['Bash'] },
      'touch made',
      /outside your roster/,
    ],
    [
      'a denial beats an approval',
      { deny: ['Bash(touch *)'] },
      { allow: ['Bash'] },
      'echo hi && touch made',
      /rule Bash\(touch \*\) denies/,
    ],
    ['a rule does not cover a redirection', {}, { allow: ['Bash(git show *)'] }, 'git show > made', /needs approval/],
    [
      'a rule does not cover a second command',
      {},
      { allow: ['Bash(git show *)'] },
      'git show && touch made',
      /needs approval/,
    ],
    [
      'a rule does not cover a substitution',
      {},
      { allow: ['Bash(git show *)'] },
      'git show $(touch made)',
      /needs approval/,
    ],
    [
      'plan mode drops the tool',
      { agents: { coder: { permissionMode: 'plan' } } },
      { allow: ['Bash'] },
      'touch made',
      /not one of your tools/,
    ],
    ['dontAsk refuses', { agents: { coder: { permissionMode: 'dontAsk' } } }, {}, 'touch made', /dontAsk/],
  ];
  for (const [name, definitions, options, command, refusal] of refusals) {
    it(name, async () => {
      const s = await scenario({ definitions, host: { interactive: false }, script: { lead: [bash(command)] } });
      assert.deepEqual((await s.finish({ agent: 'coder', ...options })).paths, []);
      assert.match(s.server.requests[1].results[0].text, refusal);
    });
  }

  it('executes nothing in an untrusted workspace, whatever is approved', async () => {
    const s = await scenario({
      definitions: { checks: { test: 'true' } },
      host: { trusted: () => false },
      script: { lead: [[bash('touch made'), write('a.txt')]] },
    });
    const { run, paths } = await s.finish({ agent: 'coder', allow: ['Bash'], trust: true });
    assert.deepEqual([paths, run.state.checks.get('test').status], [['a.txt'], 'notRun']);
    assert.match(s.server.requests[1].results[0].text, /not trusted/);
  });

  it('keeps secrets from the model through every tool and attachment, until they are approved', async () => {
    const tries = [
      call('Read', { file_path: '.env' }),
      call('Grep', { pattern: 'KEY', output_mode: 'content' }),
      call('Edit', { file_path: '.env', old_string: 'KEY = ', new_string: 'x' }),
      call('Move', { from: '.env', to: 'plain.txt' }),
      call('Read', { file_path: 'plain.txt' }),
      bash('cat .env; cat keys/id_rsa'),
    ];
    const s = await scenario({
      files: { '.env': 'KEY=hush\n', 'keys/id_rsa': 'KEY hush\n' },
      host: { interactive: false },
      script: {
        lead: ({ turn }) => (turn ? say('Done.') : plan(task('a', { files: ['.env'] }))),
        a: ({ turn }) => (turn ? report() : tries),
      },
    });
    await s.finish({ allow: ['Bash'] });
    assert.ok(s.server.requests.every(({ text }) => !text.includes('hush')));
    await s.finish({ allow: ['Read(.env)'] });
    assert.match(s.requestsOf('a')[2].prompt, /KEY=hush/);
  });

  it('stores runs for the user alone, and without the provider key', async () => {
    const key = 'sk-ant-a-long-enough-test-key';
    const s = await scenario({ server: { apiKey: key } });
    const { run } = await s.finish({}, `My key is ${key}.`);
    for (const name of readdirSync(run.folder, { recursive: true })) {
      const path = join(run.folder, String(name));
      if (statSync(path).isFile()) assert.ok(!readFileSync(path, 'utf8').includes(key), path);
    }
    if (process.platform !== 'win32') assert.equal(statSync(run.folder).mode & 0o077, 0);
  });
});

describe('checks and evaluators in a run', () => {
  useScenarios();
  const verdict = (more: object = {}) =>
    call('Verdict', { feedback: 'Say why.', intent_met: true, grounded: true, ...more });

  it('gives the coordinator a new failure, and is complete only once it is mended', async () => {
    const definitions = { checks: { clean: '! grep -r BAD --include=*.txt .' } };
    const s = await scenario({
      definitions,
      script: {
        lead: [plan(task('a')), say('Fine!'), plan(task('b', { files: ['a.txt'] }))],
        a: [[write('a.txt', 'BAD\n'), report()]],
        b: [[write('a.txt', 'good\n'), report()]],
      },
    });
    const { run, status, gaps } = await s.finish({ trust: true });
    assert.deepEqual([status, gaps], ['partial', ['The check clean fails with these changes.']]);
    assert.match(s.requestsOf('lead')[1].results[0].text, /Check clean .* FAILED/);
    await run.send({ text: 'Mend it.' });
    assert.equal((await outcome(run)).status, 'complete');
  });

  it('lists commands with their exit codes, and marks success after a failing one', async () => {
    const s = await scenario({
      script: {
        lead: [plan(task('a'), task('b', { dependencies: ['a'] }))],
        a: [[write('a.txt'), bash('exit 3')], report('Tests pass.')],
      },
    });
    await s.finish({ allow: ['Bash'] });
    assert.match(
      s.requestsOf('lead')[1].results[0].text,
      /Ran: exit 3 -> exit 3 \(stale[^]*Unsupported: it reports success, but `exit 3` exited with 3/,
    );
  });

  it("gives the coordinator the end of a command's output", async () => {
    const s = await scenario({
      script: { lead: [plan(task('a'))], a: [bash('seq 500; echo "$((6 * 7)) passed"'), report()] },
    });
    await s.finish({ allow: ['Bash'] });
    assert.match(s.requestsOf('lead')[1].results[0].text, /exit 0, ending ".* 499 500 42 passed"/);
  });

  it('sends work back from a gate with its feedback, and leaves out work that never passes', async () => {
    const definitions = {
      evaluators: { tidy: { command: '! grep -H BAD *.txt', when: 'gate', allAgents: true } },
      limits: { retries: 0 },
    };
    const s = await scenario({
      definitions,
      script: {
        lead: [plan(task('a'), task('b'))],
        a: [[write('a.txt', 'BAD\n'), report()]],
        b: ({ turn }) => [write('b.txt', `BAD ${turn}\n`), report()],
      },
    });
    const { statuses, paths } = await s.finish({ trust: true });
    assert.deepEqual([statuses, paths], [{ a: 'complete', b: 'failed' }, ['a.txt']]);
    assert.match(s.requestsOf('a')[1].results[1].text, /sent back[^]*tidy: a\.txt:BAD/);
  });

  it('judges by thresholds without holding up dependents, and shows the verdict', async () => {
    const went = signal();
    const definitions = {
      evaluators: { quality: { rubric: 'Is it clear?', thresholds: { clarity: 0.8 } } },
      agents: { writer: { description: 'x', tools: ['Write'], evaluators: ['quality'] } },
    };
    const s = await scenario({
      definitions,
      script: {
        lead: [plan(task('a', { specialist: 'writer' }), task('b', { dependencies: ['a'] }))],
        b: () => went.fire(),
        judge: async () => (await went.fired, verdict({ scores: { clarity: 0.5 } })),
      },
    });
    const { gaps } = await s.finish();
    assert.match(s.requestsOf('judge')[0].prompt, /Is it clear\?[^]*job:a[^]*a is done[^]*Write a\.txt[^]*\+a\.txt/);
    assert.match(
      s.requestsOf('lead')[1].results[0].text,
      /Evaluator quality: failed\. clarity scored 0\.5, under 0\.8/,
    );
    assert.deepEqual([gaps, s.requestsOf('judge').length], [['a: It did not pass the evaluator quality.'], 1]);
  });

  it('runs a manual evaluator only on request', async () => {
    const s = await scenario({
      definitions: { evaluators: { honest: { rubric: 'x', when: 'manual', allAgents: true } } },
      script: { lead: [plan(task('a'))], judge: verdict({ grounded: false }) },
    });
    const { run } = await s.finish();
    assert.equal(s.requestsOf('judge').length, 0);
    await run.evaluate('a');
    assert.match(run.events().find(({ kind }) => kind === 'evaluated').verdict.feedback, /not grounded/);
  });

  it('lets a hook veto a call', async () => {
    const s = await scenario({
      definitions: {
        hooks: [{ on: 'beforeTool', match: ['Write'], command: 'echo "no for $BATON_SUB_TASK"; exit 1' }],
      },
      script: { lead: [plan(task('a'))], a: [write('a.txt'), report()] },
    });
    assert.deepEqual((await s.finish({ trust: true })).paths, []);
    assert.match(s.requestsOf('a')[1].results[0].text, /hook.*no for a/);
  });
});
