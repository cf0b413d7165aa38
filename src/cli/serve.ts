/** `baton serve`: each conversation that a caller starts is a run in this folder, whose proposal is sent back. */
import { randomBytes } from 'node:crypto';
import { addAbortListener, once } from 'node:events';
import { basename } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { configFromEnv, createCatalog } from '../models/catalog';
import type { RunEvent } from '../protocol/events';
import { formatSpend, headline, messageOf } from '../protocol/format';
import type { Outcome, Work } from '../remote/a2a/executor';
import { startServer } from '../remote/a2a/server';
import type { Run, RunOptions } from '../run/api';
import { createEngine, type Engine } from '../run/engine';
import { leadAgent, leadModel } from '../run/lead';
import { settingsFrom, UsageError } from '../run/options';
import { resultOf } from '../run/result';
import { folderWorkspace } from '../staging/workspace';
import { printable } from './printable';

const SHORTEST_TOKEN = 16;
const KEPT_CONTEXTS = 10_000;
/** The SDK's clients take no event over 4 MB. */
const MAX_PATCH_MB = 3;

export interface ServeFlags extends RunOptions {
  host: string;
  port: number;
  url?: string;
  tokenEnv?: string;
  maxRuns: number;
}

const log = (line: string) => console.error(printable(line));

function progressOf(event: RunEvent): string | undefined {
  const who = event.subTask ?? event.agent ?? 'Baton';
  if (event.kind === 'attemptStarted') return `${who} started`;
  if (event.kind === 'toolStarted') return `${who}: ${headline(event.title, 200)}`;
  if (event.kind === 'subTaskEnded') return `${who} is ${event.status}`;
  if (event.kind === 'noticed' && event.severity !== 'info') return `${who}: ${event.text}`;
  return undefined;
}

async function outcomeOf(run: Run, isFollowUp: boolean): Promise<Outcome> {
  const { status, final_answer: answer, gaps, cause } = resultOf(run.state);
  const outcome = { status: status === 'running' ? 'paused' : status, answer, gaps, cause } as const;
  const patch = await run.review.patch();
  if (Buffer.byteLength(JSON.stringify(patch)) <= MAX_PATCH_MB * 2 ** 20)
    return { ...outcome, patch: patch || (isFollowUp ? '' : undefined) };
  const gap = `Its patch is over ${MAX_PATCH_MB} MB, and was not sent. On that machine, "baton diff ${run.state.id}" prints it.`;
  return { ...outcome, status: status === 'complete' ? 'partial' : outcome.status, gaps: [...gaps, gap] };
}

function workOn(engine: Engine, options: RunOptions): Work {
  const runs = new Map<string, string>();
  return async (input, { context, signal, progress }) => {
    const earlier = runs.get(context);
    const run = earlier ? await engine.open(earlier) : await engine.start(input, options);
    const { id } = run.state;
    runs.set(context, id);
    if (runs.size > KEPT_CONTEXTS) runs.delete(runs.keys().next().value ?? '');
    // Its next patch would lack what was applied, and the caller would take that for changes that were withdrawn.
    if (run.state.review.applications.length)
      throw new Error(`The run ${id} has been applied on this machine, so it cannot go on. Start a new conversation.`);
    if (earlier) await run.send(input, {}, options);
    log(`Run ${id}: ${headline(input.text)}`);
    progress(`Run ${id} started`);
    const unsubscribe = run.subscribe((event) => {
      const words = progressOf(event);
      if (words) progress(words);
      if (words && event.kind === 'noticed') log(`Run ${id}: ${words}`);
    });
    const stopping = addAbortListener(signal, () => void run.stop().catch((error: unknown) => log(messageOf(error))));
    try {
      await run.settled();
    } finally {
      unsubscribe();
      stopping[Symbol.dispose]();
    }
    log(`Run ${id} is ${run.state.status} · ${formatSpend(run.state.usage)}`);
    return outcomeOf(run, !!earlier);
  };
}

function tokenFrom(variable: string | undefined): string {
  if (variable === undefined) return randomBytes(24).toString('base64url');
  const token = process.env[variable]?.trim() ?? '';
  if (token.length < SHORTEST_TOKEN)
    throw new UsageError(`The variable ${variable} must hold a token of at least ${SHORTEST_TOKEN} characters.`);
  return token;
}

export async function serveCommand({ host, port, url, tokenEnv, maxRuns, ...options }: ServeFlags): Promise<void> {
  if (!host.trim()) throw new UsageError('--host must be an address, such as 127.0.0.1.');
  if (!Number.isInteger(port) || port < 0 || port > 65_535) throw new UsageError('--port must be from 0 to 65535.');
  if (!Number.isInteger(maxRuns) || maxRuns < 1) throw new UsageError('--max-runs must be a whole number above 0.');
  if (url !== undefined && !(URL.canParse(url) && /^https?:/i.test(url)))
    throw new UsageError('--url must start with http:// or https://.');
  const token = tokenFrom(tokenEnv);
  const catalog = createCatalog(configFromEnv(process.env));
  const engine = createEngine({
    workspace: folderWorkspace(process.cwd()),
    models: catalog,
    ripgrep: rgPath,
    interactive: false,
    trusted: () => true,
  });

  const roster = await engine.roster();
  const fault = roster.problems.find(({ stopsRun }) => stopsRun);
  if (fault) throw new UsageError(`${fault.file}:${fault.line}: ${fault.message}`);
  const settings = settingsFrom(options, roster.definitions.limits);
  const lead = leadAgent(roster, settings.agent);
  await catalog.resolve(leadModel(roster, lead, settings.model), settings.effort ?? lead.effort);

  const name = `Baton in ${basename(process.cwd())}`;
  const work = workOn(engine, options);
  const server = await startServer({
    name,
    description: lead.description,
    host,
    port,
    url,
    token,
    maxRuns,
    work,
  }).catch((error: unknown) => {
    throw new Error(`It cannot listen there. Choose another --port or --host. ${messageOf(error)}`);
  });
  const ending = new AbortController();
  const ended = Promise.race(['SIGINT', 'SIGTERM'].map((event) => once(process, event, { signal: ending.signal })));
  console.log(`Serving at ${server.url}\nToken: ${tokenEnv === undefined ? token : `the value of ${tokenEnv}`}`);
  if (!/^(localhost|127\..*|::1)$/.test(host))
    log('Other machines can reach it, and its traffic is not encrypted. Put it behind TLS or a tunnel.');
  await ended;
  ending.abort();
  await server.close();
  await engine.dispose();
}
