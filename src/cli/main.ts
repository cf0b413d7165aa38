#!/usr/bin/env node
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { version } from '../../package.json';
import { EFFORTS } from '../protocol/conversation';
import { messageOf } from '../protocol/format';
import { UsageError } from '../run/options';
import { engineIn } from './host';
import { printable } from './printable';
import { resumeCommand, runCommand } from './run';
import type { ServeFlags } from './serve';

const RUN = "a run's id, or part of it (default: the latest)";
const review = () => import('./review');
const inspect = () => import('./inspect');
const open = (id?: string) => engineIn().open(id);
const collect = (value: string, earlier: string[] = []) => [...earlier, value];

function number(value: string): number {
  const parsed = Number(value.replace(/^\$/, ''));
  if (!value.trim() || Number.isNaN(parsed)) throw new InvalidArgumentError('It must be a number, such as 2 or 0.5.');
  return parsed;
}

const withSettings = (command: Command) =>
  command
    .option('--agent <name>', 'talk to one agent, with no coordinator')
    .option('--concurrency <n>', 'sub-tasks at work at once', number)
    .option('--budget <usd>', 'the most that the run may cost', number)
    .option('--allow <rule>', 'approve calls, as in "Bash(npm test *)"; repeatable', collect)
    .option('--trust', "consent to the commands and servers that the workspace's files name")
    .option('--model <model>', "the lead's model, which agents with none of their own inherit")
    .addOption(new Option('--effort <effort>', "the lead's effort").choices(EFFORTS));

const withRunFlags = (command: Command) =>
  withSettings(command)
    .option('--apply', 'apply the proposal if the run is complete')
    .option('--json', 'print one JSON object')
    .option('--plan-first', 'hold each plan until you approve it');

const program = new Command('baton')
  .description('A coordinator splits a task among specialists. Their edits are staged until you apply them.')
  .version(version)
  .exitOverride();

withRunFlags(program.command('run'))
  .description('run a task in the current folder')
  .argument('[task]', 'what to do; "-" reads it from standard input')
  .option('--file <path>', 'attach a file or an image, with an optional :from-to; repeatable', collect)
  .option('--input <name=value>', 'data for the task, or an input of the saved plan; repeatable', collect)
  .option('--plan <file>', 'run a saved plan, with no planning call')
  .option('--continue [run]', 'send the task as a follow-up to a run (default: the latest)')
  .action(runCommand);

withRunFlags(program.command('resume'))
  .description('go on with a run that paused, stopped or crashed')
  .argument('[run]', RUN)
  .action(resumeCommand);

withSettings(program.command('serve'))
  .description("publish this folder's coordinator as an A2A agent, which returns patches and never applies them")
  .option('--host <address>', 'the address to listen on', '127.0.0.1')
  .option('--port <n>', 'the port; 0 takes a free one', number, 4141)
  .option('--url <url>', 'the address that its card names, if a proxy stands in front')
  .option('--token-env <name>', 'the variable that holds the token (default: make a token and print it)')
  .option('--max-runs <n>', 'runs at work at once', number, 4)
  .action(async (flags: ServeFlags) => (await import('./serve')).serveCommand(flags));

program
  .command('diff')
  .description('print the proposal as a patch')
  .argument('[run]', RUN)
  .action(async (id?: string) => (await review()).diffCommand(await open(id)));

program
  .command('apply')
  .description('apply the proposal, or only some paths of it')
  .argument('[run]', RUN)
  .argument('[paths...]')
  .option('--trust', "consent to the checks that the workspace's files name")
  .option('--no-checks', 'do not run the checks again on a part of the proposal')
  .action(async (first: string | undefined, rest: string[], flags: { trust?: boolean; checks: boolean }) => {
    const engine = engineIn(process.cwd(), false);
    const isRun =
      first !== undefined &&
      /^[\da-f-]{4,}$/.test(first) &&
      (/^\d{8}-/.test(first) || (await engine.list()).some(({ id }) => id.includes(first)));
    const run = await engine.open(isRun ? first : undefined, { trust: flags.trust });
    await (await review()).applyCommand(run, isRun || first === undefined ? rest : [first, ...rest], flags);
  });

