import assert from 'node:assert/strict';
import path from 'node:path';
import fc from 'fast-check';
import { parse, stringify } from 'yaml';
import { loadRoster } from '../../../src/roster/load';
import { parseYaml } from '../../../src/roster/yaml';
import { markdownAgent, scratchWorkspace, YAML } from '../../support/roster';

const seeded = { seed: 5, numRuns: 300 };
const MARKDOWN = '.claude/agents/a.md';
const noise = fc.string({
  unit: fc.constantFrom(...'ab:-#"\'[]{}|>&*!?,. \t\n'.split(''), '---', 'é', '\r\n'),
  maxLength: 12,
});

describe('the parsers, on random input', function () {
  this.timeout(120_000);
  let workspace: ReturnType<typeof scratchWorkspace>;
  before(() => (workspace = scratchWorkspace({})));
  after(() => workspace.remove());

  async function load(file: string, text: string) {
    const buffers = new Map([[path.join(workspace.root, file), text]]);
    const { definitions, problems } = await loadRoster({ roots: [workspace.root], home: workspace.home, buffers });
    return { problems, agents: definitions.agents.filter(({ source }) => source.file) };
  }

  it('read any YAML as the library does', () => {
    const data = fc.jsonValue({ maxDepth: 4 }).filter((value) => !/"(<<|version)":/.test(JSON.stringify(value)));
    fc.assert(
      fc.property(data, (value) => {
        const { value: read, errors } = parseYaml(stringify(value));
        assert.deepEqual([read, errors], [parse(stringify(value)), []]);
      }),
      seeded,
    );
  });

  it('read back any header that a YAML library writes', async () => {
    const description = fc
      .oneof(noise, fc.lorem({ maxCount: 40 }))
      .filter((text) => text.trim() !== '' && !text.includes('\r'));
    const tools = fc.subarray(['Read', 'Grep', 'Edit', 'Bash(git log, -n: *)']);
    const style = fc.record({
      defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_DOUBLE', 'QUOTE_SINGLE', 'BLOCK_FOLDED', 'BLOCK_LITERAL'),
      defaultKeyType: fc.constant('PLAIN'),
      indentSeq: fc.boolean(),
    });
    await fc.assert(
      fc.asyncProperty(
        description,
        tools,
        style,
        fc.constantFrom('\n', '\r\n'),
        async (description, tools, style, end) => {
          const header = stringify({ description, tools }, style);
          const { agents, problems } = await load(MARKDOWN, markdownAgent(header).replaceAll('\n', end));
          assert.deepEqual(
            [problems, agents[0]?.description, agents[0]?.tools],
            [[], parse(header).description.trim(), tools],
          );
        },
      ),
      seeded,
    );
  });

  for (const [file, before, after] of [
    [MARKDOWN, '---\nname: a\ndescription: Reads things.\n', 'model: haiku\n---\nRead.\n'],
    [YAML, 'agents:\n  a:\n    description: Reads things.\n    ', '    model: haiku\nchecks:\n  test: npm test\n'],
  ] as const) {
    it(`never let damage to ${file} widen a roster, and keep every problem inside the text`, async () => {
      const whole = `${before}tools: [Read, Grep]\n${after}`;
      // `#`, `*` and `---` would make a file that truly says something else.
      const damage = noise.filter((text) => !/[#*]|---/.test(text));
      await fc.assert(
        fc.asyncProperty(fc.nat(whole.length), fc.nat(3), damage, async (at, cut, inserted) => {
          const text = whole.slice(0, at) + inserted + whole.slice(at + cut);
          fc.pre(/^\W*tools/m.test(text));
          const { agents, problems } = await load(file, text);
          for (const { span = [0, 0], line } of problems) {
            assert.ok(span[0] <= span[1] && span[0] <= text.length && line <= text.split('\n').length);
          }
          if (problems.some(({ stopsRun }) => stopsRun)) return;
          for (const tool of agents.flatMap(({ tools }) => tools)) assert.match(tool, /^(Read|Grep)$/, text);
        }),
        { ...seeded, numRuns: 1000 },
      );
    });
  }
});
