import assert from 'node:assert/strict';
import iconv from 'iconv-lite';
import { baton } from '../support/cli';
import { call, say, scenario, useScenarios } from '../support/scenario';

describe('the built package', () => {
  useScenarios();

  it('reads a file whose encoding has to be guessed', async () => {
    const line = 'これは日本語で書かれた説明の文章です。設定を変更するときは注意してください。';
    const files = { 'notes.txt': iconv.encode(`${line}\n`.repeat(5), 'shiftjis') };
    const lead = ({ turn, results }) => (turn ? say(results[0].text) : call('Read', { file_path: 'notes.txt' }));
    const { stdout } = await baton(await scenario({ files, script: { lead } }), ['run', 'Read it.', '--json']);
    assert.ok(JSON.parse(stdout).final_answer.includes(line), stdout);
  });
});
