import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { createCatalog } from '../../../src/models/catalog';
import { text } from '../../../src/protocol/conversation';
import { drop, httpError, pause, rawCall, say, stall, streamError } from '../../../src/testing/scripted-server';
import { ask, requestFor, scripted } from '../../support/models';
import { signal } from '../../support/replies';
import { closeServers, listen } from '../../support/servers';

const times = <Value>(count: number, make: (n: number) => Value) => Array.from({ length: count }, (_, n) => make(n));

describe('API faults', () => {
  afterEach(closeServers);

  it('finishes six agents on a server that admits two', async () => {
    let active = 0;
    let refused = 0;
    const { model } = await scripted(async () => {
      if (active === 2) return (refused++, httpError(429));
      active++;
      await sleep(20);
      active--;
      return say('Done.');
    });
    const agent = async () => {
      for (let turn = 0; turn < 5; turn++) assert.deepEqual((await ask(model).reply).blocks, [text('Done.')]);
    };
    await Promise.all(times(6, agent));
    assert.ok(refused < 15, `${refused} refusals for 30 requests`);
  });

  it('holds back every agent until retry-after has passed', async () => {
    const arrivals: number[] = [];
    const { model, catalog } = await scripted(() =>
      arrivals.push(performance.now()) === 1 ? httpError(429, { headers: { 'retry-after-ms': '150' } }) : say('Hi.'),
    );
    const refused = signal();
    const first = ask(model, requestFor(), { onEvent: refused.fire });
    await refused.fired;
    await Promise.all([first.reply, ask(await catalog.resolve('claude-sonnet-5-6')).reply]);
    assert.ok(arrivals.slice(1).every((at) => at - arrivals[0]! >= 149));
  });

  it('waits for the quota that the headers announce, without being refused, and can be stopped meanwhile', async () => {
    const headers = {
      'anthropic-ratelimit-input-tokens-limit': '1000',
      'anthropic-ratelimit-input-tokens-remaining': '100',
    };
    const { model, server } = await scripted(() => ({ blocks: [say('Hi.')], headers }));
    await ask(model).reply;
    const stop = new AbortController();
    const large = ask(model, requestFor('word '.repeat(700)), { signal: stop.signal });
    const small = ask(model);
    assert.match(large.eventsOf('waiting')[0]!.cause, /rate limit/);
    stop.abort(new Error('Stopped.'));
    await assert.rejects(large.reply, /Stopped/);
    await small.reply;
    assert.equal(server.requests.length, 2);
  });

  it('does not hold input that was read from the cache against the quota', async () => {
    const headers = {
      'anthropic-ratelimit-input-tokens-limit': '1000',
      'anthropic-ratelimit-input-tokens-remaining': '990',
    };
    const { model } = await scripted(() => ({ blocks: [say('Hi.')], headers, usage: { input: 10, cacheRead: 600 } }));
    for (let sibling = 0; sibling < 4; sibling++) {
      const { reply, eventsOf } = ask(model, requestFor('Hello', { system: 'word'.repeat(600) }));
      assert.deepEqual(eventsOf('waiting'), []);
      await reply;
    }
  });

  for (const [name, blocks] of Object.entries({
    'a connection that drops at once': [drop()],
    'a connection that drops in a call': [rawCall('Read', '{"file_pa', drop())],
    'an error in mid-stream': [say('Half'), streamError()],
    'a server that falls silent': [say('Half'), stall()],
  })) {
    it(`recovers from ${name}`, async () => {
      const { model } = await scripted(({ index }) => (index ? say('Whole.') : blocks), { patience: { silence: 500 } });
      assert.deepEqual((await ask(model).reply).blocks, [text('Whole.')]);
    });
  }

  it('bills the tokens of a lost reply', async () => {
    const lost = { blocks: [say('x'.repeat(400)), streamError()], usage: { input: 5000 } };
    const { model } = await scripted(({ index }) => (index ? say('Whole.') : lost));
    const { reply, eventsOf } = ask(model);
    await reply;
    assert.deepEqual(eventsOf('lost')[0]!.usage, {
      input: 5000,
      output: 100,
      cacheRead: 0,
      cacheWrite: 0,
      cost: 0.011,
      unpriced: 0,
    });
  });

  it('does not take a fault of its listener for one of the server', async () => {
    const { model, server } = await scripted(() => say('Hi.'));
    const onEvent = ({ kind }: { kind: string }) => assert.notEqual(kind, 'text', 'The disk is full.');
    await assert.rejects(ask(model, requestFor(), { onEvent }).reply, /The disk is full/);
    assert.equal(server.requests.length, 1);
  });

  it('makes no retry that the budget refuses', async () => {
    const { model, server } = await scripted(() => httpError(529));
    await assert.rejects(
      ask(model, requestFor(), { beforeRetry: () => Promise.reject(new Error('Spent.')) }).reply,
      /Spent/,
    );
    assert.equal(server.requests.length, 1);
  });

  for (const [name, fault] of Object.entries({
    overload: httpError(529),
    refusals: httpError(429),
    'a wait of an hour': httpError(429, { headers: { 'retry-after': '3600' } }),
    'broken replies': [say('Half'), streamError()],
  })) {
    it(`calls it an outage after ${name}, and works again afterwards`, async () => {
      let down = true;
      const { model } = await scripted(() => (down ? fault : say('Back.')), { patience: { outage: 100 } });
      await assert.rejects(ask(model).reply, { kind: 'outage' });
      down = false;
      assert.deepEqual((await ask(model).reply).blocks, [text('Back.')]);
    });
  }

  for (const [status, message] of [
    [400, 'You have reached your specified API usage limits.'],
    [400, 'Your credit balance is too low to access the Anthropic API.'],
    [429, 'Your organization has reached its monthly spend limit.'],
  ] as const) {
    it(`fails at once on "${message}"`, async () => {
      const { model, server } = await scripted(() => httpError(status, { message }));
      await assert.rejects(ask(model).reply, { kind: 'spend', message: /Raise the limit or add credit/ });
      assert.equal(server.requests.length, 1);
    });
  }

  it('keeps the key out of errors', async () => {
    const { model } = await scripted(
      () => httpError(401, { message: 'bad key sk-very-secret' }),
      {},
      { apiKey: 'sk-very-secret' },
    );
    await assert.rejects(ask(model).reply, { message: /bad key \[key\].*Set ANTHROPIC_API_KEY/ });
  });

  it('names a server that cannot be reached', async () => {
    const { model, server } = await scripted(() => say('Hi.'));
    await server.close();
    await assert.rejects(ask(model).reply, {
      kind: 'outage',
      message: /Cannot reach 127\.0\.0\.1:\d+ \(ECONNREFUSED\)\. Check ANTHROPIC_BASE_URL/,
    });
  });

  it('names an address that serves a web page instead', async () => {
    const { url } = await listen((_, response) =>
      response.writeHead(200, { 'content-type': 'text/html' }).end('<p>Sign in</p>'),
    );
    const catalog = createCatalog({ anthropic: { baseUrl: url, apiKey: 'key' }, servers: { local: { baseUrl: url } } });
    for (const provider of ['anthropic', 'local']) {
      const expected = { kind: 'unavailable', message: /web page.*Check \w+_URL/ };
      await assert.rejects(ask(await catalog.resolve(`${provider}/any`)).reply, expected);
      await assert.rejects(catalog.list(provider), expected);
    }
  });

  it('does not follow a redirect with the key', async () => {
    const { server } = await scripted(() => say('Hi.'));
    const { url } = await listen((_, response) =>
      response.writeHead(307, { location: `${server.url}/v1/messages` }).end(),
    );
    const model = await createCatalog({ anthropic: { baseUrl: url, apiKey: 'key' } }).resolve();
    await assert.rejects(ask(model).reply, { kind: 'unavailable', message: /redirect to http/ });
    assert.deepEqual(server.requests, []);
  });

  describe('a request that is slow to start', () => {
    const patience = { slowStart: 100 };
    const pace = { firstTokenMs: 30 };

    it('is retried once, visibly, when its peers have started', async () => {
      const { model, server } = await scripted(({ index }) => (index === 2 ? stall() : say('Hi.')), { patience }, pace);
      const asked = times(6, () => ask(model));
      await Promise.all(asked.map(({ reply }) => reply));
      const lost = asked.flatMap(({ eventsOf }) => eventsOf('lost'));
      assert.match(lost[0]!.cause, /had not started after/);
      assert.ok(lost[0]!.retried && lost[0]!.usage.cost > 0);
      assert.ok(server.requests[2]!.signal.aborted);
    });

    for (const [name, id, peers, prompt] of [
      ['it has no peers', 'sonnet', 0, 'Slow'],
      ['its prompt is long', 'sonnet', 6, 'Slow'.repeat(200_000)],
      ['its model may be a local one', 'anthropic/qwen', 6, 'Slow'],
    ] as const) {
      it(`is left alone if ${name}`, async () => {
        const { catalog, server } = await scripted(
          (request) => (request.prompt === prompt ? [pause(sleep(600)), say('Late.')] : say('Hi.')),
          { patience },
          pace,
        );
        const model = await catalog.resolve(id);
        await Promise.all([prompt, ...times(peers, () => 'Hello')].map((each) => ask(model, requestFor(each)).reply));
        assert.equal(server.requests.filter((request) => request.prompt === prompt).length, 1);
      });
    }
  });
});
