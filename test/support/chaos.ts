/** One seeded run of the built CLI on a random plan, with faults on the wire, SIGKILL at random points and a tight budget. */
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { spawnBaton } from './cli';
import {
  blocked,
  call,
  drop,
  edit,
  httpError,
  plan,
  rawCall,
  report,
  say,
  scenario,
  streamError,
  task,
  think,
  whoAsks,
  write,
} from './scenario';

const HANG_MS = 120_000;
/** The default model's dollars for a token. */
const PRICE = { input: 2e-6, output: 10e-6 };

const often = <T>(usual: T, ...rare: T[]) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 4 }, fc.constantFrom(...rare));
const job = fc.record({
  after: fc.array(fc.nat(), { maxLength: 2 }),
  on_failure: often('required', 'optional', 'degradable'),
  fate: often('succeeds', 'failsOnce', 'failsAlways'),
  runsCommand: often(false, true),
});
const trial = fc.record({
  jobs: fc.array(job, { minLength: 1, maxLength: 7 }),
  concurrency: fc.integer({ min: 1, max: 5 }),
  budget: fc.constantFrom(0.05, 0.15, 5, 5),
  /** For each process in turn: after how many requests it is killed, and how many milliseconds later. */
  kills: fc.array(fc.tuple(fc.integer({ min: 1, max: 8 }), fc.nat(40)), { maxLength: 3 }),
  faults: fc.infiniteStream(often('none', '429', '529', 'reset', 'cut', 'error')),
  outputs: fc.infiniteStream(fc.integer({ min: 20, max: 1500 })),
});

const sharedFile = (lines: string[]) => lines.map((line) => `${line}\n-\n-\n`).join('');

function replyTo(request, jobs): any[] {
  const who = whoAsks(request);
  const entries = jobs.map(({ id, dependencies, on_failure }) =>
    task(id, { dependencies, on_failure, files: ['shared.txt'] }),
  );
  if (who === 'lead') return [request.turn ? say('The answer.') : plan(...entries)];
  const { fate, runsCommand } = jobs.find(({ id }) => id === who);
  if (request.turn === 0)
    return [write(`${who}.txt`), ...(runsCommand ? [call('Bash', { command: `echo ran >> ${who}.log` })] : [])];
  const fails = fate === 'failsAlways' || (fate === 'failsOnce' && !request.prompt.includes('earlier attempt'));
  return [edit('shared.txt', `${who} open`, `${who} done`), fails ? blocked() : report()];
}

function spoil(fault: string, blocks: any[]) {
  if (fault === '429') return httpError(429, { headers: { 'retry-after-ms': '5' } });
  if (fault === '529') return httpError(529, { headers: { 'retry-after-ms': '5' } });
  if (fault === 'reset') return [drop()];
  const last = blocks.at(-1);
  const end = fault === 'cut' ? drop() : streamError();
  return [...blocks.slice(0, -1), ...(last.json ? [rawCall(last.name, last.json[0].slice(0, -20), end)] : [last, end])];
}

function expectedStatuses(jobs): Record<string, string> {
  const statuses: Record<string, string> = {};
  const holdsBack = (id: string) =>
    statuses[id] === 'skipped' ||
    (statuses[id] === 'blocked' && jobs.find((other) => other.id === id).on_failure === 'required');
  for (const { id, dependencies, fate, on_failure } of jobs) {
    const succeeds = fate === 'succeeds' || (fate === 'failsOnce' && on_failure === 'required');
    statuses[id] = dependencies.some(holdsBack) ? 'skipped' : succeeds ? 'complete' : 'blocked';
  }
  return statuses;
}

