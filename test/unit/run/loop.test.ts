import assert from 'node:assert/strict';
import * as z from 'zod';
import {
  call,
  outcome,
  plan,
  rawCall,
  report,
  say,
  scenario,
  signal,
  task,
  think,
  until,
  useScenarios,
  write,
} from '../../support/scenario';

const once = plan(task('a', { on_failure: 'degradable' }));
const causeOf = (run) => run.state.subTasks.get('a').cause;

/** A tool that the test controls. */
function waitingTool(effect = 'external') {
  const [entered, released] = [signal(), signal()];
  const state = { calls: 0 };
  const tool = {
    name: 'Wait',
    description: 'Waits.',
    input: z.object({}),
    effect,
    title: () => 'Wait',
    run: async () => (state.calls++, entered.fire(), await released.fired, 'waited'),
  };
  return {
    entered,
    released,
    state,
    setup: { host: { tools: [tool] }, definitions: { agents: { coder: { tools: ['Wait', 'Write'] } } } },
  };
}

describe('the agent loop', () => {
  useScenarios();

  it('carries on after max_tokens, and never runs a call that was cut off', async () => {
    const cut = {
      blocks: [write('whole.txt'), rawCall('Write', '{"file_path":"cut.txt","content":"ha')],
      stop: 'max_tokens',
    };
    const s = await scenario({
      script: {
        lead: [once, { blocks: [say('The first half, ')], stop: 'max_tokens' }, say('and the second.')],
        a: [cut, report()],
      },
    });
    const { paths, final_answer } = await s.finish();
    assert.deepEqual([paths, final_answer], [['whole.txt'], 'The first half, and the second.']);
    assert.match(s.requestsOf('a')[1].lastText, /cut off/);
  });

  it('resends a paused turn, and asks again after a schema failure', async () => {
    const s = await scenario({
      script: {
        lead: [
          { blocks: [say('One. ')], stop: 'pause_turn' },
          { blocks: [plan(task('a'))], stop: 'schema_enforcement_failed' },
          say('Two.'),
        ],
      },
    });
    const { status, final_answer, paths } = await s.finish();
    assert.deepEqual([status, final_answer, paths], ['complete', 'One. Two.', []]);
  });

  it('fails with the cause on a refusal', async () => {
    const s = await scenario({
      script: { lead: [once], a: { blocks: [say('No')], stop: 'refusal', stopDetail: 'Against policy.' } },
    });
    assert.match(causeOf((await s.finish()).run), /refused.*Against policy/);
  });

  it('warns before the last turn, then fails at maxTurns', async () => {
    const s = await scenario({
      definitions: { agents: { coder: { maxTurns: 3 } } },
      script: { lead: [once], a: ({ turn }) => write(`${turn}.txt`) },
    });
    const { run, paths } = await s.finish();
    assert.deepEqual([s.requestsOf('a').length, paths], [3, []]);
    assert.match(s.requestsOf('a')[2].lastText, /last turn/);
    assert.match(causeOf(run), /maxTurns is 3/);
  });

  for (const [kind, malformed] of Object.entries({
    'broken JSON': rawCall('Write', '{"file_path": oops}'),
    'wrong arguments': call('Write', { path: 'x' }),
  })) {
    it(`fails early when the model repeats a call with ${kind}`, async () => {
      const s = await scenario({ script: { lead: [once], a: malformed } });
      assert.match(causeOf((await s.finish()).run), /same failing Write call 3 times/);
      assert.equal(s.requestsOf('a').length, 3);
    });
  }

  it('delivers a message that is sent during a tool call once, at the next turn', async () => {
    const wait = waitingTool();
    const s = await scenario({ ...wait.setup, script: { lead: [once], a: [call('Wait'), write('x.txt'), report()] } });
    const run = await s.start();
    await wait.entered.fired;
    await run.send({ text: 'Use semicolons.' }, { subTask: 'a' });
    wait.released.fire();
    await run.settled();
    assert.deepEqual(
      s.requestsOf('a').map(({ text }) => text.split('Use semicolons.').length - 1),
      [0, 1, 1],
    );
  });

  it('does not let a Report pass a message by', async () => {
    const [asked, sent] = [signal(), signal()];
    const s = await scenario({
      script: {
        lead: [once],
        a: [async () => (asked.fire(), await sent.fired, report()), [write('wanted.txt'), report()]],
      },
    });
    const run = await s.start();
    await asked.fired;
    await run.send({ text: 'One more file.' }, { subTask: 'a' });
    sent.fire();
    assert.deepEqual((await outcome(run)).paths, ['wanted.txt']);
  });

  it('stops while a tool never returns, sends nothing more, and later continues with a valid history', async () => {
    const wait = waitingTool();
    const s = await scenario({
      ...wait.setup,
      script: {
        lead: [[think('Plan.'), plan(task('a'), task('b', { dependencies: ['a'] }))]],
        a: [[think('Go.'), write('early.txt'), call('Wait')], report()],
      },
    });
    const run = await s.start();
    await wait.entered.fired;
    await run.stop();
    const stopped = await outcome(run);
    assert.deepEqual(
      [stopped.status, stopped.statuses, stopped.paths, s.server.requests.length],
      ['stopped', { a: 'stopped', b: 'stopped' }, [], 2],
    );
    await run.resume();
    const { status, paths } = await outcome(run);
    assert.deepEqual([status, paths], ['complete', ['b.txt', 'early.txt']]);
    assert.match(s.requestsOf('a')[1].results[1].text, /interrupted/);
  });

  it('resumes in another process with no finished call repeated, and does not rerun what was in flight', async () => {
    const wait = waitingTool();
    const s = await scenario({
      ...wait.setup,
      script: {
        lead: [[think('Plan.'), plan(task('done'), task('a', { dependencies: ['done'] }))]],
        a: [[think('Go.'), write('early.txt'), call('Wait')], report()],
      },
    });
    const first = await s.start();
    await wait.entered.fired;
    const other = await s.newEngine().open(first.state.id);
    await assert.rejects(other.resume(), /Another window or terminal/);
    await s.engine.dispose();
    await other.refresh();
    assert.equal(other.state.pause.reason, 'interrupted');
    await other.resume();
    const { status, paths, attempts } = await outcome(other);
    assert.deepEqual([status, paths, attempts], ['complete', ['done.txt', 'early.txt'], { done: 1, a: 1 }]);
    assert.deepEqual([wait.state.calls, s.server.requests.length], [1, 5]);
    assert.match(s.requestsOf('a')[1].results[1].text, /Outcome unknown/);
  });

  it('keeps a reply that is in flight when the user pauses', async () => {
    const [asked, paused] = [signal(), signal()];
    const s = await scenario({
      script: { lead: [once], a: [async () => (asked.fire(), await paused.fired, write('kept.txt')), report()] },
    });
    const run = await s.start();
    await asked.fired;
    await until(run, (state) => state.plans.get('p1').state === 'accepted');
    const pausing = run.pause();
    paused.fire();
    await pausing;
    assert.deepEqual([run.state.status, s.requestsOf('a').length], ['paused', 1]);
    await run.resume();
    assert.deepEqual([(await outcome(run)).paths, s.requestsOf('a').length], [['kept.txt'], 2]);
  });

  it('compacts a long history into its assignment and a summary, with no signed block left', async () => {
    const big = { blocks: [think('Much to do.'), write('first.txt')], usage: { input: 300_000 } };
    const s = await scenario({
      script: { lead: [once], a: [big, say('I wrote first.txt.'), [think('On.'), write('second.txt')], report()] },
    });
    const { paths } = await s.finish();
    const [, summarising, next] = s.requestsOf('a');
    assert.match(summarising.lastText, /replaced by your summary/);
    assert.deepEqual([next.body.messages.length, paths], [1, ['first.txt', 'second.txt']]);
    assert.match(next.prompt, /job:a[^]*I wrote first\.txt/);
  });

  it("keeps the user's message to a specialist through compaction", async () => {
    let run;
    async function big() {
      await run.send({ text: 'Use tabs.' }, { subTask: 'a' });
      return { blocks: [write('first.txt')], usage: { input: 300_000 } };
    }
    const s = await scenario({ script: { lead: [once], a: [big, say('Summary.'), report()] } });
    run = await s.start();
    await run.settled();
    assert.match(s.requestsOf('a')[2].prompt, /job:a[^]*Use tabs\.[^]*Summary/);
  });

  it('recovers when the provider says that the prompt is too long', async () => {
    const tooLong = { status: 400, message: 'prompt is too long: 1200000 tokens > 1000000 maximum' };
    const s = await scenario({ script: { lead: [once], a: [write('first.txt'), tooLong, say('Summary.'), report()] } });
    const { status, paths } = await s.finish();
    assert.deepEqual([status, paths, s.requestsOf('a')[2].tools], ['complete', ['first.txt'], []]);
  });
});
