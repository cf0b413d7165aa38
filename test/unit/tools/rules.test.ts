import assert from 'node:assert/strict';
import { covers, pathMatcher, refusing } from '../../../src/tools/rules';
import { isSecret } from '../../../src/protocol/secrets';

const use = (tool: string, ...parts: string[]) => ({ tool, subject: parts.join(' && '), parts });

describe('rules', () => {
  const table: [string, ReturnType<typeof use>, boolean][] = [
    ['Bash(npm test *)', use('Bash', 'npm test'), true],
    ['Bash(npm test *)', use('Bash', 'npm test -- a'), true],
    ['Bash(npm test:*)', use('Bash', 'npm test -- a'), true],
    ['Bash(npm test *)', use('Bash', 'npm testify'), false],
    ['Bash(npm test *)', use('Bash', 'npm test', 'rm x'), false],
    ['Bash(npm test *)', use('Bash'), false],
    ['Bash(a.c)', use('Bash', 'abc'), false],
    ['Bash', use('Bash', 'anything'), true],
    ['Bash', use('BashOutput', 'x'), false],
    ['mcp__db__*', use('mcp__db__query'), true],
    ['mcp__db', use('mcp__db__query'), true],
    ['mcp__db', use('mcp__db2__query'), false],
    ['Read(config/*)', use('Read', 'config/.env'), true],
  ];
  for (const [rule, permission, expected] of table)
    it(`${rule} ${expected ? 'covers' : 'does not cover'} ${permission.tool}(${permission.subject})`, () =>
      assert.equal(covers([rule], permission), expected));

  it('covers what could not be parsed only with a rule for the whole tool', () => {
    const opaque = { ...use('Bash', 'npm test'), opaque: true };
    assert.deepEqual([covers(['Bash(*)'], opaque), covers(['Bash'], opaque)], [false, true]);
  });

  it('refuses a call for any one of its parts or spellings', () => {
    assert.equal(refusing(['Bash(rm *)'], { ...use('Bash', 'ls', 'sudo rm x'), hidden: ['rm x'] }), 'Bash(rm *)');
    assert.equal(refusing(['Bash(rm *)'], use('Bash', 'ls')), undefined);
  });

  it('reads paths as people write them', () => {
    const owns = pathMatcher(['./src/', 'app/[id]/page.tsx', '**/*.md', '!docs/private/**']);
    for (const path of ['src/a/b.ts', 'app/[id]/page.tsx', '.github/a.md']) assert.ok(owns(path), path);
    for (const path of ['srcs/a.ts', 'docs/private/a.md']) assert.ok(!owns(path), path);
    assert.ok(!pathMatcher([])('a'));
  });

  it('knows secrets from their templates', () => {
    for (const path of ['.env', 'app/.ENV.local', 'certs/server.key', '.ssh/deploy', 'id_ed25519'])
      assert.ok(isSecret(path), path);
    for (const path of ['.env.example', 'src/env.ts', 'id_rsa.pub', 'src/key.ts']) assert.ok(!isSecret(path), path);
  });
});
