/** Puts one agent to work in the loop, whatever its role: its model, its gate, its prompt and its messages. */
import { hash } from 'node:crypto';
import { chainOf, transcriptOf } from '../agent/history';
import { runLoop, type Loop, type LoopEnd } from '../agent/loop';
import type { StreamEvent } from '../agent/model';
import { text, type InputBlock } from '../protocol/conversation';
import type { EventBody } from '../protocol/events';
import type { Attempt, RunState } from '../protocol/state';
import type { Agent } from '../roster/definitions';
import type { Layer } from '../staging/view';
import type { Policy } from '../tools/access';
import { createGate, offeredTools, type Gate } from '../tools/gate';
import type { Tool } from '../tools/tool';
import { allowancesOf, metered } from './allowances';
import type { Asker } from './approvals';
import { renderInput } from './attachments';
import { escalate, originOf } from './attempt';
import { messagesFor } from './family';
import { serverTools } from './server-tools';
import type { Session } from './session';
import { askTool } from './tools/ask';
import { skillTool } from './tools/skill';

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
  const allowances = allowancesOf(session, attempt, agent);
  const reserve: Loop['reserve'] = (demand) => session.budget(demand, allowances, signal);
  const builtIn = session.tools.map((tool) => (tool.name === 'WebSearch' ? metered(tool, session, reserve) : tool));
  const listed = offeredTools([...builtIn, ask, ...servers.tools], policy, readOnly);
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
    const prompt = hash('sha256', JSON.stringify(frozen)).slice(0, 16);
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
    onStream(event) {
      if (event.kind === 'toolStart') gate.warmUp(event.name);
      post.onStream?.(event);
    },
    reserve,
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
