import assert from 'node:assert/strict';
import {
  call,
  outcome,
  plan,
  report,
  say,
  scenario,
  signal,
  stall,
  task,
  useScenarios,
  write,
} from '../../support/scenario';

/** A model that never finishes, and uses every output token that it is allowed. */
const spendthrift = ({ body, index }) => ({ blocks: [write(`${index}.txt`)], usage: { output: body.max_tokens } });
const many = (count: number) => plan(task('e', { for_each: Array.from({ length: count }, (_, n) => `${n}`) }));

describe('spend and limits', () => {
  useScenarios();

  it('pauses under the cap with calls in flight counted, and goes on when given more', async () => {
    let thrifty = false;
    const s = await scenario({
      script: { lead: [many(8)], e: (request) => (thrifty ? report() : spendthrift(request)) },
    });
    const { run, status, usage, cause } = await s.finish({ budget: 1 });
    assert.deepEqual([status, run.state.pause.reason], ['paused', 'budget']);
    assert.ok(usage.cost <= 1 && usage.cost > 0.8, `spent ${usage.cost}`);
    assert.match(cause, /budget of \$1\.00/);
    thrifty = true;
    await run.resume({ budget: 2 });
    const resumed = await outcome(run);
    assert.deepEqual([resumed.status, new Set(Object.values(resumed.attempts))], ['complete', new Set([1])]);
  });

  it('does not starve parallel work: 32 requests are in flight under the default cap', async () => {
    const all = signal();
    let arrived = 0;
    const s = await scenario({
      script: { lead: [many(32)], e: async () => (++arrived === 32 && all.fire(), await all.fired, report()) },
    });
    assert.equal((await s.finish({ concurrency: 32 })).status, 'complete');
  });

  it('fails an agent at its own cap, which covers what it delegates, and lets the run go on', async () => {
    const s = await scenario({
      definitions: {
        agents: {
          thrifty: { description: 'x', tools: ['Write'], budget: 0.2 },
          boss: { description: 'x', fleet: ['coder'], budget: 0.3 },
        },
      },
      script: {
        lead: [plan(task('a', { specialist: 'thrifty' }), task('boss', { specialist: 'boss' }), task('b'))],
        a: spendthrift,
        boss: [plan(task('child')), report()],
        child: spendthrift,
      },
    });
    const { run, statuses } = await s.finish();
    const costOf = (prefix: string) =>
      [...run.state.attempts.values()]
        .filter(({ subTask }) => subTask?.startsWith(prefix))
        .reduce((sum, { usage }) => sum + usage.cost, 0);
    assert.deepEqual([statuses.a, statuses.b, statuses['boss/child']], ['failed', 'complete', 'failed']);
    assert.match(run.state.subTasks.get('a').cause, /budget of thrifty, \$0\.20/);
    assert.ok(costOf('a') <= 0.2 && costOf('boss') <= 0.3);
  });

  it('caps a model with no known price by tokens, and says so', async () => {
    const s = await scenario({
      definitions: { limits: { unpricedTokens: 100_000 } },
      script: { lead: [plan(task('a'))], a: spendthrift },
    });
    const { run, status, usage } = await s.finish({ model: 'anthropic/unheard-of' });
    assert.equal(status, 'paused');
    assert.ok(usage.unpriced <= 100_000 && usage.unpriced > 50_000);
    assert.match(run.state.notices[0].text, /unheard-of has no known price.*100\.0k/);
  });

  it('sets money aside for a web search, and pauses if there is too little', async () => {
    const searches = ['one', 'two'].map((query) => call('WebSearch', { query }));
    const s = await scenario({
      definitions: { agents: { explorer: { tools: ['WebSearch'] } } },
      script: { lead: [searches] },
    });
    const { run } = await s.finish({ agent: 'explorer', allow: ['WebSearch'], budget: 0.15 });
    assert.deepEqual([run.state.pause?.reason, s.server.requests.length], ['budget', 1]);
  });

  it('tells agents of an advisory budget', async () => {
    const s = await scenario({
      definitions: { limits: { advisoryTokens: 40_000 } },
      script: { lead: [plan(task('a'))] },
    });
    await s.finish();
    assert.ok(s.server.requests.every(({ system }) => system.includes('40000 tokens')));
  });

  it('stops agents that always delegate at the depth limit, by name', async () => {
    const delegate = ({ turn }) => (turn ? report() : plan(task('again', { specialist: 'boss' })));
    const s = await scenario({
      definitions: { agents: { boss: { description: 'x', fleet: ['boss'] } } },
      script: { lead: [plan(task('again', { specialist: 'boss' }))], again: delegate },
    });
    const { statuses } = await s.finish();
    assert.equal(Object.keys(statuses).length, 2);
    assert.ok(
      s.server.requests.some(({ results }) => /limit of 3 levels \(limits\.depth\)/.test(results[0]?.text ?? '')),
    );
  });

  it('stops a coordinator that plans for ever', async () => {
    const s = await scenario({
      definitions: { coordinator: { maxTurns: 4 } },
      script: { lead: ({ turn }) => plan(task(`t${turn}`)) },
    });
    const { status, cause, paths } = await s.finish();
    assert.deepEqual([status, paths.length], ['failed', 4]);
    assert.match(cause, /maxTurns is 4/);
  });

  it('pauses at the time limit', async () => {
    const s = await scenario({
      definitions: { limits: { minutes: 0.002 }, coordinator: { maxTurns: 10_000 } },
      script: { lead: ({ turn }) => call('Glob', { pattern: `${turn}` }) },
    });
    const { status, cause } = await s.finish();
    assert.equal(status, 'paused');
    assert.match(cause, /limits\.minutes/);
  });

  it('bills a request that was stopped after it began', async () => {
    const began = signal();
    const s = await scenario({ script: { lead: [[say('Let me see'), stall()]] } });
    const run = await s.start();
    run.subscribe(({ kind }) => kind === 'streamed' && began.fire());
    await began.fired;
    await run.stop();
    assert.ok(run.state.usage.cost > 0);
  });
});
