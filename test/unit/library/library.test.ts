import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  assertCalled,
  assertChanged,
  assertJudged,
  assertSays,
  assertSucceeded,
  call,
  canned,
  cannedJudge,
  choosing,
  createTestBaton,
  say,
  stall,
} from '../../../src/testing';

describe('the library', () => {
  let baton;
  afterEach(() => baton.close());
  const writer = canned('Wrote it.', { files: { 'a.txt': 'new\n' } });

  it('coordinates a task, gives all its events in order, and applies nothing', async () => {
    const plan = call('Plan', { sub_tasks: [{ id: 'a', specialist: 'coder', description: 'Write.' }] });
    baton = await createTestBaton({
      agents: { coder: writer },
      coordinator: ({ turn }) => (turn ? say('All done.') : plan),
    });
    const task = await baton.coordinate('Do it.');
    const kinds: string[] = [];
    for await (const { kind } of task.events()) kinds.push(kind);
    const result = await task.result();
    assert.deepEqual(
      [result.agent, result.text, result.success, result.duration > 0],
      ['coordinator', 'All done.', true, true],
    );
    assert.deepEqual(
      kinds.filter((kind) => !['streamed', 'acting'].includes(kind)),
      task.run.events().map(({ kind }) => kind),
    );
    assert.ok(kinds.includes('streamed') && !existsSync(join(baton.folder, 'a.txt')));
    assertChanged(result, ['a.txt']);
    assert.deepEqual(
      (await baton.query(result.metadata.run, { agent: 'coder', kind: 'attemptEnded' })).map(({ subTask }) => subTask),
      ['a'],
    );
  });

  it('lists agents with the cause of unavailability', async () => {
    baton = await createTestBaton({
      files: { '.baton/agents.yaml': 'agents:\n  far: { description: x, model: nowhere/x }\n' },
    });
    const agents = await baton.agents();
    assert.match(agents.find(({ name }) => name === 'far').cause, /no model provider "nowhere"/);
    assert.deepEqual(
      agents
        .filter(({ available }) => available)
        .map(({ name }) => name)
        .toSorted(),
      ['coder', 'explorer', 'reviewer'],
    );
    await assert.rejects(baton.call({ agent: 'far', task: 'x' }), /unavailable/);
  });

  it('streams one agent, and stops it when the reader leaves or the signal aborts', async () => {
    baton = await createTestBaton({ agents: { talker: 'Hello there.', slow: () => [say('Wait'), stall()] } });
    const pieces: any[] = [];
    for await (const piece of baton.stream({ agent: 'talker', task: 'Talk.' })) pieces.push(piece);
    assertSucceeded(pieces.pop());
    assert.equal(pieces.join(''), 'Hello there.');
    for await (const _ of baton.stream({ agent: 'slow', task: 'Talk.' })) break;
    assert.equal((await baton.runs())[0].status, 'stopped');
    assert.equal(
      (await baton.call({ agent: 'slow', task: 'Talk.' }, { signal: AbortSignal.timeout(300) })).metadata.status,
      'stopped',
    );
  });

  it('runs steps in parallel, as a pipeline and by route', async () => {
    const triage = choosing(
      [['crash', canned('A bug.', { result: { bug: true } })]],
      canned('No bug.', { result: { bug: false } }),
    );
    baton = await createTestBaton({
      agents: {
        coder: writer,
        triage,
        stuck: canned('Cannot.', { status: 'blocked' }),
        echo: (request) => canned(request.text)(request),
      },
    });
    const step = (agent: string, task = 'Go.') => ({ agent, task });
    const [good, bad] = await baton.parallel([step('coder'), step('stuck')]);
    assert.deepEqual([good.success, bad.success, good.metadata.usage.cost > 0], [true, false, true]);
    assert.throws(() => assertSucceeded(bad), /stuck ended as blocked/);
    assertSays(
      (await baton.pipeline([step('coder'), { ...step('echo'), files: ['a.txt'] }], { context: 'Be kind.' }))[1],
      /Be kind\.[^]*Wrote it\.[^]*new/,
    );
    assert.equal((await baton.pipeline([step('stuck'), step('echo')]))[1].metadata.status, 'skipped');
    const route = (task: string) =>
      baton.route({
        first: { ...step('triage', task), resultSchema: { type: 'object' } },
        cases: [{ field: 'bug', equals: true, agent: 'coder' }],
        fallback: step('echo'),
      });
    assert.deepEqual([(await route('A crash.')).agent, (await route('A wish.')).agent], ['coder', 'echo']);
  });

  it('offers an added tool only to its agents, checks its input, and asks before one that has effects', async () => {
    const asked: string[] = [];
    const uses = (request) =>
      request.turn
        ? canned(request.results.map(({ text }) => text).join('|'))(request)
        : [call('Ship', { n: 1 }), call('Ship', { n: 'x' })];
    baton = await createTestBaton({
      agents: { coder: uses, explorer: uses },
      ask: ({ subject }: any) => (asked.push(subject), { kind: 'allow', scope: 'once' }),
    });
    const tool = {
      name: 'Ship',
      description: 'Ships.',
      inputSchema: { type: 'object', properties: { n: { type: 'number' } } },
      agents: ['coder'],
      run: ({ n }, { agent }) => `${agent} shipped ${n}`,
    };
    await baton.addTool(tool);
    await assert.rejects(baton.addTool({ ...tool, name: 'Read' }), /already/);
    const [offered, withheld] = await baton.parallel([
      { agent: 'coder', task: 'Go.' },
      { agent: 'explorer', task: 'Go.' },
    ]);
    assertSays(offered, /coder shipped 1\|The input does not fit Ship/);
    assertCalled(offered, 'Ship');
    assertSays(withheld, 'not one of your tools');
    assert.deepEqual(asked, ['{"n":1}']);
  });

  it('runs added evaluators, and judges on request', async () => {
    baton = await createTestBaton({ agents: { coder: writer }, judge: cannedJudge({ scores: { clarity: 0.5 } }) });
    await baton.addEvaluator({
      name: 'patch',
      evaluate: ({ patch }) => ({ passed: patch.includes('+new'), feedback: 'Looked.' }),
    });
    const result = await baton.call({ agent: 'coder', task: 'Go.' });
    assert.deepEqual(
      result.metadata.verdicts.map(({ evaluator, passed }) => [evaluator, passed]),
      [['patch', true]],
    );
    await assertJudged(baton, result, { rubric: 'Clear?', thresholds: { clarity: 0.5 } });
    await assert.rejects(
      assertJudged(baton, result, { rubric: 'Clear?', thresholds: { clarity: 0.9 } }),
      /clarity scored 0\.5/,
    );
  });

  it('feeds a journal store, reads a run back from it, and reports one that fails', async () => {
    const kept: any[] = [];
    baton = await createTestBaton({ agents: { coder: writer } });
    await baton.addJournalStore({
      append: async (event) => void kept.push(event),
      read: async (id) => (id === 'elsewhere' ? kept : []),
    });
    const { run } = await baton.call({ agent: 'coder', task: 'Go.' });
    assert.deepEqual(
      kept.map(({ kind }) => kind),
      run.events().map(({ kind }) => kind),
    );
    assert.equal((await baton.query('elsewhere', { kind: 'runEnded' })).length, 1);
    await baton.addJournalStore({ append: () => Promise.reject(new Error('Disk full.')) });
    await assert.rejects(baton.call({ agent: 'coder', task: 'Go.' }), /journal store missed.*Disk full/);
  });

  it('recalls from an added memory store', async () => {
    const files = { '.baton/agents.yaml': 'agents:\n  coder: { memory: local }\n' };
    baton = await createTestBaton({
      files,
      agents: { coder: (request) => canned(request.prompt)(request) },
      scribe: () => call('Remember', { facts: ['New.'] }),
    });
    const added: unknown[] = [];
    await baton.setMemoryStore({ read: async () => 'Old fact.', add: async (...given) => void added.push(given) });
    assertSays(await baton.call({ agent: 'coder', task: 'Go.' }), 'Old fact.');
    assert.deepEqual(added, [['local', 'coder', ['New.']]]);
  });
});
