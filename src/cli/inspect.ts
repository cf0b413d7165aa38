/** The commands that read stored runs. Results go to stdout, and everything else to stderr. */
import { readFile, writeFile } from 'node:fs/promises';
import { collectorFrom } from '../inspect/collector';
import { describeEvent } from '../protocol/describe';
import { formatMoment, formatSpend, headline, messageOf, plural } from '../protocol/format';
import { queryEvents, statusOf, type EventFilter } from '../protocol/query';
import type { Run } from '../run/api';
import type { Engine } from '../run/engine';
import { batonHome } from '../run/home';
import { printable } from './printable';

/** One long name must not push every other row's columns off the screen. */
const WIDEST_COLUMN = 32;

const oneLine = (text: string): string => printable(text.replace(/[\t\r\n]+/g, ' '));

function printTable(rows: string[][]): void {
  const widths: number[] = [];
  for (const row of rows)
    row.forEach(
      ({ length }, column) => (widths[column] = Math.min(WIDEST_COLUMN, Math.max(widths[column] ?? 0, length))),
    );
  const lines = rows.map((row) => row.map((cell, column) => oneLine(cell).padEnd(widths[column] ?? 0)).join('  '));
  process.stdout.write(lines.map((line) => `${line.trimEnd()}\n`).join(''));
}

async function deliver(text: string, output?: string): Promise<void> {
  if (output) await writeFile(output, text);
  // A terminal would act on control codes in what a model or a command wrote.
  else process.stdout.write(process.stdout.isTTY ? printable(text) : text);
}

export async function runsCommand(
  engine: Engine,
  { json, status, agent }: { json?: boolean; status?: string; agent?: string },
): Promise<void> {
  const all = await engine.list();
  const runs = all.filter(
    (run) => (!status || run.status === status) && (!agent || (run.agent ?? 'coordinator') === agent),
  );
  if (json) return console.log(JSON.stringify(runs, null, 2));
  if (!runs.length) {
    return console.error(
      all.length
        ? `None of this folder's ${plural(all.length, 'run')} matches.`
        : 'This folder has no runs. Start one with `baton run "<task>"`.',
    );
  }
  printTable([
    ['RUN', 'STARTED', 'STATUS', 'SUB-TASKS', 'TO REVIEW', 'SPEND', 'TASK'],
    ...runs.map((run) => [
      run.id,
      formatMoment(run.startedAt),
      run.status,
      String(run.subTasks),
      String(run.pending),
      formatSpend(run.usage),
      `${run.demo ? '(scripted demo) ' : ''}${headline(run.task, 60)}`,
    ]),
  ]);
}

export function logCommand(run: Run, { json, ...filter }: EventFilter & { json?: boolean }): void {
  const all = run.events();
  const events = queryEvents(all, filter);
  if (json) for (const event of events) console.log(JSON.stringify(event));
  else {
    printTable(
      events.map((event) => [
        `${((event.at - run.state.startedAt) / 1000).toFixed(2)}s`.padStart(8),
        event.subTask ?? '-',
        event.agent ?? '-',
        event.kind,
        statusOf(event) ?? '',
        headline(describeEvent(event), 100),
      ]),
    );
  }
  if (events.length) return;
  console.error('No event matches.');
  for (const key of ['agent', 'subTask', 'attempt', 'kind', 'status'] as const) {
    if (!filter[key]) continue;
    const present = new Set(all.flatMap((event) => (key === 'status' ? statusOf(event) : event[key]) ?? []));
    console.error(
      printable(`This run has, as ${key === 'subTask' ? 'sub-task' : key}: ${[...present].join(', ') || 'none'}.`),
    );
  }
}

export async function exportCommand(
  run: Run,
  { output, traces }: { output?: string; traces?: boolean },
): Promise<void> {
  if (!traces) return deliver(await (await import('../inspect/markdown')).runAsMarkdown(run), output);
  const collector = collectorFrom(process.env);
  if (!collector) throw new Error('Tracing is off. Set OTEL_EXPORTER_OTLP_ENDPOINT to the address of a collector.');
  const { sendTraces } = await import('../inspect/traces');
  console.error(`Sent ${plural(await sendTraces(run, collector, 'all'), 'span')}.`);
}

/** Sends a settled run's trace, if the user set an endpoint. A collector that is down does not fail the run. */
export async function traceIfAsked(run: Run): Promise<void> {
  const collector = collectorFrom(process.env);
  if (!collector) return;
  try {
    await (await import('../inspect/traces')).sendTraces(run, collector, 'unsent');
  } catch (error) {
    console.error(`${printable(messageOf(error))} \`baton export ${run.state.id} --traces\` sends them.`);
  }
}

export async function receiptCommand(run: Run, { output }: { output?: string }): Promise<void> {
  const { text, signer } = await (await import('../inspect/receipt')).signReceipt(run, batonHome());
  await deliver(text, output);
  console.error(`Signed. Others verify it with: baton verify <file> --signer ${signer}`);
}

export async function verifyCommand(
  engine: Engine,
  file: string,
  { signer, journal }: { signer?: string; journal?: string },
): Promise<void> {
  const { storedJournal, verifyReceipt } = await import('../inspect/verify');
  const { verdict, findings } = await verifyReceipt(await readFile(file), {
    home: batonHome(),
    signer,
    journalOf: async (run) => journal ?? storedJournal(engine, run),
  });
  if (verdict === 'stranger') findings.push('Give it as --signer <fingerprint>.');
  console.log(findings.map(oneLine).join('\n'));
  if (verdict !== 'valid') process.exitCode = 1;
}
