import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace, type Span } from '@opentelemetry/api';
import { detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import {
  InMemorySpanExporter,
  SimpleSpanProcessor,
  TracerProvider,
  type ReadableSpan,
  type SpanExporter,
} from '@opentelemetry/sdk-trace';
import { hash } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { version } from '../../package.json';
import { codeOf, messageOf } from '../protocol/format';
import type { Run } from '../run/api';
import type { Collector } from './collector';
import { spansOf, stretchesOf, toolNamesOf, type SpanRecord } from './spans';

const SPANS_PER_REQUEST = 512;
const FAILURES = new Set(['failed', 'blocked']);

async function exporterFor({ url, protocol }: Collector): Promise<SpanExporter> {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new Error('The OpenTelemetry endpoint is no HTTP address. Give one such as http://localhost:4318.');
  }
  if (protocol === 'http/protobuf')
    return new (await import('@opentelemetry/exporter-trace-otlp-proto')).OTLPTraceExporter({ url });
  if (protocol === 'http/json')
    return new (await import('@opentelemetry/exporter-trace-otlp-http')).OTLPTraceExporter({ url });
  throw new Error(
    `Baton sends no traces over "${protocol}". Set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf or http/json.`,
  );
}

/** The ids follow from `seed`, so a trace that is sent twice is the same trace. */
async function record(records: SpanRecord[], seed: string): Promise<ReadableSpan[]> {
  const id = (part: string | number, length: number) => hash('sha256', `${seed} ${part}`).slice(0, length);
  const spans = new Map<SpanRecord | undefined, Span>();
  const exporter = new InMemorySpanExporter();
  const provider = new TracerProvider({
    resource: resourceFromAttributes({ 'service.name': 'baton', 'service.version': version }).merge(
      detectResources({ detectors: [envDetector] }),
    ),
    idGenerator: { generateTraceId: () => id('trace', 32), generateSpanId: () => id(spans.size, 16) },
    spanProcessors: [new SimpleSpanProcessor({ exporter })],
  });
  const tracer = provider.getTracer('baton', version);
  for (const entry of records) {
    const { name, start, end, status = '', attributes } = entry;
    const parent = spans.get(entry.parent);
    const kind = attributes['gen_ai.operation.name'] === 'chat' ? SpanKind.CLIENT : SpanKind.INTERNAL;
    const options = { kind, startTime: new Date(start), attributes: { ...attributes, 'baton.status': status } };
    const span = tracer.startSpan(name, options, parent ? trace.setSpan(ROOT_CONTEXT, parent) : ROOT_CONTEXT);
    if (FAILURES.has(status)) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end(new Date(end));
    spans.set(entry, span);
  }
  await provider.forceFlush();
  return exporter.getFinishedSpans();
}

async function deliver(exporter: SpanExporter, spans: ReadableSpan[], { url }: Collector): Promise<void> {
  for (let start = 0; start < spans.length; start += SPANS_PER_REQUEST) {
    const batch = spans.slice(start, start + SPANS_PER_REQUEST);
    const { code, error } = await new Promise<{ code: number; error?: Error }>((resolve) =>
      exporter.export(batch, resolve),
    );
    if (code === 0) continue;
    const cause = messageOf(error ?? '') || 'no answer';
    throw new Error(
      `The collector at ${new URL(url).origin} did not take the traces (${cause}). Check it, and send them again.`,
    );
  }
}

/** Every window that shows a run sees it end. Only the one that makes this file sends the trace. */
function claim(file: string): boolean {
  try {
    writeFileSync(file, '', { flag: 'wx' });
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}

/** Sends a trace for each finished stretch of the run, or only for those not sent yet. Returns the number of spans. */
export async function sendTraces(
  run: Pick<Run, 'state' | 'folder' | 'events'>,
  collector: Collector,
  which: 'all' | 'unsent',
): Promise<number> {
  const events = run.events();
  const toolNames = toolNamesOf(events);
  const claims = join(run.folder, 'traces-sent');
  mkdirSync(claims, { recursive: true });
  const exporter = await exporterFor(collector);
  let count = 0;
  try {
    for (const [index, stretch] of stretchesOf(events).entries()) {
      const file = join(claims, String(index));
      if (!claim(file) && which === 'unsent') continue;
      try {
        const spans = await record(
          spansOf(stretch, run.state, toolNames),
          `${run.state.id} ${run.state.startedAt} ${index}`,
        );
        await deliver(exporter, spans, collector);
        count += spans.length;
      } catch (error) {
        rmSync(file, { force: true });
        throw error;
      }
    }
    return count;
  } finally {
    await exporter.shutdown();
  }
}
