/** Turns events into spans. They carry names, statuses, times and usage, but no prompt, path, command or output. */
import type { Attributes } from '@opentelemetry/api';
import type { EventOf, RunEvent } from '../protocol/events';
import { statusOf } from '../protocol/query';
import type { RunState } from '../protocol/state';
import type { Usage } from '../protocol/usage';

export interface SpanRecord {
  name: string;
  start: number;
  end: number;
  status?: string;
  parent?: SpanRecord;
  attributes: Attributes;
}

/** The events from a start or resume to the next end or pause. Each such stretch of work is one trace. */
export function stretchesOf(events: readonly RunEvent[]): RunEvent[][] {
  const stretches: RunEvent[][] = [];
  let start: number | undefined;
  for (const [index, { kind }] of events.entries()) {
    if (kind === 'runStarted' || kind === 'runResumed') start ??= index;
    if ((kind === 'runEnded' || kind === 'runPaused') && start !== undefined) {
      stretches.push(events.slice(start, index + 1));
      start = undefined;
    }
  }
  return stretches;
}

const usageAttributes = ({ input, output, cacheRead, cacheWrite, cost }: Usage): Attributes => ({
  'gen_ai.usage.input_tokens': input + cacheRead + cacheWrite,
  'gen_ai.usage.output_tokens': output,
  'gen_ai.usage.cache_read.input_tokens': cacheRead,
  'gen_ai.usage.cache_creation.input_tokens': cacheWrite,
  'baton.cost_usd': cost,
});

/** Builds the spans of one stretch, parents before their children. */
class Trace {
  readonly spans: SpanRecord[] = [];
  readonly #open = new Map<string, SpanRecord>();
  /** When each attempt last had all that its next request needs. */
  readonly #readyAt = new Map<string | undefined, number>();

  constructor(
    private readonly state: RunState,
    private readonly toolNames: ReadonlyMap<string, string>,
  ) {}

  add(event: RunEvent): void {
    const { kind, at, attempt } = event;
    this.#run(event);
    if (kind === 'subTaskQueued') this.#subTask(event);
    else if (kind === 'subTaskEnded') this.#end(this.#subTask(event), event);
    else if (kind === 'attemptStarted') this.#attempt(event);
    else if (kind === 'attemptEnded') this.#end(this.#attempt(event), event);
    else if (kind === 'toolStarted') this.#tool(event);
    else if (kind === 'toolEnded') this.#endTool(event);
    else if (kind === 'checked') this.#check(event);
    else if ('usage' in event) this.#request(event);
    if (kind === 'prompted' || kind === 'toolEnded' || 'usage' in event) this.#readyAt.set(attempt, at);
  }

  /** What is still open ends as the run did. */
  close(last: RunEvent, at: number): void {
    for (const span of this.#open.values()) if (!span.status) Object.assign(span, { end: at, status: statusOf(last) });
  }

  #span(key: string, { at, subTask }: RunEvent, name: string, parent?: SpanRecord, own?: Attributes): SpanRecord {
    const open = this.#open.get(key);
    if (open && !open.status) return open;
    const attributes = { 'gen_ai.conversation.id': this.state.id, 'baton.sub_task': parent && subTask, ...own };
    const span = { name, start: at, end: at, parent, attributes };
    this.#open.set(key, span);
    this.spans.push(span);
    return span;
  }

  #end(span: SpanRecord, event: RunEvent): void {
    Object.assign(span, { end: event.at, status: statusOf(event) ?? 'complete' });
  }

  #run(event: RunEvent): SpanRecord {
    return this.#span('run', event, 'run', undefined, { 'baton.scripted': this.state.settings.demo });
  }

  #subTask(event: RunEvent): SpanRecord {
    const { subTask } = event;
    if (subTask === undefined) return this.#run(event);
    const dependencies = this.state.subTasks.get(subTask)?.dependencies;
    return this.#span(`subTask ${subTask}`, event, `sub-task ${subTask}`, this.#run(event), {
      'baton.dependencies': dependencies,
    });
  }

  #attempt(event: RunEvent): SpanRecord {
    const attempt = this.state.attempts.get(event.attempt ?? '');
    if (!attempt) return this.#subTask(event);
    return this.#span(`attempt ${attempt.id}`, event, `invoke_agent ${attempt.agent}`, this.#subTask(event), {
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.agent.name': attempt.agent,
      'baton.attempt': attempt.id,
    });
  }

  #tool(event: EventOf<'toolStarted' | 'toolEnded'>): SpanRecord {
    const name = this.toolNames.get(event.call) ?? 'unknown';
    return this.#span(`call ${event.attempt} ${event.call}`, event, `execute_tool ${name}`, this.#attempt(event), {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': name,
      'gen_ai.tool.call.id': event.call,
    });
  }

  #endTool(event: EventOf<'toolEnded'>): void {
    const span = this.#tool(event);
    const waited = this.state.transcripts.get(event.attempt ?? '')?.calls.get(event.call)?.waited;
    if (waited) span.attributes['baton.waited_for_user_ms'] = waited;
    this.#end(span, event);
  }

  #request(event: Extract<RunEvent, { usage: Usage }>): void {
    const id = this.state.attempts.get(event.attempt ?? '')?.model.resolved || 'unknown';
    const model = id.slice(id.indexOf('/') + 1);
    const parent = this.#attempt(event);
    const span = this.#span('request', event, `chat ${model}`, parent, {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': id.split('/')[0],
      'gen_ai.request.model': model,
      'gen_ai.response.finish_reasons': 'stop' in event ? [event.stop] : undefined,
      ...usageAttributes(event.usage),
    });
    span.start = this.#readyAt.get(event.attempt) ?? parent.start;
    this.#end(span, event);
  }

  #check(event: EventOf<'checked'>): void {
    const { name, status } = event.check;
    const span = this.#span(`check ${name}`, event, `check ${name}`, this.#run(event));
    if (status !== 'running') this.#end(span, event);
  }
}

/** The name of the tool behind each call's id. */
export const toolNamesOf = (events: readonly RunEvent[]): Map<string, string> =>
  new Map(
    events
      .flatMap((event) => (event.kind === 'replied' ? event.blocks : []))
      .flatMap((block) => (block.type === 'tool_use' ? [[block.id, block.name]] : [])),
  );

export function spansOf(stretch: RunEvent[], state: RunState, toolNames: ReadonlyMap<string, string>): SpanRecord[] {
  const trace = new Trace(state, toolNames);
  const [previous, last] = stretch.slice(-2);
  if (!previous || !last) return [];
  for (const event of stretch) trace.add(event);
  // An interruption is written down only when the run is next opened.
  trace.close(last, statusOf(last) === 'interrupted' ? previous.at : last.at);
  return trace.spans;
}
