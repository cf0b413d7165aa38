import assert from 'node:assert/strict';
import { mock } from 'node:test';
import fc from 'fast-check';
import { Limiter } from '../../../src/models/limiter';

const settle = () => new Promise(setImmediate);

describe('the limiter', () => {
  afterEach(() => mock.reset());

  it("keeps within a server's bucket, and wastes none of it", async () => {
    mock.timers.enable({ apis: ['setTimeout', 'Date'] });
    mock.method(performance, 'now', () => Date.now());

    const limits = [
      fc.integer({ min: 20, max: 600 }),
      fc.integer({ min: 1, max: 15 }),
      fc.integer({ min: 1, max: 25 }),
    ] as const;

    await fc.assert(
      fc.asyncProperty(...limits, async (perMinute, burst, count) => {
        const gap = 60_000 / perMinute;
        const limiter = new Limiter();
        let level = burst;
        let at = Date.now();
        const request = async (order: number) => {
          const permit = await limiter.acquire(order, 100, new AbortController().signal, () => {});
          level = Math.min(burst, level + (Date.now() - at) / gap) - 1;
          at = Date.now();
          assert.ok(level > -0.02, 'the server would have refused it');
          const remaining = Math.max(0, Math.floor(level));
          permit.observe([{ of: 'requests', perMinute, remaining, resetAt: at + (burst - level) * gap }]);
          permit.release({ servedInput: 100 });
          return order;
        };
        await request(0);
        const began = Date.now();
        const served: number[] = [];
        const all = Promise.all(
          Array.from({ length: count }, (_, n) => request(n).then((order) => served.push(order))),
        );
        const deadline = began + Math.max(0, count + 1 - burst) * (gap + ((burst - 1) * gap < 150 ? 150 : 0)) + 200;
        for (await settle(); served.length < count && Date.now() <= deadline; await settle()) mock.timers.tick(50);
        assert.deepEqual(served, [...Array(count).keys()]);
        await all;
      }),
      { seed: 7, numRuns: 40 },
    );
  });
});
