/** `npm run eval [-- <job>...]`: the built CLI does each job with the model that the environment names. */
import { spawn } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { checkout, run } from '../../.scripts/programs';
import { formatDuration, formatSpend, headline, messageOf } from '../../src/protocol/format';
import { JOBS } from './jobs';
import { copyRepository } from './repository';

const BUDGET = '5';
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(JOBS);
const unknown = names.find((name) => !Object.hasOwn(JOBS, name));
if (unknown) throw new Error(`There is no job "${unknown}". There are: ${Object.keys(JOBS).join(', ')}.`);
console.error(
  `Each job may spend $${BUDGET}. Its agents may run any command, and npm with the network, in a scratch folder.`,
);

const rows = [];
for (const name of names) {
  const root = join(mkdtempSync(join(tmpdir(), `baton-eval-${name}-`)), 'repository');
  copyRepository(root);
  console.error(`\n${name}, in ${root}`);
  const flags = ['--json', '--apply', '--trust', '--budget', BUDGET, '--allow', 'Bash', '--allow', 'Network(npm *)'];
  const began = performance.now();
  const child = spawn(process.execPath, [join(checkout, 'dist/cli.js'), 'run', JOBS[name].task, ...flags], {
    cwd: root,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const printed = await text(child.stdout);
  const time = formatDuration(performance.now() - began);
  if (!printed) throw new Error('The run did not start. The cause is above.');

  const { status, usage, sub_task_count: subTasks } = JSON.parse(printed);
  let outcome = 'passed';
  try {
    if (status !== 'complete') throw new Error(`the run is ${status}`);
    JOBS[name].check(root);
    run('npm', ['test'], { cwd: root });
  } catch (error) {
    outcome = `failed: ${headline(messageOf(error), 100)}`;
    process.exitCode = 1;
  }
  rows.push({ job: name, outcome, time, cost: formatSpend(usage), subTasks });
}
console.table(rows);
