import type { RunEvent } from './events';
import type { Attempt, Call, RunState, Transcript } from './state';
import { addUsage, noUsage } from './usage';

const LIVE_OUTPUT_CHARS = 8000;
const WAITING_FOR_MODEL = 'Waiting for the model';
const STREAMING = { text: 'Writing', thinking: 'Thinking', tool: 'Preparing a tool call' };

export function applyAttemptEvent(state: RunState, event: RunEvent): void {
  if (event.kind === 'promptDefined') state.prompts.set(event.prompt, { system: event.system, tools: event.tools });
  if (event.kind === 'runPaused') {
    state.transcripts.forEach((transcript) => (transcript.draft = []));
    state.attempts.forEach((attempt) => (attempt.inFlight = undefined));
  }
  if (event.attempt === undefined) return;
  if (event.kind === 'attemptStarted') {
    const { attempt: id, agent = '', role, subTask, continues, model, at: startedAt } = event;
    const progress = { status: 'running' as const, action: 'Starting', turns: 0, retries: [], usage: noUsage() };
    state.attempts.set(id, { id, agent, role, subTask, continues, model, startedAt, ...progress });
    state.transcripts.set(id, { entries: [], calls: new Map(), draft: [] });
  }
  const transcript = state.transcripts.get(event.attempt);
  if (transcript) extendTranscript(state, transcript, event);
  const attempt = state.attempts.get(event.attempt);
  if (attempt) updateAttempt(state, attempt, event);
}

function updateAttempt(state: RunState, attempt: Attempt, event: RunEvent): void {
  if ('usage' in event) {
    attempt.inFlight = undefined;
    attempt.usage = addUsage(attempt.usage, event.usage);
    state.usage = addUsage(state.usage, event.usage);
  }
  switch (event.kind) {
    case 'promptChosen':
      attempt.prompt = event.prompt;
      attempt.model = { ...attempt.model, resolved: event.model };
      break;
    case 'prompted':
      attempt.action = WAITING_FOR_MODEL;
      if (event.delivers) state.inbox = state.inbox.filter((message) => message.id !== event.delivers);
      break;
    case 'requested':
      attempt.inFlight = event.estimate;
      break;
    case 'replied':
      attempt.turns++;
      break;
    case 'requestLost':
      if (event.retried) attempt.retries.push(event.at);
      break;
    case 'streamed':
      attempt.action = STREAMING[event.part];
      break;
    case 'acting':
      attempt.action = event.action;
      break;
    case 'toolStarted':
      attempt.action = event.title;
      break;
    case 'toolEnded':
      attempt.action = WAITING_FOR_MODEL;
      break;
    case 'remoteLinked':
      attempt.remote = { task: event.task, context: event.context };
      break;
    case 'attemptEnded': {
      const { status, cause, report, evidence, at: endedAt } = event;
      Object.assign(attempt, { status, cause, report, evidence, endedAt, action: '', inFlight: undefined });
      break;
    }
    default:
  }
}

const waitedBy = ({ waited, held }: Call, at: number): number => waited + (held ? at - held.since : 0);

function extendTranscript(state: RunState, transcript: Transcript, event: RunEvent): void {
  const { entries, calls, draft } = transcript;
  const { at } = event;
  switch (event.kind) {
    case 'prompted': {
      const message = event.delivers ? state.inbox.find(({ id }) => id === event.delivers) : undefined;
      const user = message?.from === 'user' ? message.input : undefined;
      entries.push({ kind: 'input', at, blocks: event.blocks, label: event.label, user, attached: event.attached });
      break;
    }
    case 'streamed': {
      const last = draft.at(-1);
      const continues = last?.part === event.part && event.part !== 'tool';
      const { part, text } = event;
      transcript.draft = continues ? draft.with(-1, { part, text: last.text + text }) : [...draft, { part, text }];
      break;
    }
    case 'replied':
      entries.push({
        kind: 'reply',
        at,
        blocks: event.blocks,
        stop: event.stop,
        usage: event.usage,
        malformed: event.malformed,
      });
      transcript.draft = [];
      break;
    case 'requestLost':
      entries.push({
        kind: 'notice',
        at,
        severity: 'warning',
        text: event.retried ? `${event.cause} Trying again.` : event.cause,
      });
      transcript.draft = [];
      break;
    case 'compacted':
      entries.push({ kind: 'summary', at, blocks: event.blocks });
      transcript.draft = [];
      break;
    case 'noticed':
      entries.push({ kind: 'notice', at, severity: event.severity, text: event.text });
      break;
    case 'toolStarted': {
      const earlier = calls.get(event.call);
      const repeat = earlier && { firstStartedAt: earlier.firstStartedAt ?? earlier.startedAt };
      calls.set(event.call, { title: event.title, startedAt: at, waited: 0, ...repeat });
      break;
    }
    case 'toolHeld': {
      const call = calls.get(event.call);
      const held = event.held ? { since: at } : undefined;
      if (call) calls.set(event.call, { ...call, held, waited: waitedBy(call, at) });
      break;
    }
    case 'toolOutput': {
      const call = calls.get(event.call);
      if (call)
        calls.set(event.call, { ...call, output: ((call.output ?? '') + event.text).slice(-LIVE_OUTPUT_CHARS) });
      break;
    }
    case 'toolEnded': {
      const call = calls.get(event.call) ?? { title: '', startedAt: at, waited: 0 };
      const { title, startedAt } = call;
      // A call that is denied ends while it is still held.
      calls.set(event.call, { title, startedAt, endedAt: at, waited: waitedBy(call, at), result: event.result });
      break;
    }
    case 'attemptEnded':
      transcript.draft = [];
      break;
    default:
  }
}
