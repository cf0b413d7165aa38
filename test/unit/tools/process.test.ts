import assert from 'node:assert/strict';
import { capture } from '../../../src/tools/process';

for (const piecemeal of [false, true]) {
  describe(`capturing output through a ${piecemeal ? 'file' : 'pipe'}`, () => {
    const run = (script: string, options = {}) =>
      capture(process.execPath, ['-e', script], { cwd: '.', piecemeal, ...options });

    it('gives both streams and the exit code', async () => {
      const { stdout, ...rest } = await run('console.log("é"); console.error("why"); process.exitCode = 3');
      assert.deepEqual([`${stdout}`, rest], ['é\n', { stderr: 'why', code: 3, cut: false }]);
    });

    it('ends a program that writes past the limit', async () => {
      const { stdout, cut } = await run('setInterval(() => console.log("line"), 1)', { maxBytes: 50 });
      assert.ok(cut && `${stdout}`.startsWith('line\n'.repeat(10)));
    });

    it('ends a program on a stop', async () => {
      await assert.rejects(run('setInterval(() => {}, 1000)', { signal: AbortSignal.timeout(1) }), {
        name: 'AbortError',
      });
    });
  });
}
