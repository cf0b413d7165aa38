import { checkFleet } from '../../src/roster/fleet';
import { loadRoster } from '../../src/roster/load';
import { figure, ratio, time } from '../support/bench';
import { type Files } from '../support/files';
import { markdownAgent, scratchWorkspace, YAML } from '../support/roster';

const PROMPT = 'Keep each change small, and say what you checked. '.repeat(20);
const numbers = (count: number) => Array.from({ length: count }, (_, n) => n);

const markdown = (count: number): Files =>
  Object.fromEntries(
    numbers(count).map((n) => {
      const tools = n % 2 ? 'Read, Grep, Edit' : "['search', 'edit', 'runTests']";
      const header = `name: agent-${n}\ndescription: Looks after module ${n}.\ntools: ${tools}\nmodel: sonnet`;
      return [`${n % 2 ? '.claude' : '.github'}/agents/agent-${n}.md`, markdownAgent(header, PROMPT.repeat(6))];
    }),
  );

const yaml = (count: number): Files => {
  const entry = (n: number) =>
    `  agent-${n}:\n    description: Looks after module ${n}.\n    prompt: ${PROMPT.slice(0, 200)}\n    tools: [Read, Grep, Edit]\n`;
  return { [YAML]: `agents:\n${numbers(count).map(entry).join('')}` };
};

async function measure(label: string, files: Files, runs: number): Promise<number> {
  const { root, home, remove } = scratchWorkspace(files);
  try {
    const before = process.cpuUsage();
    const load = await time(async () => {
      const { definitions } = await loadRoster({ roots: [root], home });
      (await checkFleet(definitions, async () => ({}))).describe(undefined, 'Fix module 7');
    }, runs);
    const { user, system } = process.cpuUsage(before);
    figure(label, load);
    figure('  in processor time, with the warm-up', (user + system) / 1000 / (runs + 1));
    return load;
  } finally {
    remove();
  }
}

await measure('No definition files', {}, 5);
for (const [format, filesOf] of Object.entries({ Markdown: markdown, YAML: yaml })) {
  const usual = await measure(`1,000 ${format} agents, loaded and described (target: 500 ms)`, filesOf(1000), 5);
  const large = await measure(`10,000 ${format} agents`, filesOf(10_000), 1);
  ratio(`10,000 ${format} agents over 1,000`, large, usual, { atMost: 20 });
}
const bomb = numbers(30).map((n) => `k${n + 1}: &k${n + 1} [${`*k${n}, `.repeat(9)}]\n`);
await measure('Refusing an alias bomb', { [YAML]: `k0: &k0 [lol]\n${bomb.join('')}` }, 5);
