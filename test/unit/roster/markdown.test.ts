import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { markdownAgent, rosterOf } from '../../support/roster';

async function load(folder: 'claude' | 'github', header: string) {
  const { agent, problems } = await rosterOf({ [`.${folder}/agents/a.md`]: markdownAgent(header) });
  return { agent: agent('a'), problems, said: problems.map(({ message }) => message).join('\n') };
}

describe('Markdown agents', () => {
  it('warns that handoffs get no buttons, and keeps the agent', async () => {
    const header = 'description: Plans.\nhandoffs:\n  - label: Build\n    agent: coder\n    prompt: Build it.';
    const { agent, problems } = await rosterOf({ '.github/agents/planner.agent.md': markdownAgent(header) });
    assert.equal(agent('planner').description, 'Plans.');
    assert.deepEqual(
      problems.map(({ severity, marks }) => [severity, marks]),
      [['warning', 'handoffs']],
    );
  });

  it('load with an unquoted colon, or a description of several lines with a dialogue in it', async () => {
    const description = 'Use it for: tests.\n<example>\nContext: a bug\nuser: "Fix it"\nresult: fixed\n</example>';
    const { agent, said } = await load('claude', `name: a\ndescription: ${description}\ntools: Read, LS\ncolor: red`);
    assert.deepEqual([said, agent?.description, agent?.tools], ['', description, ['Read', 'Glob']]);
    assert.equal(agent?.prompt, 'Do the work.');
  });

  it("map Copilot's tools, and name those that Baton lacks", async () => {
    const { agent, problems } = await load('github', "description: A\ntools: ['search', 'edit/editFiles', 'runTests']");
    assert.deepEqual(agent?.tools, ['Read', 'Glob', 'Grep', 'Edit', 'Write']);
    assert.deepEqual(
      problems.map(({ severity, marks, line }) => [severity, marks, line]),
      [['warning', 'runTests', 3]],
    );
  });

  for (const [written, model, warns] of [
    ['sonnet', 'sonnet'],
    ['inherit', undefined],
    ['Claude Sonnet 4.6 (copilot)', 'claude-sonnet-4-6'],
    ['[GPT-5, Claude Opus 5]', 'claude-opus-5'],
    ['claude-3.5-sonnet', 'sonnet', true],
    ['claude-sonnet-4-20250514', 'sonnet', true],
    ['GPT-4.1', undefined, true],
  ] as const) {
    it(`map the model ${written}`, async () => {
      const { agent, said } = await load('github', `description: A\nmodel: ${written}`);
      assert.deepEqual([agent!.model, said.includes(written)], [model, warns ?? false]);
    });
  }

  for (const tools of [
    'tools: [Read, Grep',
    'tools: { Read: true }',
    'tools: 3',
    '  tools: Read',
    'tools = Read',
    'tools Read, Grep',
    'tool: Read',
    'tools: Read\ntools: Bash',
    'disalowedTools: Bash',
    'disallowedTools: Bash(rm *',
  ]) {
    it(`are left out, with an error at the line, for: ${JSON.stringify(tools)}`, async () => {
      const { agent, problems } = await load('claude', `description: A\n${tools}`);
      assert.equal(agent, undefined);
      const [{ severity, line, stopsRun }] = problems as [(typeof problems)[0]];
      assert.deepEqual([severity, line, stopsRun], ['error', 2 + tools.split('\n').length, undefined]);
    });
  }

  for (const tools of [
    'tools:',
    'tools: []',
    'tools: ""',
    'tools: Teleport',
    'Tools: Teleport',
    'allowed-tools: Teleport',
  ]) {
    it(`get no tool for: ${tools}`, async () => {
      assert.deepEqual((await load('claude', `description: A\n${tools}`)).agent?.tools, []);
    });
  }

  it('do not bring back the built-in agent that they failed to replace', async () => {
    const { agent, problems } = await rosterOf({ '.claude/agents/coder.md': '---\ntools: Read\n' });
    assert.deepEqual([agent('coder'), problems[0]?.message], [undefined, 'The header has no closing "---".']);
  });

  it('cannot approve anything', async () => {
    const { agent, said } = await load('claude', 'description: A\npermissionMode: bypassPermissions');
    assert.equal(agent?.permissionMode, 'default');
    assert.match(said, /cannot approve/);
  });

  it('get only the listed tools of a server that they define', async () => {
    const server = 'mcp-servers:\n  db:\n    url: http://127.0.0.1/\n    tools: [query]';
    const toolsOf = async (tools: string) =>
      (await load('github', `description: A\ntools: ${tools}\n${server}`)).agent?.tools;
    assert.deepEqual(await toolsOf('[read, db/*]'), ['Read', 'mcp__db__query']);
    assert.deepEqual(await toolsOf('[read, db/drop]'), ['Read']);
    assert.deepEqual(await toolsOf('[read]'), ['Read']);
  });

  it('delegate only to the agents that they name', async () => {
    assert.deepEqual((await load('claude', 'description: A\ntools: Read, Agent(coder, explorer)')).agent?.fleet, [
      'coder',
      'explorer',
    ]);
    assert.deepEqual((await load('github', 'description: A\ntools: [agent]\nagents: [coder]')).agent?.fleet, ['coder']);
    assert.equal((await load('github', 'description: A\ntools: [read]\nagents: [coder]')).agent!.fleet, undefined);
  });
});

