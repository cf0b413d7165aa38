import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { configFromEnv, createCatalog } from '../../../src/models/catalog';
import { textOf } from '../../../src/protocol/conversation';
import { probeRemote } from '../../../src/run/remote-link';
import { patchOf, startAgent } from '../../support/a2a';
import { eventually } from '../../support/eventually';
import { outcome, plan, scenario, signal, task, until, useScenarios } from '../../support/scenario';

const TOKEN = 'a-token-for-the-far-agent';
const TRUST = { trust: true };
const forever = new Promise(() => {});

describe('remote agents', () => {
  useScenarios();
  const agents: { close(): void }[] = [];
  beforeEach(() => (process.env.FAR_TOKEN = TOKEN));
  afterEach(() => {
    delete process.env.FAR_TOKEN;
    for (const agent of agents.splice(0)) agent.close();
  });

  async function setUp(act, { server, agent, subTask, definitions, subTasks, ...more }: any = {}) {
    const far = await startAgent(act, server);
    agents.push(far);
    const made = await scenario({
      files: { 'a.txt': 'one\n', 'b.txt': 'bee\n', '.env': 'PASSWORD=hunter2\n' },
      definitions: { agents: { far: { description: 'Works elsewhere.', url: far.url, ...agent } }, ...definitions },
      script: { lead: [plan(...(subTasks ?? [task('t', { specialist: 'far', ...subTask })]))] },
      ...more,
    });
    return { far, ...made };
  }
  const subTaskOf = (run) => run.state.subTasks.get('t');
  const attemptOf = (run) => run.state.attempts.get(subTaskOf(run)?.attempts.at(-1));
  const linked = (run) => until(run, () => attemptOf(run)?.remote?.task);
  const notices = (run) => run.events().flatMap((event) => (event.kind === 'noticed' ? event.text : []));
  async function asked(run) {
    await until(run, ({ requests }) => [...requests.values()].length);
    return [...run.state.requests.values()][0];
  }

  describe('protocol', () => {
    const kinds = {
      '1.0 over JSON-RPC': {},
      '1.0 over HTTP+JSON': { binding: 'HTTP+JSON' },
      '1.0 with no streaming': { streaming: false },
      '0.3, with its card at agent.json': { version: '0.3', cardPath: '/.well-known/agent.json' },
      '0.3 with no streaming': { version: '0.3', streaming: false },
    };
    for (const [name, server] of Object.entries(kinds)) {
      it(`sends the brief, answers a question and stages the patch: ${name}`, async () => {
        const { far, start, read, requestsOf } = await setUp(
          (turn) => {
            if (!turn.index) return turn.status('INPUT_REQUIRED', 'Which dialect?');
            turn.answer('Trans');
            turn.answer('lated.', true);
            turn.patch(patchOf('a.txt', 'one', 'un'));
          },
          {
            server,
            agent: { skill: 'translate', tokenEnv: 'FAR_TOKEN' },
            subTask: { files: ['a.txt'], input: { language: 'fr' } },
          },
        );
        const run = await start(TRUST);
        const { id, ask } = await asked(run);
        assert.equal(ask.question, 'Which dialect?');
        run.answer(id, { kind: 'reply', text: 'Parisian' });
        const result = await outcome(run);
        assert.deepEqual([result.status, result.paths], ['complete', ['a.txt']]);
        const [first, second] = far.turns;
        assert.match(first.text, /Keep it small[^]*job:t[^]*<file path="a.txt">[^]*one/);
        assert.deepEqual([first.data, first.metadata], [[{ language: 'fr' }], { skill: 'translate' }]);
        assert.deepEqual([second.text, second.taskId, far.turns.length], ['Parisian', first.taskId, 2]);
        assert.ok(far.requests.every(({ headers }) => headers.authorization === `Bearer ${TOKEN}`));
        assert.match(JSON.stringify(requestsOf('lead').at(-1)), /Translated\./);
        assert.ok(!JSON.stringify(run.events()).includes(TOKEN));
        assert.equal(read('a.txt'), 'one\n');
        await run.review.apply();
        assert.equal(read('a.txt'), 'un\n');
      });
    }

    it('takes a plain message as the answer', async () => {
      const { run } = await (await setUp((turn) => turn.message('Bonjour.'))).finish(TRUST);
      assert.deepEqual([subTaskOf(run).status, subTaskOf(run).report.summary], ['complete', 'Bonjour.']);
    });

    for (const plainCard of [false, true]) {
      it(`sends an API key where the card wants it (${plainCard ? 'wire' : 'SDK'} form)`, async () => {
        const securitySchemes = { key: { apiKeySecurityScheme: { location: 'header', name: 'X-Key' } } };
        const { far, finish } = await setUp((turn) => turn.answer('Done.'), {
          server: { card: { securitySchemes }, plainCard },
          agent: { tokenEnv: 'FAR_TOKEN' },
        });
        await finish(TRUST);
        assert.equal(far.requests.find(({ rpc }) => rpc)?.headers['x-key'], TOKEN);
      });
    }

    it('names a refused token, and does not try again', async () => {
      const intercept = (request, response) => request.method === 'POST' && response.status(401).end();
      const { finish } = await setUp(() => {}, { server: { intercept }, agent: { tokenEnv: 'FAR_TOKEN' } });
      const { run, attempts } = await finish(TRUST);
      assert.match(subTaskOf(run).cause, /refused the token in FAR_TOKEN \(HTTP 401\)/);
      assert.equal(attempts.t, 1);
    });

    it('refuses a card and an answer that are too large', async () => {
      const card = await setUp(() => {}, { server: { card: { description: 'x'.repeat(2 ** 21) } } });
      const run = await card.start();
      run.answer((await asked(run)).id, { kind: 'allow', scope: 'run' });
      await run.settled();
      assert.match(subTaskOf(run).cause, /over 1 MB/);
      const answer = await setUp((turn) => turn.answer('x'.repeat(33 * 2 ** 20)), { server: { streaming: false } });
      assert.match(subTaskOf((await answer.finish(TRUST)).run).cause, /over 32 MB/);
    });
  });

  describe('consent', () => {
    it('shows the address, the variable and the whole message before any contact', async () => {
      const { far, start, engine } = await setUp((turn) => turn.answer('Done.'), {
        agent: { tokenEnv: 'FAR_TOKEN' },
        subTask: { files: ['a.txt'] },
      });
      await engine.roster();
      const run = await start();
      const { id, ask } = await asked(run);
      assert.deepEqual(far.requests, []);
      for (const part of [far.url, 'FAR_TOKEN', 'unconfined']) assert.ok(ask.detail.includes(part), part);
      run.answer(id, { kind: 'allow', scope: 'always' });
      await run.settled();
      assert.ok(ask.detail.replaceAll('\n', '').endsWith(far.turns[0].text.replaceAll('\n', '')));
      await run.retry(['t']);
      assert.equal((await outcome(run)).statuses.t, 'complete');
    });

    it("reads the card of the user's own agent unasked, but asks before it sends work", async () => {
      const { far, start, home } = await setUp(() => {}, { definitions: { agents: {} } });
      mkdirSync(home, { recursive: true });
      writeFileSync(join(home, 'agents.yaml'), `agents:\n  far:\n    description: Mine.\n    url: ${far.url}\n`);
      assert.match((await asked(await start())).ask.detail, /job:t/);
      assert.deepEqual([...new Set(far.requests.map(({ method }) => method))], ['GET']);
    });

    it('asks once for sub-tasks that wait on one agent', async () => {
      const subTasks = ['x', 'y', 'z'].map((id) => task(id, { specialist: 'far' }));
      const run = await (await setUp((turn) => turn.answer('Done.'), { subTasks })).start();
      await until(run, ({ requests }) => [...requests.values()].length === 3);
      run.answer((await asked(run)).id, { kind: 'allow', scope: 'run' });
      assert.deepEqual((await outcome(run)).statuses, { x: 'complete', y: 'complete', z: 'complete' });
    });

    it('contacts nothing if refused, if nobody can be asked, or in an untrusted workspace', async () => {
      const { far, start, newEngine } = await setUp(() => {}, {
        script: { lead: ({ turn }) => (turn ? undefined : plan(task('t', { specialist: 'far' }))) },
      });
      const run = await start();
      run.answer((await asked(run)).id, { kind: 'deny' });
      assert.deepEqual((await outcome(run)).attempts, { t: 1 });
      const unattended = await newEngine({ interactive: false }).start({ text: 'Go.' });
      await unattended.settled();
      assert.match(subTaskOf(unattended).cause, /pass --trust/);
      await (await newEngine({ trusted: () => false }).start({ text: 'Go.' }, TRUST)).settled();
      assert.deepEqual(far.requests, []);
    });

    it('follows no redirect, and sends nothing to another port that the card names', async () => {
      const other = await startAgent(() => {});
      agents.push(other);
      const supportedInterfaces = [{ url: `${other.url}/rpc`, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }];
      const intercept = (request, response) =>
        request.method === 'POST' && (response.redirect(307, `${other.url}/rpc`), true);
      for (const server of [{ card: { supportedInterfaces } }, { intercept }]) {
        const { far, finish } = await setUp((turn) => turn.answer('Done.'), {
          server,
          agent: { tokenEnv: 'FAR_TOKEN' },
        });
        await finish(TRUST);
        assert.ok(far.requests.some(({ rpc }) => rpc));
      }
      assert.deepEqual(other.requests, []);
    });

    it('refuses a card that names another host', async () => {
      const other = await startAgent(() => {});
      agents.push(other);
      // The test's own second server, under a name that is not taken for loopback.
      const url = `${other.url.replace('127.0.0.1', '[::ffff:7f00:1]')}/rpc`;
      const card = { supportedInterfaces: [{ url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }] };
      const { far, start } = await setUp(() => {}, { server: { card }, agent: { required: true } });
      await assert.rejects(start(TRUST), /sends requests to http:\/\/\[::ffff:7f00:1\].*make it the "url"/);
      assert.deepEqual([far.turns, other.requests], [[], []]);
    });

    for (const kind of ['allow', 'deny']) {
      it(`asks about a secret file that a rule shows to the user's own model: ${kind}`, async () => {
        const { far, start } = await setUp((turn) => turn.answer('Done.'), { subTask: { files: ['.env'] } });
        const run = await start({ ...TRUST, allow: ['Read(.env)', 'Read'] });
        const { id, ask } = await asked(run);
        assert.deepEqual([ask.subject, ask.rules, far.turns], ['.env', [], []]);
        assert.ok(ask.detail.includes(far.url));
        run.answer(id, { kind, scope: 'once' });
        await run.settled();
        assert.equal(far.turns[0].text.includes('hunter2'), kind === 'allow');
      });
    }

    it('sends no secret file unasked, and no provider key in a file or under another name', async () => {
      const made = await setUp((turn) => turn.answer('Done.'), {
        host: { interactive: false },
        agent: { tokenEnv: 'FAR_TOKEN' },
        subTask: { files: ['.env', 'notes.txt'] },
      });
      const key = 'a-long-key-of-the-provider';
      const models = createCatalog(configFromEnv({ ...made.server.env, ANTHROPIC_API_KEY: key }));
      made.save('notes.txt', `The key is ${key}\n`);
      const run = await made.newEngine({ models }).start({ text: 'Go.' }, TRUST);
      await run.settled();
      const [{ text }] = made.far.turns;
      assert.match(text, /\.env is not attached[^]*The key is \[provider key\]/);
      process.env.FAR_TOKEN = key;
      await assert.rejects(run.retry(['t'], { specialist: 'far' }), /holds a model provider's key/);
    });
  });

  describe('availability', () => {
    it('stops the run before any request if a required agent is down', async () => {
      const { far, start, server } = await setUp(() => {}, { agent: { required: true } });
      far.close();
      await assert.rejects(start(TRUST), /required agent "far" is unavailable.*ECONNREFUSED/);
      assert.equal(server.requests.length, 0);
    });

    it("warns of another version, and tells the coordinator the card's skills", async () => {
      const { finish, requestsOf } = await setUp((turn) => turn.answer('Done.'), { agent: { version: '1.0.0' } });
      const { run } = await finish(TRUST);
      assert.match(notices(run).join('\n'), /at version 2.0.0, but its definition expects 1.0.0/);
      assert.match(JSON.stringify(requestsOf('lead')[0]), /translate: Translates into \{language\}/);
    });

    it('gives up on a server that never answers', async () => {
      const { start } = await setUp(() => {}, { server: { intercept: () => true }, agent: { required: true } });
      await assert.rejects(start(TRUST), /did not answer in 4 seconds/);
    });

    it('names the skills that there are', async () => {
      const { far, finish } = await setUp(() => {}, { subTask: { input: { skill: 'sing' } } });
      assert.match(subTaskOf((await finish(TRUST)).run).cause, /no skill "sing".*translate/);
      assert.equal(far.turns.length, 0);
    });
  });

  describe('results', () => {
    for (const path of ['b.txt', '../outside.txt', '.git/config']) {
      it(`stages nothing of a patch that reaches ${path}`, async () => {
        const patch = patchOf('a.txt', 'one', 'two') + patchOf(path, 'bee', 'wasp');
        const { far, finish } = await setUp((turn) => turn.patch(patch), {
          subTask: { writes: ['a.txt'], on_failure: 'degradable' },
        });
        const { statuses, paths, run } = await finish(TRUST);
        assert.deepEqual([statuses.t, paths, far.turns.length], ['failed', [], 3]);
        assert.match(subTaskOf(run).cause, /outside|inside \.git/);
      });
    }

    it('sends back a result that misses its schema', async () => {
      const result_schema = { type: 'object', properties: { count: { type: 'number' } }, required: ['count'] };
      const { far, finish } = await setUp(
        (turn) =>
          turn.index ? turn.answer('Here:\n```json\n{"count":2}\n```') : turn.artifact('r', { data: { count: 'two' } }),
        { subTask: { result_schema } },
      );
      assert.deepEqual(subTaskOf((await finish(TRUST)).run).report.result, { count: 2 });
      assert.match(far.turns[1].text, /does not fit its schema/);
      assert.equal(far.turns[1].contextId, far.turns[0].contextId);
    });

    it('sends back work that fails a gate, and replaces its patch', async () => {
      const plain = '--- /dev/null\n+++ b/plain.txt\n@@ -0,0 +1 @@\n+x\n';
      const added =
        'diff --git a/new.txt b/new.txt\nnew file mode 100644\n--- /dev/null\n+++ b/new.txt\n@@ -0,0 +1 @@\n+x\n';
      const { far, finish, engine, read } = await setUp((turn) =>
        turn.patch(turn.index ? patchOf('a.txt', 'one', 'good') : patchOf('a.txt', 'one', 'bad') + plain + added),
      );
      const evaluate = ({ patch }) => ({ passed: !patch.includes('bad'), feedback: 'No bad words.' });
      engine.additions.evaluators.push({ name: 'tone', when: 'gate', evaluate });
      const { run, status, paths } = await finish(TRUST);
      assert.deepEqual([status, paths, far.turns.length], ['complete', ['a.txt'], 2]);
      assert.match(far.turns[1].text, /No bad words/);
      await run.review.apply();
      assert.equal(read('a.txt'), 'good\n');
    });

    it('retries a task that failed, and notes a file that is only linked', async () => {
      const { far, finish } = await setUp((turn) =>
        turn.index
          ? turn.artifact('r', { url: `${far.url}/r.pdf`, filename: 'r.pdf' })
          : turn.status('FAILED', 'Disk full.'),
      );
      const { attempts, statuses, gaps } = await finish(TRUST);
      assert.deepEqual([attempts.t, statuses.t], [2, 'partial']);
      assert.match(far.turns[1].text, /Disk full/);
      assert.match(gaps.join(), /r\.pdf as a link/);
      assert.ok(!far.requests.some(({ path }) => path === '/r.pdf'));
    });

    it('is blocked, and cancelled, if it keeps asking when nobody can answer', async () => {
      const { far, finish } = await setUp((turn) => turn.status('INPUT_REQUIRED', 'Which?'), {
        host: { interactive: false },
      });
      const { statuses, attempts } = await finish(TRUST);
      assert.deepEqual([statuses.t, attempts.t, far.turns.length], ['blocked', 1, 2]);
      await eventually(() => assert.equal(far.cancelled.length, 1));
    });
  });

  describe('steering', () => {
    const held = (release: Promise<unknown>) => async (turn) => {
      turn.status('WORKING', 'Reading the file');
      await release;
      turn.patch(patchOf('a.txt', 'one', turn.index ? 'three' : 'two'));
    };

    it("shows progress, and passes on the user's message in the same context", async () => {
      const release = signal();
      const { far, start, read } = await setUp(held(release.fired));
      const run = await start(TRUST);
      await until(run, () => attemptOf(run)?.action === 'Reading the file');
      await run.send({ text: 'Make it three.' }, { subTask: 't' });
      release.fire();
      assert.equal((await outcome(run)).status, 'complete');
      assert.ok(notices(run).includes('Reading the file'));
      assert.match(far.turns[1].text, /job:t[^]*Make it three/);
      assert.equal(far.turns[1].contextId, far.turns[0].contextId);
      await run.review.apply();
      assert.equal(read('a.txt'), 'three\n');
    });

    for (const paused of [false, true]) {
      it(`cancels the task on Stop${paused ? ' of a paused run' : ''}`, async () => {
        const { far, start } = await setUp(held(forever));
        const run = await start(TRUST);
        await linked(run);
        if (paused) await run.pause();
        await run.stop(paused ? undefined : 't');
        assert.equal((await outcome(run)).statuses.t, 'stopped');
        await eventually(() => assert.deepEqual(far.cancelled, [far.turns[0].taskId]));
      });
    }

    it('cancels a task whose id comes only after the Stop', async () => {
      const release = signal();
      const { far, start } = await setUp((turn) => release.fired.then(() => held(forever)(turn)));
      const run = await start(TRUST);
      await eventually(() => assert.equal(far.turns.length, 1));
      await run.stop('t');
      release.fire();
      await eventually(() => assert.equal(far.cancelled.length, 1));
    });

    for (const endsMeanwhile of [false, true]) {
      it(`reattaches from another engine to a task that ${endsMeanwhile ? 'has ended' : 'still runs'}`, async () => {
        const release = signal();
        const { far, start, engine, newEngine } = await setUp(held(release.fired));
        await linked(await start(TRUST));
        await engine.dispose();
        if (endsMeanwhile) release.fire();
        const run = await newEngine().open();
        await run.resume(TRUST);
        if (!endsMeanwhile)
          await eventually(() => assert.ok(far.requests.some(({ rpc }) => rpc === 'SubscribeToTask')));
        release.fire();
        const { paths, attempts } = await outcome(run);
        assert.deepEqual([paths, attempts.t, far.turns.length, far.cancelled], [['a.txt'], 1, 1, []]);
      });
    }

    it('asks an open question again after a pause', async () => {
      const { far, start } = await setUp((turn) =>
        turn.index ? turn.answer(turn.text) : turn.status('INPUT_REQUIRED', 'Which?'),
      );
      const run = await start(TRUST);
      await asked(run);
      await run.pause();
      await run.resume();
      run.answer((await asked(run)).id, { kind: 'reply', text: 'That one.' });
      await run.settled();
      assert.deepEqual([subTaskOf(run).report.summary, far.turns.length], ['That one.', 2]);
    });

    it('picks a task up again when its stream breaks', async () => {
      const release = signal();
      const { far, start } = await setUp(held(release.fired));
      const run = await start(TRUST);
      await linked(run);
      far.dropConnections();
      release.fire();
      assert.deepEqual([(await outcome(run)).paths, far.turns.length], [['a.txt'], 1]);
    });

    it('pauses the run while a task is out of reach, and resumes with it', async function () {
      this.timeout(120_000);
      const release = signal();
      let down = false;
      const intercept = (_, response) => down && response.status(503).end();
      const { far, start } = await setUp(held(release.fired), { server: { intercept } });
      const run = await start(TRUST);
      await linked(run);
      down = true;
      far.dropConnections();
      assert.equal((await run.settled()).pause?.reason, 'outage');
      down = false;
      release.fire();
      await run.resume();
      assert.deepEqual([(await outcome(run)).paths, far.turns.length], [['a.txt'], 1]);
    });

    it('pauses again if it is resumed while the card cannot be read', async () => {
      const release = signal();
      let down = false;
      const intercept = (_, response) => down && response.status(503).end();
      const { far, start, engine } = await setUp(held(release.fired), { server: { intercept } });
      const run = await start(TRUST);
      await linked(run);
      await run.pause();
      down = true;
      // A card that was read a moment ago is remembered.
      const reach = { host: { trusted: () => true } as any, home: '', trust: true };
      const agent = (await engine.roster()).definitions.agents.find(({ name }) => name === 'far');
      await eventually(() => assert.rejects(probeRemote(agent, reach), /HTTP 503/));
      await run.resume();
      assert.equal((await run.settled()).pause?.reason, 'outage');
      assert.match(run.state.pause.cause, /far cannot be reached.*HTTP 503/);
      down = false;
      release.fire();
      await run.resume();
      const { paths, attempts } = await outcome(run);
      assert.deepEqual([paths, attempts.t, far.turns.length, far.cancelled], [['a.txt'], 1, 1, []]);
    });

    for (const fault of ['a lost connection', 'a closed window']) {
      it(`reports, and does not repeat, a send that ${fault} left in doubt`, async () => {
        const { far, start, engine } = await setUp(() => forever);
        const run = await start(TRUST);
        await eventually(() => assert.equal(far.turns.length, 1));
        if (fault === 'a lost connection') far.dropConnections();
        else await engine.dispose().then(() => run.resume());
        await run.settled();
        assert.match(subTaskOf(run).cause, /not known whether the message arrived/);
        assert.equal(far.turns.length, 1);
        assert.match(textOf(run.state.transcripts.get(attemptOf(run).id).entries[1].blocks), /job:t/);
      });
    }
  });
});
