import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { startAgent } from '../support/a2a';
import { baton, spawnBaton } from '../support/cli';
import { eventually } from '../support/eventually';
import { call, edit, outcome, plan, report, say, scenario, task, useScenarios } from '../support/scenario';

const TOKEN = 'a-token-that-two-batons-share';
const files = { 'a.txt': 'one\r\ntwo\r\n' };
const env = { TEAM_TOKEN: TOKEN };
const forever = () => new Promise(() => {});

describe('baton serve', function () {
  this.timeout(120_000);
  const servers: ReturnType<typeof spawnBaton>[] = [];
  afterEach(async () => {
    delete process.env.TEAM_TOKEN;
    for (const { child, result } of servers.splice(0)) {
      child.kill();
      assert.equal((await result).code, 0);
    }
  });
  useScenarios();

  /** The caller's brief names a job too, so the served coordinator is told apart by its tools. */
  async function serve(lead, worker?, flags = ['--token-env', 'TEAM_TOKEN']) {
    const script = (request) => (request.tools.includes('Plan') ? lead(request) : worker(request));
    const far = await scenario({ files, script: { lead: script, t: script, w: script } });
    const server = spawnBaton(far, ['serve', '--port', '0', ...flags], { env });
    servers.push(server);
    let printed = '';
    server.child.stdout.on('data', (chunk) => (printed += chunk));
    await eventually(() => assert.match(printed, /Token: .*\n/));
    const [, url, token] = /Serving at (\S+)\nToken: (.*)/.exec(printed)!;
    const near = await scenario({
      files,
      definitions: { agents: { far: { description: 'Another Baton.', url, tokenEnv: 'TEAM_TOKEN', required: true } } },
      script: { lead: [plan(task('t', { specialist: 'far' }))] },
    });
    return { far, near, url, token };
  }
  const post = (url: string, token: string, body: unknown) =>
    fetch(url, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
  /** A message in protocol 0.3. */
  const message = (text: string, blocking = true) => ({
    jsonrpc: '2.0',
    id: 1,
    method: 'message/send',
    params: {
      message: { kind: 'message', messageId: text.slice(0, 9), role: 'user', parts: [{ kind: 'text', text }] },
      configuration: { blocking },
    },
  });
  const planOnce = ({ turn }) => (turn ? say('It is changed.') : plan(task('w', { files: ['a.txt'] })));

  it('takes work from another Baton, which stages the patch that it never applies', async () => {
    const { far, near, url } = await serve(planOnce, () => [edit('a.txt', 'two', 'deux'), report()]);
    assert.match(url, /^http:\/\/127\.0\.0\.1:/);
    const { stdout, stderr, code } = await baton(near, ['run', 'Translate.', '--trust', '--json', '--apply'], { env });
    assert.equal(code, 0, stderr);
    assert.deepEqual(
      JSON.parse(stdout).changes.map(({ path }) => path),
      ['a.txt'],
    );
    assert.match(stderr, /t: w: Edit a\.txt/);
    assert.match(JSON.stringify(near.requestsOf('lead').at(-1)), /It is changed\./);
    assert.deepEqual([near.read('a.txt'), far.read('a.txt')], ['one\r\ndeux\r\n', files['a.txt']]);
  });

  it('continues its run for a follow-up, whose patch replaces the first', async () => {
    const { far, near } = await serve(
      ({ turn }) =>
        turn % 2 ? say('Done.') : plan(task(`w${turn}`, { description: `job:w ${turn}`, files: ['a.txt'] })),
      ({ prompt }) => [
        prompt.includes('job:w 0') ? edit('a.txt', 'two', 'deux') : edit('a.txt', 'one', 'un'),
        report(),
      ],
    );
    Object.assign(process.env, env);
    const { run } = await near.finish({ trust: true });
    await run.send({ text: 'The first line too.' }, { subTask: 't' });
    assert.deepEqual((await outcome(run)).attempts, { t: 2 });
    await run.review.apply();
    assert.equal(near.read('a.txt'), 'un\r\ndeux\r\n');
    assert.equal((await far.engine.list()).length, 1);

    await (await far.engine.open()).review.apply();
    await run.send({ text: 'Once more.' }, { subTask: 't' });
    await run.settled();
    assert.match([...run.state.attempts.values()].map(({ cause }) => cause).join(), /has been applied on this machine/);
  });

  it('refuses what needs approval, and passes on its gaps', async () => {
    const { far, near } = await serve(planOnce, ({ turn }) =>
      turn ? report('No shell.', { status: 'partial', gaps: ['Untested.'] }) : call('Bash', { command: 'node -e 1' }),
    );
    const { stdout, stderr } = await baton(near, ['run', 'Test.', '--trust', '--json'], { env });
    assert.match(stderr, /needs approval, and nobody can be asked/);
    assert.equal(JSON.parse(stdout).status, 'partial');
    assert.match(JSON.parse(stdout).gaps.join(), /Untested/);
    assert.equal((await far.engine.list())[0].status, 'partial');
  });

  it('keeps a patch that is too large, and says where it is', async () => {
    const { far, near } = await serve(planOnce, () => [call('Delete', { path: 'big.txt' }), report()]);
    far.save('big.txt', `${'x'.repeat(1023)}\n`.repeat(3100));
    const { stdout } = await baton(near, ['run', 'Tidy.', '--trust', '--json'], { env });
    const { status, changes, gaps } = JSON.parse(stdout);
    const kept = await far.engine.open();
    assert.deepEqual([status, changes], ['partial', []]);
    assert.match(gaps.join(), new RegExp(`over 3 MB.*baton diff ${kept.state.id}`));
    assert.match(await kept.review.patch(), /^diff --git a\/big\.txt/);
  });

  it('stops its run when the caller stops', async () => {
    const { far, near } = await serve(forever);
    const { child, result } = spawnBaton(near, ['run', 'Wait.', '--trust'], { env });
    await eventually(() => assert.equal(far.server.requests.length, 1));
    child.kill('SIGINT');
    await result;
    await eventually(async () => assert.equal((await far.engine.list())[0].status, 'stopped'));
  });

  it('makes a token, and bounds who may ask, how much and how often', async () => {
    const lead = ({ prompt }) => (prompt.includes('Wait') ? forever() : say('Hello.'));
    const { far, url, token } = await serve(lead, undefined, ['--max-runs', '1']);
    const card: any = await (await fetch(`${url}.well-known/agent.json`)).json();
    assert.deepEqual([card.url, card.skills[0].id], [url, 'coordinate']);
    assert.equal((await post(url, 'wrong', message('Hi.'))).status, 401);
    assert.equal((await post(url, token, message('x'.repeat(17 * 2 ** 20)))).status, 413);
    assert.equal((await post(url, token, '{')).status, 400);
    assert.equal(far.server.requests.length, 0);

    const ask = async (...args: Parameters<typeof message>) =>
      ((await (await post(url, token, message(...args))).json()) as any).result;
    assert.equal((await ask('Hi.')).artifacts[0].parts[0].text, 'Hello.');
    assert.match((await ask(' ')).status.message.parts[0].text, /The task is empty/);
    assert.equal((await ask('Wait.', false)).status.state, 'working');
    const { status } = await ask('Hi again.');
    assert.equal(status.state, 'rejected');
    assert.match(status.message.parts[0].text, /limit of 1 run at once/);
  });

  it('refuses bad flags before it listens', async () => {
    const here = await scenario({});
    for (const flags of [['--apply'], ['--token-env', 'UNSET'], ['--max-runs', '0'], ['--allow', 'Bash(']])
      assert.equal((await baton(here, ['serve', '--port', '0', ...flags])).code, 2, flags.join(' '));
  });

  it('loads the protocol only when a remote agent is contacted', async () => {
    const agent = await startAgent((turn) => turn.answer('Done.'));
    try {
      const here = await scenario({ definitions: { agents: { far: { description: 'Elsewhere.', url: agent.url } } } });
      const [hooks, mark] = [join(here.root, 'hooks.mjs'), join(here.root, 'loaded')];
      writeFileSync(
        hooks,
        `import { writeFileSync } from 'node:fs';
        import { register } from 'node:module';
        import { isMainThread } from 'node:worker_threads';
        if (isMainThread) register(import.meta.url);
        export async function load(url, context, next) {
          const loaded = await next(url, context);
          if (String(loaded.source).includes('TASK_STATE_')) writeFileSync(${JSON.stringify(mark)}, url);
          return loaded;
        }`,
      );
      const watched = { env: { NODE_OPTIONS: `--import ${pathToFileURL(hooks).href}` } };
      assert.equal((await baton(here, ['run', 'Hello.'], watched)).code, 0);
      assert.ok(!existsSync(mark));
      await baton(here, ['run', 'Hello.', '--trust'], watched);
      assert.ok(existsSync(mark));
    } finally {
      agent.close();
    }
  });
});
