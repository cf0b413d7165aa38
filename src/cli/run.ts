import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Effort } from '../protocol/conversation';
import { messageOf } from '../protocol/format';
import type { Attachment, UserInput } from '../protocol/input';
import type { Run, RunOptions } from '../run/api';
import type { Engine } from '../run/engine';
import { UsageError } from '../run/options';
import { decodeText } from '../staging/text';
import { conclude, follow, type FollowOptions } from './follow';
import { engineIn, isInteractive } from './host';

export interface RunFlags extends FollowOptions {
  agent?: string;
  model?: string;
  effort?: Effort;
  budget?: number;
  concurrency?: number;
  allow?: string[];
  trust?: boolean;
  planFirst?: boolean;
  plan?: string;
  input?: string[];
  file?: string[];
  continue?: string | true;
}

async function readText(name: string, bytes: Promise<Uint8Array>): Promise<string> {
  const decoded = await bytes.then(decodeText, (error: unknown) =>
    Promise.reject(new UsageError(`${name} cannot be read: ${messageOf(error)}`)),
  );
  if (!decoded) throw new UsageError(`${name} is not text.`);
  return decoded.text;
}

function inputsOf({ input = [] }: RunFlags): Record<string, string> {
  const pairs = input.map((pair) => {
    const [, name, value] = /^([^=]+)=([^]*)$/.exec(pair) ?? [];
    if (name === undefined || value === undefined) throw new UsageError(`--input takes NAME=VALUE, but got "${pair}".`);
    return [name, value] as const;
  });
  return Object.fromEntries(pairs);
}

/** Only the flags that were given, so that a run which goes on keeps its other settings. */
function optionsOf({ agent, model, effort, budget, concurrency, allow, trust, planFirst }: RunFlags): RunOptions {
  if (planFirst && !isInteractive())
    throw new UsageError('--plan-first needs a terminal, where you can approve the plan.');
  return Object.fromEntries(
    Object.entries({ agent, model, effort, budget, concurrency, allow, trust, planFirst }).filter(
      ([, value]) => value !== undefined,
    ),
  );
}

async function inputOf(task: string | undefined, flags: RunFlags): Promise<UserInput> {
  const piped = task === '-' || (task === undefined && !process.stdin.isTTY);
  const text = piped ? await readText('Standard input', buffer(process.stdin)) : (task ?? '');
  const files = (flags.file ?? []).map((path): Attachment => ({ kind: 'file', path }));
  const data: Attachment[] = flags.input ? [{ kind: 'data', name: 'input', value: inputsOf(flags) }] : [];
  return { text, attachments: [...files, ...data] };
}

async function begin(engine: Engine, task: string | undefined, flags: RunFlags): Promise<Run> {
  const options = optionsOf(flags);
  if (flags.plan !== undefined) {
    if (flags.continue || flags.agent || flags.file)
      throw new UsageError('--plan cannot be combined with --continue, --agent or --file.');
    const plan = { source: await readText(flags.plan, readFile(flags.plan)), inputs: inputsOf(flags) };
    return engine.start({ text: task || `Run the saved plan ${basename(flags.plan)}` }, { ...options, plan });
  }
  const input = await inputOf(task, flags);
  if (!flags.continue) return engine.start(input, options);
  const run = await engine.open(flags.continue === true ? undefined : flags.continue);
  await run.send(input, {}, options);
  return run;
}

async function seeThrough(engine: Engine, run: Run, flags: RunFlags): Promise<void> {
  await follow(engine, run);
  if (run.state.status !== 'stopped') await run.endConversation();
  await conclude(run, flags);
  await (await import('./inspect')).traceIfAsked(run);
}

export async function runCommand(task: string | undefined, flags: RunFlags): Promise<void> {
  const engine = engineIn();
  await seeThrough(engine, await begin(engine, task, flags), flags);
}

export async function resumeCommand(id: string | undefined, flags: RunFlags): Promise<void> {
  const engine = engineIn();
  const run = await engine.open(id);
  const held = [...run.state.plans.values()].some(({ state }) => state === 'held');
  if (held && !isInteractive())
    throw new UsageError('This run has a plan that waits for your approval. Resume it in a terminal or in the editor.');
  if (run.state.settings.demo) await (await import('../demo/play')).resumeDemo(run, flags);
  else await run.resume({ ...(!isInteractive() && { planFirst: false }), ...optionsOf(flags) });
  await seeThrough(engine, run, flags);
}