program
  .command('undo')
  .description('take back the last apply, and keep later edits')
  .argument('[run]', RUN)
  .action(async (id?: string) => (await review()).undoCommand(await open(id)));

program
  .command('agents')
  .description('list the agents, and the problems in their definitions')
  .option('--json', 'print one JSON object')
  .action(async ({ json }: { json?: boolean }) => {
    const roster = await engineIn().roster();
    const { output, exitCode } = (await import('./agents')).agentsCommand(roster, {
      json,
      cwd: process.cwd(),
      unavailable: roster.fleet.unavailable,
    });
    process.stdout.write(json ? output : printable(output));
    process.exitCode = exitCode;
  });

program
  .command('runs')
  .description("list this folder's runs")
  .option('--status <status>')
  .option('--agent <name>')
  .option('--json', 'print JSON')
  .action(async (flags: object) => (await inspect()).runsCommand(engineIn(), flags));

program
  .command('log')
  .description("query a run's journal")
  .argument('[run]', RUN)
  .option('--agent <name>')
  .option('--sub-task <id>')
  .option('--attempt <id>')
  .option('--kind <kind>')
  .option('--status <status>')
  .option('--json', 'print the events as JSON')
  .action(async (id: string | undefined, flags: object) => (await inspect()).logCommand(await open(id), flags));

program
  .command('plan')
  .description("print a run's latest plan, in the form that run --plan takes")
  .argument('[run]', RUN)
  .action(async (id?: string) => {
    const run = await open(id);
    const plan = [...run.state.plans.values()].findLast(
      ({ state, attempt = '' }) => state === 'accepted' && !run.state.attempts.get(attempt)?.subTask,
    );
    if (!plan) throw new Error(`The run ${run.state.id} has no plan.`);
    process.stdout.write(await run.exportPlan(plan.id));
  });

program
  .command('export')
  .description('write a run as Markdown, or send it as OpenTelemetry traces')
  .argument('[run]', RUN)
  .option('-o, --output <file>')
  .option('--traces', 'send it to the endpoint that the environment names')
  .action(async (id: string | undefined, flags: object) => (await inspect()).exportCommand(await open(id), flags));

program
  .command('receipt')
  .description("sign a run's task, results, verdicts and diff")
  .argument('[run]', RUN)
  .option('-o, --output <file>')
  .action(async (id: string | undefined, flags: object) => (await inspect()).receiptCommand(await open(id), flags));

program
  .command('verify')
  .description('check a receipt')
  .argument('<file>')
  .option('--signer <fingerprint>', 'the key that must have signed it')
  .option('--journal <file>', 'the journal to check it against')
  .action(async (file: string, flags: object) => (await inspect()).verifyCommand(engineIn(), file, flags));

program
  .command('delete')
  .description('delete a stored run, with whatever it has not applied')
  .argument('<run>', "a run's id, or part of it")
  .action((id: string) => engineIn().remove(id));

program
  .command('clean')
  .description('delete old, complete runs that hold no unapplied work')
  .option('--days <n>', 'how old', number, 30)
  .action(async ({ days }: { days: number }) =>
    console.log(`Deleted ${(await engineIn().cleanUp(days)).length} of the stored runs.`),
  );

program
  .command('demo')
  .description('watch a scripted demo on a copy of the sample project')
  .option('--fast', 'do not pace the replies')
  .action(async (flags: object) => (await import('./demo')).demoCommand(flags));

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  error.code === 'EPIPE' ? undefined : (process.exitCode = 1),
);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) console.error(`baton: ${printable(messageOf(error))}`);
  if (error instanceof CommanderError) process.exitCode = error.exitCode && 2;
  else process.exitCode = error instanceof UsageError ? 2 : 1;
}
