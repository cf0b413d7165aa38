import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkout } from '../../.scripts/programs';
import type { Run } from '../../src/run/api';
import { journalFile } from '../../src/run/journal';
import { say, startScriptedServer } from '../../src/testing/scripted-server';
import { startCollector } from '../support/collector';
import { openSample, type Sample } from '../support/demo';

describe('the commands for stored runs', function () {
  this.timeout(120_000);
  let sample: Sample;
  let run: Run;

  before(async () => {
    sample = await openSample();
    run = await sample.play();
  });
  after(() => sample.close());

  const baton = (args: string, env = {}) =>
    new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
      const options = { cwd: sample.folder, env: { PATH: process.env.PATH, BATON_HOME: sample.home, ...env } };
      execFile(
        process.execPath,
        [join(checkout, 'dist/cli.js'), ...args.split(' ')],
        options,
        (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
    });

  it('lists runs, by status', async () => {
    assert.match(
      (await baton('runs')).stdout,
      new RegExp(`${run.state.id} .+ complete +5 +5 +\\$0\\.00 +\\(scripted demo\\) Add budgets`),
    );
    assert.deepEqual(JSON.parse((await baton('runs --status failed --json')).stdout), []);
  });

  it('queries the journal, and names what there is when nothing matches', async () => {
    assert.match(
      (await baton('log --agent writer --kind subTaskEnded')).stdout,
      /^ *[\d.]+s +docs +writer +subTaskEnded +complete +The README has.*\n$/,
    );
    const events = (await baton('log --sub-task option --kind toolEnded --status complete --json')).stdout
      .trim()
      .split('\n');
    assert.deepEqual(
      events.map((line) => JSON.parse(line).subTask),
      Array(5).fill('option'),
    );
    assert.match(
      (await baton('log --sub-task doc')).stderr,
      /No event matches.\nThis run has, as sub-task: budgets, report, option, docs, review/,
    );
  });

  it('exports Markdown, to stdout or a file', async () => {
    const { stdout } = await baton('export');
    assert.match(stdout, /^# Add budgets/);
    await baton('export -o run.md');
    assert.equal(readFileSync(join(sample.folder, 'run.md'), 'utf8'), stdout);
  });

  it('signs a receipt, which verifies here, and elsewhere against the fingerprint', async () => {
    const { stdout, stderr } = await baton('receipt');
    writeFileSync(join(sample.folder, 'receipt.json'), stdout);
    writeFileSync(join(sample.folder, 'edited.json'), stdout.replace('Add budgets', 'Add nothing'));
    const elsewhere = { BATON_HOME: join(sample.home, 'other') };
    const signer = /--signer \w+/.exec(stderr)![0];
    assert.match((await baton('verify receipt.json')).stdout, /is valid[^]+events match/);
    assert.equal((await baton('verify edited.json')).code, 1);
    assert.equal((await baton('verify receipt.json', elsewhere)).code, 1);
    const checked = await baton(`verify receipt.json ${signer} --journal ${journalFile(run.folder)}`, elsewhere);
    assert.deepEqual([checked.code, /events match/.test(checked.stdout)], [0, true]);
  });

  it('sends a trace after a run only if an endpoint is set, and survives a refusal', async () => {
    const [stub, server] = await Promise.all([startCollector(), startScriptedServer(() => say('Hello.'))]);
    const tracing = {
      OTEL_EXPORTER_OTLP_ENDPOINT: stub.url,
      OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
      OTEL_EXPORTER_OTLP_HEADERS: 'x-team=ledger',
      OTEL_SERVICE_NAME: 'nightly',
    };
    try {
      assert.match((await baton('export --traces')).stderr, /Tracing is off/);
      assert.equal((await baton('run Greet', { ...server.env, ...tracing })).code, 0);
      assert.deepEqual(
        stub.spans().map(({ name }) => name.split(' ')[0]),
        ['run', 'invoke_agent', 'chat'],
      );
      assert.equal(stub.requests[0]!.headers['x-team'], 'ledger');
      assert.match(stub.requests[0]!.body.toString(), /"nightly"/);

      stub.reply.status = 403;
      const refused = await baton('run Greet', { ...server.env, ...tracing });
      assert.deepEqual([refused.code, /did not take the traces \(Forbidden\)/.test(refused.stderr)], [0, true]);
      stub.reply.status = 200;
      assert.match(
        (await baton('export --traces', { ...tracing, OTEL_EXPORTER_OTLP_PROTOCOL: '' })).stderr,
        /Sent 3 spans/,
      );
    } finally {
      stub.close();
      await server.close();
    }
  });
});
