import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { baton, CLI, cliEnv, spawnBaton } from '../support/cli';
import {
  blocked,
  call,
  edit,
  plan,
  report,
  say,
  scenario,
  signal,
  stall,
  task,
  useScenarios,
  write,
} from '../support/scenario';

const files = { 'a.txt': 'one\n' };
const simple = {
  lead: ({ turn }) => (turn ? say('The answer.') : plan(task('a', { files: ['a.txt'] }), task('b'))),
  a: [[edit('a.txt', 'one', 'two'), report()]],
};

describe('baton run', () => {
  useScenarios();

  it('prints one JSON object, then diff, apply and undo work on the stored run', async () => {
    const s = await scenario({ files, script: simple });
    const { stdout, stderr, code } = await baton(s, ['run', 'Change it.', '--json']);
    const { run_id, usage, gaps, ...result } = JSON.parse(stdout);
    const subTask = (id: string) => ({
      id,
      description: `job:${id}`,
      assigned_to: 'coder',
      status: 'complete',
      attempts: 1,
    });
    const changes = [
      { path: 'a.txt', kind: 'modified' },
      { path: 'b.txt', kind: 'added' },
    ];
    assert.deepEqual(result, {
      status: 'complete',
      final_answer: 'The answer.',
      sub_task_count: 2,
      sub_tasks: [subTask('a'), subTask('b')],
      changes,
    });
    assert.deepEqual([code, gaps, usage.cost > 0, s.read('a.txt')], [0, [], true, 'one\n']);
    assert.match(stderr, /✓ a complete/);

    execFileSync('git', ['apply', '--check'], { cwd: s.root, input: (await baton(s, ['diff', run_id])).stdout });
    assert.equal((await baton(s, ['apply', 'b.txt'])).code, 0);
    assert.deepEqual([s.read('a.txt'), s.read('b.txt')], ['one\n', 'b.txt\n']);
    await baton(s, ['apply', run_id]);
    assert.equal(s.read('a.txt'), 'two\n');
    await baton(s, ['undo']);
    assert.equal(s.read('a.txt'), 'one\n');
  });

  it('applies with --apply only when the run is complete', async () => {
    const s = await scenario({ files, script: { ...simple, b: blocked() } });
    const { code, stderr } = await baton(s, ['run', 'Change it.', '--apply']);
    assert.deepEqual([code, s.read('a.txt')], [1, 'one\n']);
    assert.match(stderr, /Gap: b is blocked/);
  });

  it('changes nothing on a conflict, and names the file', async () => {
    const s = await scenario({ files, script: simple });
    await baton(s, ['run', 'Change it.']);
    s.save('a.txt', 'mine\n');
    const { code, stderr } = await baton(s, ['apply']);
    assert.deepEqual([code, s.read('a.txt'), existsSync(join(s.root, 'b.txt'))], [1, 'mine\n', false]);
    assert.match(stderr, /a\.txt/);
  });

  it('takes a task from standard input, with files and data, and continues a chat', async () => {
    const s = await scenario({ files, script: { lead: [say('\x1b[2JFirst.'), say('Second.')] } });
    const first = await baton(s, ['run', '--agent', 'explorer', '--file', 'a.txt', '--input', 'k=v=w'], {
      input: Buffer.from('\uFEFFPiped ő', 'utf16le'),
    });
    assert.match(s.server.requests[0].prompt, /Piped ő[^]*one[^]*"k":"v=w"/);
    assert.ok(first.stdout.includes('First.') && !first.stdout.includes('\x1b'));
    assert.equal((await baton(s, ['run', 'And then?', '--continue'])).stdout, 'Second.\n');
    assert.deepEqual([s.server.requests[1].turn, s.server.requests[1].tools.includes('Plan')], [1, false]);
  });

  it('saves a plan and reruns it with an input', async () => {
    const s = await scenario({ files, script: simple });
    await baton(s, ['run', 'Change it.']);
    s.save(
      'plan.yaml',
      (await baton(s, ['plan'])).stdout.replace('job:b', 'job:{{name}}').replace('inputs: {}', 'inputs: { name: }'),
    );
    const { changes } = JSON.parse(
      (await baton(s, ['run', '--plan', 'plan.yaml', '--input', 'name=c', '--json'])).stdout,
    );
    assert.deepEqual(
      [changes.map(({ path }) => path).toSorted(), s.requestsOf('lead').length],
      [['a.txt', 'c.txt'], 2],
    );
  });

  it('refuses what needs approval, with the flag that would allow it', async () => {
    const s = await scenario({
      script: { lead: ({ turn }) => (turn ? say('Done.') : call('Bash', { command: 'touch made' })) },
    });
    const { stderr } = await baton(s, ['run', 'Go.', '--agent', 'coder', '--apply']);
    const [, rule] = /--allow '(.+?)'/.exec(stderr)!;
    assert.ok(!existsSync(join(s.root, 'made')));
    await baton(s, ['run', 'Go.', '--agent', 'coder', '--apply', '--allow', rule]);
    assert.ok(existsSync(join(s.root, 'made')));
  });

  for (const kill of ['SIGKILL', 'SIGTERM', 'SIGINT'] as const) {
    it(`resumes after ${kill} without repeating a finished call, and never beside a live driver`, async () => {
      const stuck = signal();
      const s = await scenario({
        script: {
          lead: [plan(task('a'), task('b', { dependencies: ['a'] }))],
          b: [write('kept.txt'), () => (stuck.fire(), stall())],
        },
      });
      const { child, result } = spawnBaton(s, ['run', 'Go.']);
      await stuck.fired;
      assert.match((await baton(s, ['resume'])).stderr, /Another window or terminal/);
      child.kill(kill);
      await result;
      const { code } = await baton(s, ['resume', '--apply']);
      assert.deepEqual([code, s.read('kept.txt'), s.read('a.txt')], [0, 'kept.txt\n', 'a.txt\n']);
      assert.deepEqual(
        ['lead', 'a', 'b'].map((who) => s.requestsOf(who).length),
        [2, 1, 3],
      );
    });
  }

  const badInput: [string[], object, number, RegExp][] = [
    [['run', ' '], {}, 2, /task is empty/],
    [['run', 'x', '--budget', 'lots'], {}, 2, /must be a number/],
    [['run', 'x', '--concurrency', '0'], {}, 2, /Concurrency must be/],
    [['run', 'x', '--agent', 'wizard'], {}, 2, /Unknown specialist "wizard"/],
    [['run', 'x', '--allow', 'npm test'], {}, 2, /is not a rule/],
    [['run', '--plan', 'absent.yaml'], {}, 2, /absent\.yaml cannot be read/],
    [['launch'], {}, 2, /unknown command/],
    [['diff'], {}, 2, /no run yet/],
    [['run', 'x'], { ANTHROPIC_API_KEY: '' }, 1, /No Anthropic API key is set\. Set ANTHROPIC_API_KEY/],
    [['run', 'x'], { ANTHROPIC_API_KEY: 'wrong' }, 1, /ANTHROPIC_API_KEY/],
  ];
  for (const [args, env, expected, message] of badInput) {
    it(`names the cause: baton ${args.join(' ')} ${JSON.stringify(env)}`, async () => {
      const s = await scenario({ server: { apiKey: 'right' } });
      const { code, stderr } = await baton(s, args, { env });
      assert.match(stderr, message);
      assert.equal(code, expected);
    });
  }

  it('names a server that cannot be reached', async () => {
    const s = await scenario({});
    await s.server.close();
    const { code, stderr } = await baton(s, ['run', 'x']);
    assert.equal(code, 1);
    assert.match(stderr, /127\.0\.0\.1[^]*ANTHROPIC_BASE_URL/);
  });

  it('stops at an error in the definitions, before any request', async () => {
    const s = await scenario({
      files: { '.baton/agents.yaml': 'agents:\n  a:\n    description: x\n    max_turns: 3\n' },
    });
    const { code, stderr } = await baton(s, ['run', 'x']);
    assert.deepEqual([code, s.server.requests], [2, []]);
    assert.match(stderr, /agents\.yaml:4.*maxTurns/);
    assert.equal(JSON.parse((await baton(s, ['agents', '--json'])).stdout).problems[0].line, 4);
  });

  it('shows live progress on a terminal, and asks there for the plan and a command', async function () {
    if (process.platform !== 'linux' || spawnSync('script', ['--version']).error) this.skip();
    const s = await scenario({
      server: { firstTokenMs: 400 },
      script: { lead: [plan(task('a'))], a: [call('Bash', { command: 'touch made' }), report()] },
    });
    const command = `stty cols 100 rows 30; "$NODE" "$CLI" run Go. --plan-first --apply`;
    const terminal = spawn('script', ['-qefc', command, '/dev/null'], {
      cwd: s.root,
      env: cliEnv(s, { NODE: process.execPath, CLI }),
    });
    const questions = ['Run it?', 'Allow?'];
    let screen = '';
    terminal.stdout.on('data', (chunk) => {
      if ((screen += chunk).includes(questions[0]) && questions.shift()) terminal.stdin.write('y\n');
    });
    assert.deepEqual(await once(terminal, 'close'), [0, null], screen);
    assert.match(screen, /a \(coder\): job:a[^]*1 running · 0 waiting[^]*a wants Bash: touch made/);
    assert.ok(existsSync(join(s.root, 'made')));
  });
});
