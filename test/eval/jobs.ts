/** Each job is a request as a user would write it, and a check that the agents never see. The project's own tests must pass too. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { run } from '../../.scripts/programs';

const CHANNELS = ['side-channel', 'side-channel-list', 'side-channel-map', 'side-channel-weakmap'];

const load = (root: string, name: string) => createRequire(join(root, 'package.json'))(name);
const read = (root: string, path: string) => readFileSync(join(root, 'packages', path), 'utf8');
const changed = (root: string) =>
  execFileSync('git', ['status', '--porcelain', '-uall'], { cwd: root, encoding: 'utf8' });

export const JOBS: Record<string, { task: string; check(root: string): void }> = {
  rename: {
    task: 'Rename the `assert` method of side channels to `ensure` in all the side-channel packages: code, types, tests and READMEs. No alias for the old name. Leave the changelogs alone.',
    check(root) {
      for (const name of CHANNELS) {
        const channel = load(root, name)();
        assert.throws(() => channel.ensure({}), /does not contain/);
        assert.equal(channel.assert, undefined);
        assert.doesNotMatch(
          read(root, `${name}/README.md`) + read(root, `${name}/index.d.ts`),
          /channel\.assert|\bassert:/,
        );
      }
      assert.doesNotMatch(changed(root), /CHANGELOG/);
    },
  },
  feature: {
    task: "Add a `keyCase` option to both qs.parse and qs.stringify. 'lower' or 'upper' changes the case of every key, nested ones too, and never of a value. The default leaves keys alone, and anything else throws a TypeError. Add tests, and document it in the README. Work in parallel where you can.",
    check(root) {
      const qs = load(root, 'qs');
      assert.deepEqual(qs.parse('Aa[Bb]=Cc&%44d=Ee', { keyCase: 'lower' }), { aa: { bb: 'Cc' }, dd: 'Ee' });
      assert.equal(qs.stringify({ Aa: { Bb: 'Cc' } }, { keyCase: 'upper', encode: false }), 'AA[BB]=Cc');
      assert.deepEqual(qs.parse('Aa=b'), { Aa: 'b' });
      assert.throws(() => qs.parse('a=b', { keyCase: 'title' }), TypeError);
      assert.throws(() => qs.stringify({ a: 'b' }, { keyCase: 'title' }), TypeError);
      assert.match(read(root, 'qs/README.md'), /keyCase/);
      assert.match(changed(root), /qs\/test\//);
    },
  },
  bug: {
    task: 'A customer says that long comments sometimes arrive with a garbled character after a round trip through qs. It is rare, short comments are always fine, and all the reports involve emoji. Find the cause, fix it, and add a regression test.',
    check(root) {
      const qs = load(root, 'qs');
      for (const length of [1022, 1023, 1024, 2046, 2047, 2048]) {
        const comment = `${'x'.repeat(length)}😀${'😀'.repeat(600)}`;
        assert.ok(
          qs.stringify({ comment }) === `comment=${encodeURIComponent(comment)}`,
          `an emoji after ${length} letters is garbled`,
        );
      }
      assert.match(changed(root), /qs\/test\//);
    },
  },
  upgrade: {
    task: 'Upgrade dotignore from minimatch 3 to minimatch 9, with the lock file. What it ignores must not change.',
    check(root) {
      run('npm', ['ci'], { cwd: root });
      assert.match(load(join(root, 'packages/dotignore'), 'minimatch/package.json').version, /^9\./);
      const { createMatcher } = load(root, 'dotignore');
      const ignored = (rules: string, path: string) => createMatcher(rules).shouldIgnore(path);
      assert.deepEqual(
        [
          ignored('*.log', 'a/b.log'),
          ignored('*.log\n!keep.log', 'keep.log'),
          ignored('/a/*', 'a/b'),
          ignored('/a/*', 'b/a/b'),
        ],
        [true, false, true, false],
      );
    },
  },
};
