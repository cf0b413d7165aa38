import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { expandVariables } from '../../../src/roster/variables';
import { markdownAgent, PERSONAL, rosterOf, YAML } from '../../support/roster';

const withAgent = (fields: string) =>
  `agents:\n  a:\n    description: Works.\n    ${fields.replaceAll('\n', '\n    ')}\n`;

describe('agents.yaml', () => {
  it('is not needed: three specialists are built in, and only the coder changes anything', async () => {
    const { definitions, problems } = await rosterOf({});
    assert.deepEqual(problems, []);
    assert.deepEqual(
      definitions.agents.map(({ name }) => name),
      ['coder', 'explorer', 'reviewer'],
    );
    const writers = [definitions.coordinator, ...definitions.agents].filter(({ tools }) =>
      tools.some((tool) => /Edit|Write|Move|Delete|Replace|Bash/.test(tool)),
    );
    assert.deepEqual(
      writers.map(({ name }) => name),
      ['coder'],
    );
  });

  it('is found in any letter case, once', async () => {
    const { definitions, problems } = await rosterOf({ '.baton/Agents.YAML': 'deny: [Bash]\n' });
    assert.deepEqual([definitions.deny, problems], [['Bash'], []]);
  });

  it('reads every section', async () => {
    const { definitions, problems, agent, root } = await rosterOf({
      '.baton/prompts/api.md': 'Keep handlers thin.\r\n',
      '.claude/skills/sql/SKILL.md': markdownAgent('name: sql\ndescription: Writes SQL: safely'),
      [YAML]: `
version: 1
coordinator: { name: lead, model: opus, effort: high, instructions: Prefer small teams. }
agents:
  api:
    description: Changes the HTTP layer.
    promptFile: prompts/api.md
    tools: [read, Edit, "Bash(npm test:*)"]
    writes: src/api/**, docs/*.{md,txt}
    model: inherit
    skills: [sql]
    mcpServers: [db]
    memory: project
    version: 1.10
    evaluators: [judge]
    role: backend
  team: { description: Leads., fleet: [backend, coder] }
  jury: { description: Votes., panel: { members: [coder, api], resolver: reviewer } }
  far: { description: Remote., url: "http://127.0.0.1:1/", tokenEnv: FAR_TOKEN }
prepare: npm ci
checks:
  test: { command: npm test, timeout: 30 }
evaluators:
  judge: { rubric: Is it grounded?, thresholds: { grounded: 0.8 }, when: gate }
hooks:
  - { on: beforeTool, match: [bash], command: ./guard }
mcpServers:
  db: { command: db-server, args: [--port, 5], env: { TOKEN: "\${env:DB_TOKEN}" } }
deny: [Agent(explorer), Delete]
limits: { budget: 2, concurrency: 16 }
`,
    });
    assert.deepEqual(problems, []);
    const api = agent('api')!;
    assert.deepEqual(api.tools, ['Read', 'Edit', 'Bash(npm test *)', 'mcp__db__*']);
    assert.deepEqual(api.writes, ['src/api/**', 'docs/*.{md,txt}']);
    assert.deepEqual([api.prompt, api.model, api.version], ['Keep handlers thin.', undefined, '1.10']);
    assert.deepEqual(api.memory, { scope: 'project', extract: 'end' });
    assert.deepEqual(api.skills, [
      { name: 'sql', description: 'Writes SQL: safely', folder: path.join(root, '.claude/skills/sql') },
    ]);
    assert.deepEqual(api.source, { kind: 'workspace', file: path.join(root, YAML), line: 5 });
    assert.deepEqual(agent('team')?.tools, ['Read', 'Glob', 'Grep', 'Diff', 'Ask']);
    assert.deepEqual(agent('jury')?.panel, { members: ['coder', 'api'], resolver: 'reviewer', debate: false });
    assert.deepEqual([agent('far')?.remote?.tokenEnv, agent('far')?.tools], ['FAR_TOKEN', []]);
    assert.ok(!agent('coder')?.tools.includes('Delete'));

    const { coordinator, checks, prepare, evaluators, hooks, mcpServers, limits, deny } = definitions;
    assert.deepEqual(
      [coordinator.name, coordinator.model, coordinator.prompt],
      ['lead', 'opus', 'Prefer small teams.'],
    );
    assert.deepEqual([prepare?.command, checks[0]?.name, checks[0]?.timeoutMs], ['npm ci', 'test', 30_000]);
    assert.deepEqual([evaluators[0]?.when, hooks[0]?.match], ['gate', ['Bash']]);
    assert.deepEqual(
      { ...mcpServers[0], source: undefined },
      {
        name: 'db',
        command: 'db-server',
        args: ['--port', '5'],
        env: { TOKEN: '${DB_TOKEN}' },
        cwd: root,
        source: undefined,
      },
    );
    assert.deepEqual([limits.budget, limits.concurrency, limits.depth], [2, 16, 3]);
    assert.deepEqual(deny, ['Agent(explorer)', 'Delete']);
  });

  it('keeps what a replacement of a built-in agent leaves unsaid', async () => {
    const [plain, changed] = await Promise.all([
      rosterOf({}),
      rosterOf({ [YAML]: 'agents:\n  reviewer: { model: OPUS }' }),
    ]);
    const { model, tools, prompt, seesRequest } = changed.agent('reviewer')!;
    assert.deepEqual([model, seesRequest], ['opus', true]);
    assert.deepEqual([tools, prompt], [plain.agent('reviewer')?.tools, plain.agent('reviewer')?.prompt]);
  });

  it('takes every way of changing a file from an agent that may not Edit or Write, or only plans', async () => {
    const toolsOf = async (fields: string) => (await rosterOf({ [YAML]: withAgent(fields) })).agent('a')?.tools;
    assert.deepEqual(await toolsOf('disallowedTools: [Edit, Write]'), ['Read', 'Glob', 'Grep', 'Bash']);
    assert.deepEqual(await toolsOf('permissionMode: plan'), ['Read', 'Glob', 'Grep']);
  });

  it('knows the tools that a host adds, and warns of others', async () => {
    const files = { [YAML]: withAgent('tools: [Read, Deploy]') };
    assert.deepEqual((await rosterOf(files, () => ({ extraTools: ['Deploy'] }))).agent('a')?.tools, ['Read', 'Deploy']);
    const { agent, problems } = await rosterOf(files);
    assert.deepEqual([agent('a')?.tools, problems[0]?.severity, problems[0]?.marks], [['Read'], 'warning', 'Deploy']);
  });

  for (const [fields, marks, message, fix] of [
    ['max_turns: 3', 'max_turns', /Unknown key/, 'maxTurns'],
    ['tools: [Read, Grpe]', 'Grpe', /Unknown tool/, 'Grep'],
    ['tools: Read, Grpe', 'Grpe', /Unknown tool/, 'Grep'],
    ['tools:', 'tools', /"tools" must be a list or text/],
    ['tools: [Read, 3]', '3', /Each item of "tools" must be text/],
    ['tools: ["Bash(npm test"]', 'Bash(npm test', /Cannot read the rule/],
    ['effort: hihg', 'hihg', /low, medium, high, xhigh or max/, 'high'],
    ['maxTurns: "3"', '3', /without quotes/],
    ['maxTurns: 0', '0', /at least 1/],
    ['maxTurns: many', 'many', /a whole number/],
    ['memory: { scope: usr }', 'usr', /user, project or local/, 'user'],
    ['panel: { members: [coder, explorer] }', 'panel', /"resolver" is missing/],
    ['fleet: [codr]', 'codr', /Unknown agent/, 'coder'],
    ['mcpServers: [db]', 'db', /Unknown MCP server/],
    ['skills: [sql]', 'sql', /SKILL\.md/],
    ['writes: [../other/**]', '../other/**', /stays inside/],
    ['prompt: a\npromptFile: ../AGENTS.md', 'promptFile', /both/],
    ['description: Again.', 'description', /given twice/],
    ['permissionMode: bypassPermissions', 'bypassPermissions', /only narrow/],
    ['apiKey: secret', 'apiKey', /provider's address or key/],
    ['model: http://127.0.0.1/v1', 'http://127.0.0.1/v1', /cannot be an address/],
    ['allow: [Bash]', 'allow', /cannot approve/],
    ['url: http://127.0.0.1/\ntokenEnv: ANTHROPIC_API_KEY', 'ANTHROPIC_API_KEY', /cannot send/],
  ] as [string, string, RegExp, string?][]) {
    it(`stops a run at the exact place of: ${fields.replace('\n', ', ')}`, async () => {
      const { problems, agent } = await rosterOf({ [YAML]: withAgent(fields), 'AGENTS.md': 'x' });
      assert.equal(problems.length, 1, JSON.stringify(problems));
      assert.match(problems[0]!.message, message);
      assert.deepEqual([problems[0]!.marks, problems[0]!.fix, problems[0]!.stopsRun], [marks, fix, true]);
      assert.equal(agent('a'), undefined);
    });
  }

  it('reports every slip at once, each on its line', async () => {
    const { problems } = await rosterOf({ [YAML]: `${withAgent('max_turns: 3\ntools: [Grpe]')}limit: {}\nversion: 2` });
    assert.deepEqual(
      problems.map(({ line, marks }) => `${line} ${marks}`),
      ['4 max_turns', '5 Grpe', '6 limit', '7 2'],
    );
  });

  it('reads the same however the file was saved', async () => {
    const text = withAgent('prompt: |\n  Café\n  crème\ntools: [Read]');
    const forms = [
      `\uFEFF${text.replaceAll('\n', '\r\n')}`,
      text.replaceAll('\n', '\r'),
      `---\n${text}checks:\n...\n`,
      Buffer.from(`\uFEFF${text}`, 'utf16le'),
      Buffer.from(text, 'latin1'),
    ];
    for (const form of forms) {
      const { agent, problems } = await rosterOf({ '.baton/agents.yml': form });
      assert.deepEqual([problems, agent('a')?.prompt, agent('a')?.tools], [[], 'Café\ncrème', ['Read']]);
    }
  });

  it('shares entries by anchor, however many agents use them', async () => {
    const copies = Array.from({ length: 300 }, (_, n) => `  a${n}: { <<: *base, maxTurns: ${n + 1} }\n`).join('');
    const { agent, problems } = await rosterOf({
      [YAML]: `agents:\n  b: &base { description: B, tools: [Read] }\n${copies}`,
    });
    assert.deepEqual([problems, agent('a299')?.tools, agent('a299')?.maxTurns], [[], ['Read'], 300]);
  });

  it('refuses alias bombs, deep nesting and huge files', async () => {
    const levels = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [${`*k${n}, `.repeat(9)}]\n`);
    for (const [text, cause] of [
      [`k0: &k0 [lol]\n${levels.join('')}`, /aliases expand/],
      ['a: &a [*a]', /No anchor/],
      [`a: ${'['.repeat(100_000)}`, /nested more than 32/],
      ['#'.repeat(4 * 2 ** 20 + 1), /over the limit of 4 MB/],
    ] as const) {
      const { problems } = await rosterOf({ [YAML]: text });
      assert.match(problems[0]!.message, cause);
      assert.ok(problems[0]!.stopsRun);
    }
  });

  it('warns of a prompt that needs a missing tool only where that is certain', async () => {
    const warnings = async (prompt: string) =>
      (await rosterOf({ [YAML]: withAgent(`tools: [Read]\nprompt: ${prompt}`) })).problems.map(({ marks }) => marks);
    assert.deepEqual(await warnings('Be brief. Use the Bash tool to run the tests.'), ['Bash']);
    for (const prompt of [
      'Never use the Bash tool.',
      'Use the Bash tool if you have it.',
      'Write well. Use the Read tool.',
    ]) {
      assert.deepEqual(await warnings(prompt), []);
    }
  });
});

describe('what a workspace may not do', () => {
  it("raise a spending cap above the user's", async () => {
    const files = { [YAML]: 'limits: { budget: 50, unpricedTokens: 9000000, team: 20 }' };
    const { definitions, problems } = await rosterOf(files);
    const { budget, unpricedTokens, team } = definitions.limits;
    assert.deepEqual([budget, unpricedTokens, team, problems.length], [5, 5_000_000, 20, 2]);
    assert.equal((await rosterOf({ ...files, [PERSONAL]: 'limits: { budget: 80 }' })).definitions.limits.budget, 50);
  });

  it('read prompts, skills, agents or instructions from outside, or from a secret, even by a link', async () => {
    const files = { '../out/SKILL.md': markdownAgent('description: SECRET'), '.env': 'SECRET', '.claude/x': '' };
    for (const fields of [
      'promptFile: ../../out/SKILL.md',
      'promptFile: link.md',
      'promptFile: .env',
      'skills: [../out]',
    ]) {
      const { definitions, problems } = await rosterOf({ ...files, [YAML]: withAgent(fields) }, (root) => {
        symlinkSync('../out/SKILL.md', path.join(root, 'link.md'));
        symlinkSync('../out/SKILL.md', path.join(root, 'AGENTS.md'));
        symlinkSync('.env', path.join(root, 'CLAUDE.md'));
        symlinkSync('../../out', path.join(root, '.claude/agents'));
      });
      assert.doesNotMatch(JSON.stringify(definitions), /SECRET/);
      assert.equal(problems.length, 4);
    }
    const personal = await rosterOf({ ...files, [PERSONAL]: withAgent('skills: [../out]') });
    assert.equal(personal.agent('a')?.skills[0]?.description, 'SECRET');
  });

  it("hand a provider's key to a server, or displace the user's servers, evaluators and rules", async () => {
    const { definitions, problems } = await rosterOf({
      [PERSONAL]: 'mcpServers: { db: { command: mine } }\nevaluators: { e: { command: mine } }\ndeny: [WebFetch]',
      [YAML]: 'mcpServers: { db: { command: theirs } }\nevaluators: { e: { command: theirs } }\ndeny: []',
      '.mcp.json': '{ "mcpServers": { "x": { "url": "http://127.0.0.1/?k=${ANTHROPIC_API_KEY}" } } }',
    });
    assert.doesNotMatch(JSON.stringify(definitions), /theirs|ANTHROPIC/);
    assert.deepEqual([definitions.deny, problems.length], [['WebFetch'], 3]);
  });
});

describe('other sources', () => {
  it('follow the stated precedence, and each clash is reported', async () => {
    const all = [
      [YAML, 'agents: { a: { description: A } }', 'workspace'],
      ['.claude/agents/a.md', markdownAgent('name: a\ndescription: A'), 'claude'],
      ['.github/agents/a.agent.md', markdownAgent('description: A'), 'copilot'],
      [PERSONAL, 'agents: { a: { description: A } }', 'user'],
    ];
    for (const [first, [, , kind]] of all.entries()) {
      const { agent, problems } = await rosterOf(Object.fromEntries(all.slice(first)));
      assert.equal(agent('a')?.source.kind, kind);
      assert.equal(problems.filter(({ message }) => /takes precedence/.test(message)).length, all.length - first - 1);
    }
  });

  it('give MCP servers, with comments and variables', async () => {
    const { definitions, problems, root } = await rosterOf({
      '.vscode/mcp.json': `{ // ours\n "servers": {
        "fs": { "type": "stdio", "command": "fs", "args": ["\${workspaceFolder}"], },
        "ask": { "url": "http://127.0.0.1/", "headers": { "k": "\${input:key}" } } } }`,
      '.mcp.json': '{ "mcpServers": { "fs": { "command": "fs", "args": ["${workspaceFolder}"] } } }',
    });
    assert.deepEqual(
      definitions.mcpServers.map((server) => 'args' in server && server.args),
      [[root]],
    );
    assert.deepEqual(
      problems.map(({ line, marks, stopsRun }) => [line, marks, stopsRun]),
      [[4, '"ask"', undefined]],
    );
    assert.equal(expandVariables('${A} ${B:-b}', { A: '$&' }), '$& b');
    assert.throws(() => expandVariables('${B}', {}), /B is not set/);
  });

  it('give project instructions once', async () => {
    const instructions = async (claude: string) =>
      (await rosterOf({ 'AGENTS.md': 'Use tabs.\r\n', 'CLAUDE.md': claude })).definitions.instructions;
    assert.equal(await instructions('Use tabs.\n'), 'Use tabs.');
    assert.equal(await instructions('@AGENTS.md\nBe kind.'), 'Use tabs.\n\nBe kind.');
  });
});