export async function chaosRun(seed: number) {
  const [{ jobs: drawn, concurrency, kills, faults, outputs, ...rest }] = fc.sample(trial, {
    seed,
    numRuns: 1,
    unbiased: true,
  });
  const jobs = drawn.map((one, n) => ({
    ...one,
    id: `t${n}`,
    dependencies: n ? [...new Set(one.after.map((k) => `t${k % n}`))] : [],
  }));
  const tally = { requests: 0, faults: 0, kills: 0, budgetPauses: 0 };
  let { budget } = rest;
  let billed = 0;
  let onRequest = () => {};

  function answer(request) {
    onRequest();
    tally.requests++;
    const blocks = [think(`reply ${request.index}`), ...replyTo(request, jobs)];
    const usage = {
      input: Math.ceil(JSON.stringify(request.body).length / 4),
      output: Math.min(outputs.next().value, request.body.max_tokens),
    };
    const fault = faults.next().value;
    if (fault === 'none' || fault === 'cut' || fault === 'error')
      billed += usage.input * PRICE.input + (fault === 'none' ? usage.output * PRICE.output : 0);
    assert.ok(billed <= budget, `$${billed} was billed under a cap of $${budget}`);
    if (fault === 'none') return { blocks, usage };
    tally.faults++;
    const spoiled = spoil(fault, blocks);
    return Array.isArray(spoiled) ? { blocks: spoiled, usage } : spoiled;
  }

  const script = Object.fromEntries(['lead', ...jobs.map(({ id }) => id)].map((who) => [who, answer]));
  const s = await scenario({ files: { 'shared.txt': sharedFile(jobs.map(({ id }) => `${id} open`)) }, script });
  const env = { TMPDIR: join(s.root, '..', 'tmp') };
  mkdirSync(env.TMPDIR);

  async function launch(args: string[], [requests, delay] = [Infinity, 0]) {
    const { child, result } = spawnBaton(s, args, { env });
    onRequest = () => void (--requests === 0 && setTimeout(() => child.kill('SIGKILL'), delay));
    const watchdog = setTimeout(() => (s.server.faults.push(`baton ${args[0]} hung`), child.kill('SIGKILL')), HANG_MS);
    const ended = await result.finally(() => clearTimeout(watchdog));
    assert.deepEqual(s.server.faults, []);
    return ended;
  }

  let result;
  for (let turn = 0; !result || result.status === 'paused'; turn++) {
    assert.ok(turn < 20, `the run never ends: ${result?.cause}`);
    const flags = ['--json', '--budget', `${budget}`, '--concurrency', `${concurrency}`, '--allow', 'Bash'];
    const { stdout, stderr, code } = await launch([...(turn ? ['resume'] : ['run', 'Go.']), ...flags], kills[turn]);
    if (code === null) tally.kills++;
    else assert.ok(stdout, stderr);
    result = code === null ? undefined : JSON.parse(stdout);
    assert.ok(!result || result.usage.cost <= budget, `$${result?.usage.cost} was counted under a cap of $${budget}`);
    if (!/budget/.test(result?.cause ?? '')) continue;
    budget *= 2;
    tally.budgetPauses++;
  }

  const expected = expectedStatuses(jobs);
  assert.deepEqual(Object.fromEntries(result.sub_tasks.map(({ id, status }) => [id, status])), expected, result.cause);
  for (const { id, attempts } of result.sub_tasks) {
    const { fate, on_failure } = jobs.find((one) => one.id === id);
    assert.equal(
      attempts,
      expected[id] === 'skipped' ? 0 : fate !== 'succeeds' && on_failure === 'required' ? 2 : 1,
      `attempts of ${id}`,
    );
  }

  const run = await s.engine.open();
  const asked = s.server.requests.map(({ body }) =>
    createHash('sha1')
      .update(
        JSON.stringify([body.system, body.messages], (key, value) => (key === 'cache_control' ? undefined : value)),
      )
      .digest('hex'),
  );
  for (const { blocks } of run.events().filter(({ kind }) => kind === 'replied')) {
    const index = Number(blocks[0].thinking.slice('reply '.length));
    assert.equal(asked.lastIndexOf(asked[index]), index, `the finished request ${index} was made again`);
  }

  await run.review.apply();
  assert.equal(
    s.read('shared.txt'),
    sharedFile(jobs.map(({ id }) => `${id} ${expected[id] === 'complete' ? 'done' : 'open'}`)),
  );
  for (const { id } of jobs) {
    assert.equal(existsSync(join(s.root, `${id}.txt`)), expected[id] === 'complete', `${id}.txt`);
    if (existsSync(join(s.root, `${id}.log`))) assert.equal(s.read(`${id}.log`), 'ran\n');
  }
  return tally;
}
