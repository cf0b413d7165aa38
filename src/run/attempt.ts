/** Puts one agent to work in the loop, whatever its role: its model, its gate, its prompt and its messages. */
import { createHash } from 'node:crypto';
import { chainOf, transcriptOf } from '../agent/history';
import { runLoop, type Loop, type LoopEnd } from '../agent/loop';
import { ModelError, type StreamEvent } from '../agent/model';
import { text, textOf, type Effort, type InputBlock } from '../protocol/conversation';
import type { EventBody, Origin } from '../protocol/events';
import type { Attempt, RunState } from '../protocol/state';
import type { Agent } from '../roster/definitions';
import type { Layer } from '../staging/view';
import type { Policy } from '../tools/access';
import { createGate, offeredTools, type Gate } from '../tools/gate';
import type { Tool } from '../tools/tool';
import type { Asker } from './approvals';
import { renderInput } from './attachments';
import type { Allowance } from './budget';
import { isWithin, messagesFor, plannersOf } from './family';
import { serverTools } from './server-tools';
import type { Session } from './session';
import { askTool } from './tools/ask';
import { skillTool } from './tools/skill';

export const originOf = ({ id, subTask, agent }: Attempt): Origin & { attempt: string } => ({
  subTask,
  attempt: id,
  agent,
});

interface Beginning extends Pick<Attempt, 'agent' | 'role' | 'subTask' | 'continues'> {
  model?: string;
  effort?: Effort;
}

/** The model is resolved later, so that the attempt shows at once and an unavailable model is its own failure. */
export function beginAttempt({ journal, state }: Session, { model, effort, ...start }: Beginning): Attempt {
  const id = `a${state.attempts.size + 1}`;
  journal.emit({ kind: 'attemptStarted', attempt: id, model: { requested: model, resolved: '', effort }, ...start });
  return state.attempts.get(id) as Attempt;
}

export interface Post {
  attempt: Attempt;
  agent: Agent;
  layer: Layer;
  signal: AbortSignal;
  system: string;
  /** The tools of its role, which no roster lists. */
  roleTools: Tool[];
  /** It may only look, whatever its roster says. */
  readOnly?: boolean;
  writes?: string[][];
  planValid?(): Promise<void>;
  onStream?(event: StreamEvent): void;
  beforeTurn?(): void;
}

export interface Conversation {
  gate: Gate;
  /** Nothing has been said to it in this attempt. */
  isNew: boolean;
  wasTold(label: string): boolean;
  tell(label: string, blocks: InputBlock[]): void;
  /** Runs the loop until the agent finishes or answers. It can be called again after `tell`. */
  run(): Promise<LoopEnd>;
  /** The same, but an agent that ends on plain text is asked once for the tool that it should end with. */
  runToFinish(tool: string): Promise<LoopEnd>;
}

function allowancesOf({ state, definitions }: Session, attempt: Attempt, agent: Agent): Allowance[] {
  const subTask = state.subTasks.get(attempt.subTask ?? '');
  const above = subTask ? plannersOf(state, subTask) : [];
  return [attempt, ...above].flatMap((holder) => {
    const dollars = (holder === attempt ? agent : definitions.agents.find(({ name }) => name === holder.agent))?.budget;
    const delegated = (other: Attempt) =>
      other.startedAt >= holder.startedAt &&
      other.subTask !== holder.subTask &&
      (holder.subTask === undefined || isWithin(other.subTask, holder.subTask));
    const spent = () =>
      [...state.attempts.values()].reduce(
        (sum, other) => sum + (other === holder || delegated(other) ? other.usage.cost : 0),
        0,
      );
    return dollars === undefined ? [] : [{ attempt: holder.id, agent: holder.agent, dollars, spent }];
  });
}

/** The files whose content is in the history already, which an agent that resumes or continues need not read again. */
function filesSeen(state: RunState, attempt: string): Set<string> {
  const paths = chainOf(state, attempt).flatMap(({ id }) => {
    const { calls, entries } = transcriptOf(state, id);
    const details = [...calls.values()].flatMap(({ result }) => result?.detail ?? []);
    return [
      ...details.flatMap((detail) =>
        detail.kind === 'file' ? [detail.path] : detail.kind === 'edit' ? detail.paths : [],
      ),
      ...entries.flatMap((entry) => (entry.kind === 'input' ? (entry.attached ?? []) : [])),
    ];
  });
  return new Set(paths);
}

/** How many calls were answered with an error that starts with `opening`. */
export const countRefusals = (state: RunState, attempt: string, opening: string): number =>
  [...transcriptOf(state, attempt).calls.values()].filter(
    ({ result }) => result?.isError && textOf(result.content).startsWith(opening),
  ).length;

/** An attempt that takes up a history also takes up the edits in it that never merged. */
export function layerFor({ state, staging, shell }: Session, attempt: Attempt, candidate = false): Layer {
  const previous = state.attempts.get(attempt.continues ?? '');
  const merged = !candidate && (previous?.status === 'complete' || previous?.status === 'partial');
  shell.branch(attempt.id);
  return staging.layer(originOf(attempt), { from: merged ? undefined : previous?.id });
}

