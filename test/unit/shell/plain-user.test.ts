import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const NOBODY = 65_534;
const checkout = join(import.meta.dirname, '../../..');

describe('commands as a plain user', () => {
  // Root hides faults of ownership and permissions.
  it('passes the same suite', function () {
    const skip = (why: string) => {
      console.log(`    Skipped: ${why}.`);
      this.skip();
    };
    if (process.getuid?.() !== 0) skip('the tests run as a plain user already, and cannot become root');
    this.timeout(600_000);
    const home = mkdtempSync(join(tmpdir(), 'baton-nobody-'));
    chownSync(home, NOBODY, NOBODY);
    const node = (...args: string[]) =>
      spawnSync(process.execPath, args, {
        cwd: checkout,
        uid: NOBODY,
        gid: NOBODY,
        env: { PATH: process.env.PATH, HOME: home },
        encoding: 'utf8',
      });
    try {
      const mocha = join(checkout, 'node_modules/mocha/bin/mocha.js');
      if (node(mocha, '--version').status !== 0) skip('a plain user cannot read this checkout or run this Node');
      const { status, stdout, stderr } = node(mocha, '--reporter', 'spec', 'test/unit/shell/backends.test.ts');
      assert.equal(status, 0, stdout + stderr);
      assert.match(stdout, /\d+ passing/);
      const skipped = /Skipped: (.*)\./.exec(stdout);
      if (skipped) skip(`the rest passed, but ${skipped[1]}`);
    } finally {
      rmSync(home, { recursive: true, force: true });
    }
  });
});