describe('public agent collections', () => {
  const samples = path.resolve(import.meta.dirname, '../../../../shared/samples/agents');
  /** For each power, the words of which a file must list one. */
  const NEEDS = {
    'Edit|Write': /\b(edit|editFiles|write)\b/i,
    Bash: /\b(bash|shell|execute|runCommands|terminalCommand)['"]?\s*(,|]|$)|runInTerminal/im,
    WebFetch: /\b(WebFetch|fetch|web)\b/,
    WebSearch: /\b(WebSearch|web)\b(?!\/)/,
    'Move|Delete|Replace|Handoff': /(?!)/,
  };

  it('all load, also with CRLF and a BOM, and none gains a power that it did not list', async function () {
    if (!existsSync(samples)) {
      console.log(`      Skipped: there are no samples in ${samples}`);
      this.skip();
    }
    const read = (from: string, to: string) =>
      readdirSync(path.join(samples, from)).map(
        (name) => [`${to}/${name}`, readFileSync(path.join(samples, from, name), 'utf8')] as const,
      );
    const files = new Map([...read('claude', '.claude/agents'), ...read('copilot', '.github/agents')]);
    const loadAll = async (save: (text: string) => string) => {
      const { definitions, problems, root } = await rosterOf(
        Object.fromEntries([...files].map(([name, text]) => [name, save(text)])),
      );
      assert.deepEqual(
        problems.filter(({ severity }) => severity === 'error'),
        [],
      );
      return definitions.agents.flatMap(({ source, ...agent }) =>
        source.file ? [{ ...agent, file: path.relative(root, source.file).replaceAll(path.sep, '/') }] : [],
      );
    };

    const agents = await loadAll((text) => text);
    assert.equal(agents.length, files.size);
    assert.deepEqual(await loadAll((text) => `\uFEFF${text.replaceAll(/\r?\n/g, '\r\n')}`), agents);
    for (const { file, tools } of agents) {
      const header = files.get(file)!.split(/^---/m)[1]!;
      const listed = /^tools:.*(\r?\n[\s\-[\]].*)*/m.exec(header)?.[0];
      // In both formats, no list and `*` mean every tool.
      if (!listed || /['"]\*['"]/.test(listed)) continue;
      for (const [powers, words] of Object.entries(NEEDS)) {
        if (tools.some((tool) => powers.split('|').includes(tool)))
          assert.match(listed, words, `${file} got ${powers}`);
      }
      for (const tool of tools.filter((each) => each.startsWith('mcp__')))
        assert.ok(listed.replaceAll('.', '_').includes(tool.split('__')[1]!), file);
    }
  });
});
