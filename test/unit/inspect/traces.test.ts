import assert from 'node:assert/strict';
import { collectorFrom } from '../../../src/inspect/collector';
import { sendTraces } from '../../../src/inspect/traces';
import { noUsage } from '../../../src/protocol/usage';
import { startCollector, type CollectorStub } from '../../support/collector';
import { openSample } from '../../support/demo';
import { SETTINGS, storedRun } from '../../support/stored-run';

const lead = { attempt: 'a1', agent: 'coordinator' };
const started = { kind: 'attemptStarted', role: 'lead', model: { resolved: 'anthropic/m' }, ...lead } as const;
const lost = { kind: 'requestLost', cause: 'Overloaded.', usage: noUsage(), retried: true, ...lead } as const;
const ended = { kind: 'runEnded', status: 'failed', answer: '', gaps: [] as string[] } as const;

describe('traces', () => {
  let stub: CollectorStub;
  const json = () => ({ url: `${stub.url}/v1/traces`, protocol: 'http/json' });
  beforeEach(async () => (stub = await startCollector()));
  afterEach(() => stub.close());

  it('nest a run, its sub-tasks, attempts, requests and calls, and carry no content', async () => {
    const sample = await openSample();
    try {
      const run = await sample.play();
      const count = await sendTraces(run, json(), 'all');
      const spans = stub.spans();
      const pathOf = (span: any): string => {
        const parent = spans.find(({ spanId }) => spanId === span.parentSpanId);
        if (!parent) return span.name;
        assert.ok(BigInt(parent.startTimeUnixNano) <= BigInt(span.startTimeUnixNano), span.name);
        assert.ok(BigInt(parent.endTimeUnixNano) >= BigInt(span.endTimeUnixNano), span.name);
        return `${pathOf(parent)} > ${span.name}`;
      };
      const paths = spans.map(pathOf);
      assert.equal(new Set(spans.map(({ spanId }) => spanId)).size, count);
      assert.equal(new Set(spans.map(({ traceId }) => traceId)).size, 1);
      for (const path of [
        'run > invoke_agent coordinator > execute_tool Plan',
        'run > sub-task docs > invoke_agent writer > chat scripted-demo',
        'run > sub-task docs > invoke_agent writer > execute_tool Edit',
        'run > check test',
      ])
        assert.ok(paths.includes(path), `${path} among\n${paths.join('\n')}`);
      assert.equal(paths.filter((path) => /> sub-task \w+$/.test(path)).length, 5);
      const output = spans.reduce(
        (sum, { attributes }) => sum + Number(attributes['gen_ai.usage.output_tokens'] ?? 0),
        0,
      );
      assert.equal(output, run.state.usage.output);
      assert.doesNotMatch(stub.requests[0]!.body.toString(), /--budget|\.js|README|node --test|ledger/);
    } finally {
      await sample.close();
    }
  });

  it('tell an interruption from a failure, with one trace for each stretch of work', async () => {
    const run = await storedRun('Task', [
      started,
      { kind: 'runPaused', reason: 'interrupted', cause: 'The window closed.' },
      { kind: 'runResumed', settings: SETTINGS },
      lost,
      ended,
    ]);
    await sendTraces(run, json(), 'all');
    const spans = stub.spans();
    assert.deepEqual(
      spans.map(({ name, attributes, status }) => `${name}: ${attributes['baton.status']} ${status.code}`),
      [
        'run: interrupted 0',
        'invoke_agent coordinator: interrupted 0',
        'run: failed 2',
        'invoke_agent coordinator: failed 2',
        'chat m: failed 2',
      ],
    );
    assert.equal(new Set(spans.map(({ traceId }) => traceId)).size, 2);
  });

  it('go out once, again after a refusal, and with the same ids on request', async () => {
    const run = await storedRun('Task', [ended]);
    stub.reply.status = 401;
    await assert.rejects(sendTraces(run, json(), 'unsent'), /did not take the traces \(Unauthorized\)/);
    stub.reply.status = 200;
    assert.deepEqual((await Promise.all([1, 2].map(() => sendTraces(run, json(), 'unsent')))).sort(), [0, 1]);
    assert.equal(await sendTraces(run, json(), 'all'), 1);
    assert.equal(stub.requests.length, 3);
    assert.equal(new Set(stub.spans().map(({ traceId, spanId }) => traceId + spanId)).size, 1);
  });

  it('lose no span of a long run', async () => {
    await sendTraces(await storedRun('Task', [started, ...Array(3000).fill(lost), ended]), json(), 'all');
    assert.equal(stub.spans().length, 3002);
  });

  it('use protobuf by default, and refuse what they cannot speak', async () => {
    const run = await storedRun('Task', [ended]);
    await sendTraces(run, collectorFrom({}, `${stub.url}/`)!, 'all');
    const [{ url, headers, body }] = stub.requests as [CollectorStub['requests'][0]];
    assert.deepEqual([url, headers['content-type']], ['/v1/traces', 'application/x-protobuf']);
    assert.ok(body.includes('run-1'));
    await assert.rejects(sendTraces(run, { ...json(), protocol: 'grpc' }, 'all'), /http\/protobuf or http\/json/);
    await assert.rejects(sendTraces(run, { ...json(), url: 'collector' }, 'all'), /no HTTP address/);
  });

  it('are off until an endpoint is set, and follow the standard variables', () => {
    const env = { OTEL_EXPORTER_OTLP_ENDPOINT: 'http://a' };
    assert.equal(collectorFrom({}, ' '), undefined);
    assert.equal(collectorFrom({ ...env, OTEL_SDK_DISABLED: 'TRUE' }), undefined);
    assert.equal(collectorFrom({ ...env, OTEL_TRACES_EXPORTER: 'none' }), undefined);
    assert.equal(collectorFrom(env, 'http://b')?.url, 'http://a/v1/traces');
    assert.equal(collectorFrom({ ...env, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: 'http://c/in' })?.url, 'http://c/in');
  });
});
