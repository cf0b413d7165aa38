/** One attempt at a sub-task by a remote agent. Each step is read from the journal, so a resumed attempt sends nothing twice. */
import { callsIn, chainOf, transcriptOf } from '../agent/history';
import { Interruption } from '../agent/interruption';
import { ModelError } from '../agent/model';
import { text, textOf, type InputBlock, type ReplyBlock, type ToolUseBlock } from '../protocol/conversation';
import type { EventBody } from '../protocol/events';
import { clip, headline, messageOf } from '../protocol/format';
import type { Report } from '../protocol/plan';
import { noUsage } from '../protocol/usage';
import { type Peer } from '../remote/a2a/client';
import { followTask, sendLetter, type Letter, type Reply } from '../remote/a2a/task';
import type { Asker } from './approvals';
import { renderInput } from './attachments';
import { originOf } from './attempt';
import { messagesFor } from './family';
import { preview, remoteBrief, skillOf, WHOLE_PATCH } from './remote-brief';
import { exchange, final, outOfReach, UNKNOWN } from './remote-exchange';
import { causeOf, checkSkill, connectTo, consentEntry, UNCONFINED } from './remote-link';
import { blocksOf, gateFor, standingPatch } from './remote-result';
import type { Session } from './session';
import type { Job } from './specialist';
import { reportSchema } from './tools/report';

const CONNECT_MS = 30_000;
const SEND_BACKS = 2;

