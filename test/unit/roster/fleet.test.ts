import assert from 'node:assert/strict';
import { agentsCommand } from '../../../src/cli/agents';
import { checkFleet, type Availability, type Match } from '../../../src/roster/fleet';
import { markdownAgent, rosterOf, YAML } from '../../support/roster';

async function fleetOf(yaml: string, states: Record<string, Availability> = {}, files = {}) {
  const { definitions, problems, agent } = await rosterOf({ [YAML]: yaml, ...files });
  assert.deepEqual(problems, []);
  const fleet = await checkFleet(definitions, async ({ name }) => states[name] ?? {});
  return { fleet, agent, coordinator: definitions.coordinator };
}

const outcome = (match: Match) => ('agent' in match ? match.agent.name : `${match.refused}: ${match.message}`);

describe('the fleet', () => {
  const yaml = `
agents:
  api-coder: { description: A, role: backend, weight: 3 }
  api-tester: { description: A, role: backend, weight: 2, version: 2.0 }
  down: { description: A, role: backend, weight: 9 }
  lead: { description: A, fleet: [api-tester] }
  tutor: { description: A, chatOnly: true }
  jury: { description: A, panel: { members: [down, coder], resolver: reviewer } }
deny: [Agent(explorer)]
`;
  const states = { down: { cause: 'No key is set.' }, 'api-tester': { version: '2.1' } };

  it('says in different words why a name cannot be used', async () => {
    const { fleet, agent, coordinator } = await fleetOf(yaml, states);
    assert.match(
      outcome(fleet.find('codr')),
      /^unknown: .*Did you mean "coder"\? Choose from: coder, reviewer, api-coder/,
    );
    assert.match(outcome(fleet.find('api')), /^ambiguous: .*api-coder, api-tester/);
    assert.match(outcome(fleet.find('Explorer')), /^denied: .*Agent\(explorer\)/);
    assert.match(outcome(fleet.find('down')), /^unavailable: .*No key is set/);
    assert.match(outcome(fleet.find('coder', agent('lead'))), /^outside: .*Choose from: api-tester\.$/);
    assert.match(outcome(fleet.find('tutor', coordinator)), /^outside: .*direct chat/);
    assert.match(outcome(fleet.find('test')), /^unknown: .*Did you mean "api-tester"/);
    assert.deepEqual([outcome(fleet.find('tutor')), outcome(fleet.find('API_Coder'))], ['tutor', 'api-coder']);
    assert.doesNotMatch(fleet.describe().text, /explorer|down|tutor|jury/);
  });

  it('gives a role to the heaviest agent that can take it, and says why', async () => {
    const { fleet, agent } = await fleetOf(yaml, states);
    const match = fleet.find('backend');
    assert.equal(outcome(match), 'api-coder');
    assert.match((match as any).why, /down \(9, unavailable\), api-coder \(3\), api-tester \(2\)/);
    assert.equal(outcome(fleet.find('backend', agent('lead'))), 'api-tester');
  });

  it('warns of an optional agent that is out and of another version, and stops for a required one', async () => {
    const { problems } = (await fleetOf(yaml, states)).fleet;
    assert.deepEqual(
      problems.map(({ severity, line }) => `${severity} ${line}`),
      ['warning 4', 'warning 5', 'warning 8'],
    );
    assert.match(problems[0]!.message, /2\.1.*2\.0/);
    const [required] = (await fleetOf('agents: { down: { description: A, required: true } }', states)).fleet.problems;
    assert.ok(required?.stopsRun);
    assert.match(required.message, /No key is set/);
  });

  it("knows a Copilot agent by its file's name too", async () => {
    const files = { '.github/agents/sharp.agent.md': markdownAgent('name: C# Expert\ndescription: A') };
    assert.equal(outcome((await fleetOf('', {}, files)).fleet.find('sharp')), 'C# Expert');
    assert.match(outcome((await fleetOf('deny: [Agent(sharp)]', {}, files)).fleet.find('C# Expert')), /^denied/);
  });

  it("tells a coordinator of a remote agent's skills", async () => {
    const { fleet } = await fleetOf('agents: { far: { description: A, url: "http://127.0.0.1:1/" } }', {
      far: { skills: 'translate' },
    });
    assert.match(fleet.describe().text, /^- far .*input\.skill\): translate$/m);
    assert.match(fleet.search('translate'), /^- far /);
  });

  it('keeps 1,000 agents from flooding a prompt or a message, and finds the one that suits', async () => {
    const filler = Array.from(
      { length: 999 },
      (_, n) => `  a${n}: { description: Works on the ${'same thing '.repeat(40)}}\n`,
    );
    const { fleet } = await fleetOf(`agents:\n${filler.join('')}  pg: { description: Writes Postgres migrations. }`);
    const { text, cut } = fleet.describe(undefined, 'Migrate the users table');
    assert.ok(cut && text.length < 6100, `${text.length} characters`);
    assert.match(text, /^- coder [^]*^- pg [^]*more are not listed/m);
    assert.match(fleet.search('postgres'), /^- pg .*$/);
    assert.ok(outcome(fleet.find('nobody')).length < 400 && fleet.search('thing').length < 4000);
  });
});

describe('baton agents', () => {
  it('lists resolved tools and problems, and fails only for what stops a run', async () => {
    const roster = await rosterOf({ '.claude/agents/a.md': markdownAgent('description: A\u001b[2J\ntools: LS, Nope') });
    const { output, exitCode } = agentsCommand(roster, { json: true, cwd: roster.root });
    const { agents, problems } = JSON.parse(output);
    const source = '.claude/agents/a.md';
    assert.deepEqual(agents.at(-1), {
      name: 'a',
      description: 'A\u001b[2J',
      tools: ['Glob'],
      model: 'inherit',
      source,
    });
    assert.deepEqual([exitCode, Object.keys(problems[0])], [0, ['file', 'line', 'severity', 'message']]);
    const text = agentsCommand(roster, { cwd: roster.root }).output;
    assert.match(text, /a\.md:3: warning: .*"Nope"/);
    assert.ok(!text.includes('\u001b'));
    assert.equal(agentsCommand(await rosterOf({ [YAML]: 'agents: [' }), { cwd: '.' }).exitCode, 2);
  });
});