export async function openConversation(session: Session, post: Post): Promise<Conversation> {
  const { journal, state, control, approvals, hooks } = session;
  const { attempt, agent, layer, signal, planValid = async () => {} } = post;
  const origin = originOf(attempt);
  const emit = (event: EventBody) => journal.emit({ ...event, ...origin });
  const { requested, resolved, effort } = attempt.model;
  const model = await session.models.resolve(resolved || requested, effort);

  const asker: Asker = { origin, wait: (work) => control.wait(work, signal) };
  async function held<T>(call: string, ask: () => Promise<T>): Promise<T> {
    if (agent.permissionMode === 'dontAsk')
      throw new Error('This needs the user, and you may not ask them (permissionMode is dontAsk). Work without it.');
    emit({ kind: 'toolHeld', call, held: true });
    await planValid();
    const answer = await ask();
    emit({ kind: 'toolHeld', call, held: false });
    return answer;
  }

  const policy: Policy = {
    roster: agent.tools,
    deny: [...session.definitions.deny, ...agent.disallowedTools],
    writes: [...(agent.writes ? [agent.writes] : []), ...(post.writes ?? [])],
    approved: approvals.approved,
    ask: (permission, call) => held(call, () => approvals.approve(permission, asker)),
  };
  const ask = askTool((question, options, call) => held(call, () => approvals.question(question, options, asker)));
  const readOnly = post.readOnly || agent.permissionMode === 'plan';
  const servers = readOnly ? { tools: [], failures: [] } : await serverTools(session, policy, origin, signal);
  const listed = offeredTools([...session.tools, ask, ...servers.tools], policy, readOnly);
  const seen = filesSeen(state, attempt.id);
  const gate = createGate({
    tools: [...listed, ...(agent.skills.length ? [skillTool(agent.skills)] : []), ...post.roleTools],
    policy,
    layer,
    origin,
    signal,
    seen,
    emit,
    trusted: () => session.host.trusted(),
    planValid,
    beforeCall: (call) => hooks.beforeTool({ origin, view: layer, signal }, call),
    afterCall: (call, result) => hooks.afterTool({ origin, view: layer, signal }, call, result),
  });

  if (!attempt.prompt) {
    const frozen = { system: [post.system, ...servers.failures].join('\n\n'), tools: gate.specs };
    const prompt = createHash('sha256').update(JSON.stringify(frozen)).digest('hex').slice(0, 16);
    if (!state.prompts.has(prompt)) emit({ kind: 'promptDefined', prompt, ...frozen });
    emit({ kind: 'promptChosen', prompt, model: model.id });
  }

  const tell = (label: string | undefined, blocks: InputBlock[], delivers?: string) =>
    emit({ kind: 'prompted', label, blocks, delivers, attached: [...seen], staged: layer.takeDelta() });

  async function deliver(): Promise<boolean> {
    post.beforeTurn?.();
    const messages = attempt.role === 'lead' || attempt.role === 'worker' ? messagesFor(state, attempt.subTask) : [];
    for (const { id, input, from } of messages) {
      const blocks = await renderInput(input, gate.contextFor('Read', id));
      const sender = attempt.role === 'worker' && from === 'user' ? [text('A message from the user:')] : [];
      tell(from === 'user' ? undefined : 'Update', [...sender, ...blocks], id);
    }
    return messages.length > 0;
  }

  const allowances = allowancesOf(session, attempt, agent);
  const loop: Loop = {
    state,
    attempt: attempt.id,
    model,
    effort,
    signal,
    emit,
    deliver,
    toolbox: gate,
    maxTurns: agent.maxTurns,
    eagerTools: post.onStream && ['Plan'],
    onStream: post.onStream,
    reserve: (demand) => session.budget(demand, allowances, signal),
  };
  const { entries } = transcriptOf(state, attempt.id);
  const wasTold = (label: string) => entries.some((entry) => entry.kind === 'input' && entry.label === label);
  const run = () => runLoop(loop).catch((error: unknown) => Promise.reject(escalate(session, error)));

  async function runToFinish(tool: string): Promise<LoopEnd> {
    const end = await run();
    if (end.kind === 'finished' || wasTold('Reminder') || attempt.turns >= agent.maxTurns) return end;
    tell('Reminder', [text(`Plain text reaches nobody. End with a ${tool} call.`)]);
    return run();
  }

  return { gate, isNew: !entries.some(({ kind }) => kind === 'input'), wasTold, tell, run, runToFinish };
}

/** Some faults are not one agent's: they would hit every other too, so they halt the run and cost no attempt. */
export function escalate({ control }: Session, error: unknown): unknown {
  if (!(error instanceof ModelError)) return error;
  if (error.kind === 'outage') return control.pause('outage', error.message);
  return error.kind === 'credentials' || error.kind === 'spend' ? control.stop('failed', error.message) : error;
}
