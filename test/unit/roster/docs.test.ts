import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { jsonSchema, referencePage } from '../../../src/roster/reference';
import { agentInsertion, EMPTY_FILE, FILE_TEMPLATE } from '../../../src/roster/template';
import { rosterOf, YAML } from '../../support/roster';

const doc = (name: string) => readFileSync(new URL(`../../../docs/${name}`, import.meta.url), 'utf8');

describe('the docs on agents', () => {
  it('hold the current reference and JSON schema (run `npm run docs`)', () => {
    const unaligned = (text: string) => text.replaceAll(/\s+|-{3,}/g, '');
    assert.equal(unaligned(doc('agents-reference.md')), unaligned(referencePage()));
    assert.deepEqual(JSON.parse(doc('agents.schema.json')), JSON.parse(jsonSchema()));
  });

  it('give an example that loads', async () => {
    const { problems, agent } = await rosterOf({ [YAML]: /```yaml([^]*?)```/.exec(doc('agents.md'))![1]! });
    assert.deepEqual([problems, agent('api-coder')?.maxTurns], [[], 30]);
  });
});

describe('templates', () => {
  it('load as they are, and with their comments taken off', async () => {
    assert.deepEqual((await rosterOf({ [YAML]: FILE_TEMPLATE })).problems, []);
    const { problems, agent, definitions } = await rosterOf({
      [YAML]: FILE_TEMPLATE.replaceAll(/^( *)# (?=[ a-z])/gm, '$1'),
    });
    assert.deepEqual([problems, agent('api-coder')?.writes, definitions.checks.length], [[], ['src/api/**'], 1]);
  });

  it('add an agent to a file of any layout, and change nothing else', async () => {
    for (const text of [
      '',
      '# Only a comment',
      EMPTY_FILE,
      FILE_TEMPLATE,
      'checks:\n  test: npm test',
      'agents:\n    old:\n        description: Old. # kept\n        prompt: |\n            Text\n\nchecks:\n    test: npm test\n',
      '  agents:\r\n    old: { description: Old. } # kept\r\n',
    ]) {
      const { offset, inserted } = agentInsertion(text, 'new', 'Says: "hi" # twice');
      const [before, after] = await Promise.all([
        rosterOf({ [YAML]: text }),
        rosterOf({ [YAML]: text.slice(0, offset) + inserted + text.slice(offset) }),
      ]);
      assert.deepEqual([after.problems, after.agent('new')?.description], [[], 'Says: "hi" # twice'], text);
      assert.deepEqual(after.agent('old')?.prompt, before.agent('old')?.prompt);
      assert.equal(after.definitions.checks.length, before.definitions.checks.length);
    }
    assert.throws(() => agentInsertion('agents: { a: { description: A } }', 'new', 'New.'), /one key to a line/);
  });
});
