import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { parseCommand } from '../../../src/shell/parse';
import { scanScript } from '../../../src/shell/scan';

const coveredByGitShow = (command: string) => {
  const { parts, opaque } = parseCommand(command, ['/work/app']);
  return !opaque && parts.every((part) => /^git show( |$)/.test(part));
};

describe('parsing a command for rules', () => {
  for (const command of [
    'git show',
    'git  show   HEAD~1 -- "a b.ts"',
    `"git" 'show' \\\n  HEAD`,
    'git show 2>&1',
    'git show >/dev/null 2>/dev/null',
    "git show '$(touch f)' \\; # && touch f",
    'git show "a > b; c"',
    'git show a && git show b',
    '(cd packages/a && git show)',
    'cd /work/app/src; git show',
  ]) {
    it(`Bash(git show *) covers ${JSON.stringify(command)}`, () => assert.ok(coveredByGitShow(command)));
  }

  for (const command of [
    'git show > f',
    'git show>>f',
    'git show &> f',
    'git show >& f',
    'git show 3<> f',
    '> f git show',
    '(git show) > f',
    'git show && touch f',
    'git show || touch f',
    'git show; touch f',
    'git show & touch f',
    'git show\ntouch f',
    'git show # note \\\ntouch f',
    'git show a#; touch f',
    'git show | tee f',
    'git show $(touch f)',
    'git show "$(touch f)"',
    'git show "$\\\n(touch f)"',
    'git show `touch f`',
    'git show <(touch f)',
    'git show > >(touch f)',
    'git show <<< $(touch f)',
    'git show <<EOF\n$(touch f)\nEOF',
    'git show ${x:-$(touch f)}',
    'git show ${x@P}',
    'git show $[x]',
    "git show $'\\''; touch f #'",
    'git show --output=f',
    'git show {--output=f,HEAD}',
    'GIT_EXTERNAL_DIFF=./x git show',
    'PATH=.; git show',
    'git() { touch f; }; git show',
    'cd .. && git show',
    'cd /work/app2 && git show',
    'git showx',
    '"git show"',
    'git show "unclosed',
    'git show )',
    '',
  ]) {
    it(`Bash(git show *) does not cover ${JSON.stringify(command)}`, () => assert.ok(!coveredByGitShow(command)));
  }

  it('shows deny rules the program behind wrappers, paths, quotes and substitutions', () => {
    for (const command of [
      '/bin/rm -r x',
      '\\rm "-r" x',
      'A=1 rm -r x',
      'sudo -u me env A=1 rm -r x',
      'echo $(rm -r x)',
      'echo "`rm -r x`"',
      'bash -lc "ls; rm -r x"',
      'eval rm -r x',
      'if true; then rm -r x; fi',
      'find . -exec rm -r x',
      'cat <<EOF\n$(rm -r x)\nEOF',
    ]) {
      assert.ok(parseCommand(command).hidden.includes('rm -r x'), command);
    }
    assert.ok(parseCommand('git -C sub --no-pager push origin').hidden.includes('git push origin'));
    assert.ok(!parseCommand("cat <<'EOF'\nrm -r x\nEOF").hidden.includes('rm -r x'));
  });

  it('offers a wildcard only where the kind of command stays the same', () => {
    const offered = (command: string) => parseCommand(command).patterns;
    assert.deepEqual(offered('npm test -- a | tail -5'), ['npm test *', 'tail *']);
    assert.deepEqual(offered('npm run build --silent'), ['npm run build *']);
    assert.deepEqual(offered('python -m pytest -q'), ['python -m pytest *']);
    assert.deepEqual(offered('rm -r dist; node a.js; git -C x log'), ['rm -r dist', 'node a.js', 'git -C x log']);
  });

  it('gives up on deep nesting without overflowing the stack', () => {
    for (const opening of ['$(', '(', 'eval ', 'sudo eval ']) {
      assert.ok(parseCommand(`${opening.repeat(2000)}x`).opaque);
    }
  });

  it('never throws, whatever the text', () => {
    const text = fc.string({ unit: fc.constantFrom(...'a $(){}[]<>&|;\'"`\\\n#-=') });
    fc.assert(
      fc.property(text, (source) => parseCommand(source).parts.length > 0),
      { seed: 1, numRuns: 3000 },
    );
  });

  it('agrees with bash on every command that it calls exact', function () {
    if (process.platform === 'win32') this.skip();
    const pieces = ['p', ' p ', ' ', 'a', '"', "'", '\\', '\n', '\np ', '; p ', ' && p ', '#', '$', '\\\n', '"a b"'];
    const sources = fc.sample(fc.array(fc.constantFrom(...pieces), { maxLength: 9 }), { seed: 2, numRuns: 1500 });
    const cases = sources
      .map((chosen) => `p ${chosen.join('')}`)
      .map((source) => ({ source, ...scanScript(source) }))
      .filter(({ exact, commands }) => exact && commands.every(({ words }) => words[0].value === 'p'))
      .filter(({ commands }) => commands.every(({ words }) => words.every((word) => !word.expands)))
      .filter(({ source }) => !/\n[\s\\]*[;&]/.test(source));
    assert.ok(cases.length > 300);
    const driver = `p() { printf '<%s>' p "$@"; }; for source; do eval "$source"; printf '\\0'; done`;
    const ran = spawnSync('bash', ['-c', driver, 'bash', ...cases.map(({ source }) => source)], { encoding: 'utf8' });
    const outputs = ran.stdout.split('\0');
    for (const [index, { source, commands }] of cases.entries()) {
      const expected = commands.flatMap(({ words }) => words.map(({ value }) => `<${value}>`)).join('');
      assert.equal(outputs[index], expected, JSON.stringify(source));
    }
  });
});
