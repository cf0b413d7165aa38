/** What an agent recalls as a conversation starts, and what is kept of it afterwards. */
import * as z from 'zod';
import { chainOf, transcriptOf } from '../agent/history';
import { text, textOf, type InputBlock } from '../protocol/conversation';
import { clip, messageOf } from '../protocol/format';
import type { Attempt, RunState } from '../protocol/state';
import type { Agent } from '../roster/definitions';
import type { Layer, View } from '../staging/view';
import { originOf } from './attempt';
import { startChore } from './chores';
import { consult, tagged } from './consult';
import { memoryText, projectMemory, withFacts } from './memory-store';
import { SCRIBE } from './prompts';
import type { Session } from './session';

const RECALLED_CHARS = 16_000;
const CONVERSATION_CHARS = 60_000;
const factsSchema = z.object({ facts: z.array(z.string().trim().min(1).max(500)).max(12) });

/** Scribes of one session take turns, so each sees what the last one wrote. */
const turns = new WeakMap<Session, Promise<unknown>>();

/** A link could lead anywhere, and memory is sent to a model with no approval. */
async function projectFile({ host }: Session, agent: Agent, view: View) {
  const path = projectMemory(host.workspace, agent.name);
  if ((await view.resolve(path)).toLowerCase() !== path.toLowerCase())
    throw new Error(`${path} is a link, and memory must be a plain file.`);
  return { path, bytes: (await view.read(path))?.bytes };
}

async function read(session: Session, agent: Agent, view: View, signal: AbortSignal): Promise<string> {
  const { name, memory, source } = agent;
  if (!memory) return '';
  if (memory.scope === 'project') return memoryText((await projectFile(session, agent, view)).bytes);
  const detail = `It reads and adds to the memory of "${name}" that all your workspaces share.`;
  if (memory.scope === 'user')
    await session.commands.consent({ title: `Give ${name} your user memory`, detail, source }, signal);
  return session.memory.read(memory.scope, name);
}

export async function recall(
  session: Session,
  { attempt, agent, layer, signal }: { attempt: Attempt; agent: Agent; layer: Layer; signal: AbortSignal },
): Promise<InputBlock[]> {
  const notice = (note: string) =>
    session.journal.emit({ kind: 'noticed', severity: 'warning', text: note, ...originOf(attempt) });
  try {
    const memory = (await read(session, agent, layer, signal)).trim();
    if (memory.length > RECALLED_CHARS)
      notice(
        `The memory of ${agent.name} is over ${RECALLED_CHARS.toLocaleString('en')} characters, so its middle is left out. Prune it.`,
      );
    return memory
      ? [
          text(
            `What you remember from earlier work, which may be out of date:\n${tagged({ memory: clip(memory, RECALLED_CHARS) })}`,
          ),
        ]
      : [];
  } catch (error) {
    signal.throwIfAborted();
    notice(`Its memory was not recalled: ${messageOf(error)}`);
    return [];
  }
}

/** The agent's attempts in this conversation that no scribe has read yet. */
function unread(state: RunState, { id, agent, subTask }: Attempt): Attempt[] {
  const all = [...state.attempts.values()];
  const lastRead = all.findLastIndex(
    (scribe) =>
      scribe.role === 'scribe' && scribe.status === 'complete' && scribe.agent === agent && scribe.subTask === subTask,
  );
  return chainOf(state, id).filter((link) => link.agent === agent && all.indexOf(link) > lastRead);
}

/** What was said, without attachments and tool results: they are long, and not the user's word. */
function dialogue(state: RunState, attempts: Attempt[]): string {
  const lines = attempts.flatMap(({ id, report }) => [
    ...transcriptOf(state, id).entries.flatMap((entry) => {
      if (entry.kind === 'input')
        return entry.user
          ? `User: ${entry.user.text}`
          : entry.label === 'Assignment'
            ? `Assignment: ${textOf(entry.blocks.slice(0, 1))}`
            : [];
      const said = entry.kind === 'reply' ? textOf(entry.blocks) : '';
      return said && said !== report?.summary ? `Agent: ${said}` : [];
    }),
    ...(report ? [`Agent: ${report.summary}`] : []),
  ]);
  return clip(lines.join('\n\n'), CONVERSATION_CHARS);
}

async function extract(session: Session, agent: Agent, after: Attempt, attempts: Attempt[]): Promise<void> {
  const { state, staging, control } = session;
  const known = await read(session, agent, staging.proposal, control.stopped);

  async function keep({ facts: given }: z.infer<typeof factsSchema>, scribe: Attempt, layer: Layer): Promise<void> {
    const facts = [...new Set(given.map((fact) => fact.replace(/\s+/g, ' ')))].filter((fact) => !known.includes(fact));
    if (!facts.length || !agent.memory) return;
    if (agent.memory.scope !== 'project') return session.memory.add(agent.memory.scope, agent.name, facts);
    const { path, bytes } = await projectFile(session, agent, layer);
    await layer.write(path, await withFacts(bytes, facts));
    await staging.merge(originOf(scribe), { final: true });
  }

  const question = async () => tagged({ memory: clip(known, RECALLED_CHARS), conversation: dialogue(state, attempts) });
  const answer = { name: 'Remember', description: 'Adds facts to the memory, and ends your work.', input: factsSchema };
  await consult(
    session,
    {
      role: 'scribe',
      agent: agent.name,
      subTask: after.subTask,
      model: after.model.resolved,
      system: SCRIBE,
      question,
      answer,
      use: keep,
    },
    control.stopped,
  );
}

/** Call it when an attempt has answered a `message`, or is the `end` of its conversation. */
export function remember(session: Session, after: Attempt, moment: 'message' | 'end'): void {
  const agent = session.definitions.agents.find(({ name }) => name === after.agent);
  if (!agent?.memory || !after.prompt) return;
  const { extract: when } = agent.memory;
  const every = when === 'end' ? Infinity : when === 'message' ? 1 : when;
  const work = (turns.get(session) ?? Promise.resolve()).then(async () => {
    const attempts = unread(session.state, after);
    if (attempts.length >= (moment === 'end' ? 1 : every)) await extract(session, agent, after, attempts);
  });
  turns.set(
    session,
    work.catch(() => {}),
  );
  startChore(session, `Writing the memory of ${agent.name}`, work);
}
