import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { cliEnv } from '../support/cli';
import { cannedJudge, plan, report, say, scenario, task, useScenarios } from '../support/scenario';

const checkout = fileURLToPath(new URL('../..', import.meta.url));
const examples = [
  ...readFileSync(join(checkout, 'docs/library.md'), 'utf8').matchAll(/^## (.+)\n(?:(?!^## )[^])*?```js\n([^]*?)```/gm),
];

describe('the examples in docs/library.md', () => {
  useScenarios();
  const lead = ({ tools, turn }) =>
    tools.includes('Report')
      ? [say('Looking.'), report('Reported.', { result: { bug: true } })]
      : turn
        ? say('Answered.')
        : plan(task('a'));
  const expected = {
    'Coordinate a task': /a complete\nAnswered\. diff --git[^]*0 tool calls failed/,
    'Call agents yourself': /coder true[^]*Looking\.[^]*coder Reported\./,
    'Add to the engine': /^true/,
    Testing: /^$/,
  };

  it('are all known here', () =>
    assert.deepEqual(
      examples.map(([, title]) => title),
      Object.keys(expected),
    ));

  for (const [, title, code] of examples) {
    it(`run on the built package: ${title}`, async () => {
      const s = await scenario({ files: { 'example.mjs': code }, script: { lead, judge: cannedJudge() } });
      mkdirSync(join(s.root, 'node_modules'));
      symlinkSync(checkout, join(s.root, 'node_modules/baton'), 'junction');
      const { stdout } = await promisify(execFile)(process.execPath, ['example.mjs'], { cwd: s.root, env: cliEnv(s) });
      assert.match(stdout, expected[title]);
    });
  }
});