export async function runRemote(session: Session, job: Job): Promise<Report> {
  const { journal, state, control, approvals, host } = session;
  const { subTask, attempt, agent, layer, signal } = job;
  const origin = originOf(attempt);
  const emit = (event: EventBody) => journal.emit({ ...event, ...origin });
  const asker: Asker = { origin, wait: (work) => control.wait(work, signal) };
  const gate = gateFor(session, job, asker);
  const { entries, calls } = transcriptOf(state, attempt.id);
  const told = (label: string) => entries.filter((entry) => entry.kind === 'input' && entry.label === label).length;
  const record = (blocks: ReplyBlock[]) => emit({ kind: 'replied', blocks, stop: 'end_turn', usage: noUsage() });
  const patchNote = () => (standingPatch(session, job) ? [text(WHOLE_PATCH)] : []);
  let peer: Peer | undefined;

  async function reach(sending: string): Promise<Peer> {
    try {
      if (peer) return peer;
      await approvals.consent({ ...consentEntry(agent), sending }, asker);
      emit({ kind: 'acting', action: 'Reading its card' });
      const connecting = connectTo(agent, host, CONNECT_MS, signal).catch((error: unknown) => {
        throw (attempt.remote?.task && outOfReach(job, messageOf(error))) || error;
      });
      peer = await control.wait(connecting, signal);
      checkSkill(peer, skillOf(job));
      return peer;
    } catch (error) {
      throw error instanceof Interruption || error instanceof ModelError ? error : final(messageOf(error));
    }
  }

  /** What goes out is what the journal holds, from which provider keys are struck. */
  async function send(said: { label?: string; blocks: InputBlock[]; delivers?: string }[], to: Partial<Letter>) {
    const reached = await reach(preview(said.flatMap(({ blocks }) => blocks)));
    return exchange(session, job, (watcher) => {
      const { length } = entries;
      // Without a task, the link marks a message that is on its way.
      if (!to.task) emit({ kind: 'remoteLinked', task: '', context: to.context });
      for (const part of said) emit({ kind: 'prompted', ...part, staged: layer.takeDelta() });
      emit({ kind: 'acting', action: 'Working remotely' });
      journal.flush();
      const blocks = entries.slice(length).flatMap((entry) => (entry.kind === 'input' ? entry.blocks : []));
      return sendLetter(reached, { ...to, blocks, skill: skillOf(job) }, watcher);
    });
  }

  async function assign(): Promise<Reply> {
    const earlier = chainOf(state, attempt.continues).filter((other) => other.agent === agent.name);
    const previous = earlier.at(-1)?.report && earlier.at(-1);
    const context = gate.contextFor('Read', '');
    const blocks = [...(await remoteBrief(session, job, previous, context)), ...patchNote()];
    const messages = [];
    for (const { id, input, from } of messagesFor(state, subTask.id)) {
      const label = from === 'user' ? undefined : 'Update';
      messages.push({ label, blocks: await renderInput(input, context), delivers: id });
    }
    // A pause during the approval of a file shows as a file that is not attached.
    control.pausing.throwIfAborted();
    if (!entries.length)
      emit({ kind: 'noticed', severity: 'info', text: `${agent.name} works at ${agent.remote?.url}. ${UNCONFINED}` });
    const to = { context: earlier.findLast(({ remote }) => remote)?.remote?.context, input: subTask.input };
    return send([{ label: 'Assignment', blocks }, ...messages], to);
  }

  async function reattach(): Promise<Reply> {
    const task = attempt.remote?.task;
    if (!task) throw final(`The run was cut off while a message to ${agent.name} was on its way. ${UNKNOWN}`);
    const reached = await reach(`Baton asks how its task ${task} stands. Your consent also covers later messages.`);
    return exchange(session, job, (watcher) => followTask(reached, task, watcher));
  }

  /** Like a local agent, it is told once to go on without an answer. */
  async function answer(question: string): Promise<Reply | undefined> {
    if (attempt.turns > agent.maxTurns) throw final(`It asked more than ${agent.maxTurns} questions (maxTurns).`);
    let [label, words] = ['No answer', 'Nobody can be asked. Take the safest reading, and say what you assumed.'];
    try {
      if (agent.permissionMode !== 'dontAsk')
        [label, words] = ['Answer', await approvals.question(question, undefined, asker)];
    } catch (error) {
      if (error instanceof Interruption) throw error;
      words = messageOf(error);
    }
    if (label === 'No answer' && told(label)) return undefined;
    return send([{ label, blocks: [text(words)] }], { ...attempt.remote });
  }

  /** Gives the first objection to the agent's result. */
  async function objectionTo(result: ToolUseBlock[]): Promise<string | undefined> {
    for (const call of result) {
      const outcome = calls.get(call.id)?.result ?? (await gate.call(call));
      if (!calls.get(call.id)?.result)
        emit({ kind: 'toolEnded', call: call.id, result: outcome, staged: gate.takeDelta() });
      if (outcome.isError) return textOf(outcome.content);
    }
    return undefined;
  }

  function take(reply: Reply): void {
    const { stop, said } = reply;
    if (stop === 'completed') return record(blocksOf(reply, !!subTask.resultSchema));
    if (stop === 'asks') return record([text(clip(said, 10_000) || 'It needs more input, and did not say what.')]);
    const cause = causeOf(agent, said);
    if (reply.texts.join('') !== said) record([text(reply.texts.join('\n\n'))]);
    if (stop === 'failed') throw new Error(`Its task failed. ${cause}`.trim());
    const what =
      stop === 'signIn' ? 'It needs a further sign-in, which Baton cannot give.' : `Its task was ${stop} there.`;
    throw final(`${what} ${cause}`.trim());
  }

  for (;;) {
    const last = entries.findLast(({ kind }) => kind === 'input' || kind === 'reply');
    if (last?.kind !== 'reply') {
      take(await (last ? reattach() : assign()));
      continue;
    }
    const result = callsIn(last.blocks);
    if (!result.length) {
      const question = textOf(last.blocks);
      const reply = await answer(question);
      if (!reply) return { status: 'blocked', summary: question, needs: `an answer to: ${headline(question, 500)}` };
      take(reply);
      continue;
    }
    const objection = await objectionTo(result);
    if (objection === undefined) return reportSchema.parse(result.at(-1)?.input);
    if (told('Sent back') >= SEND_BACKS) throw new Error(`Its result was refused. ${objection}`);
    const feedback = `Your result was refused. ${objection}\n\nMend it and answer again. The assignment was: ${subTask.description}`;
    const to = { context: attempt.remote?.context, input: subTask.input };
    take(await send([{ label: 'Sent back', blocks: [text(feedback), ...patchNote()] }], to));
  }
}
