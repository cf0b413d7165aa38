/** Sends one message, and follows the task that it starts until the agent is done or needs something. */
import { setTimeout as delay } from 'node:timers/promises';
import { type Artifact, Part, Role, type StreamResponse, type Task, TaskState, type TaskStatus } from '@a2a-js/sdk';
import { A2AError, TaskNotCancelableError, TaskNotFoundError } from '@a2a-js/sdk/errors';
import * as z from 'zod';
import type { InputBlock } from '../../protocol/conversation';
import { messageOf } from '../../protocol/format';
import { type Peer, Refused, TooLarge } from './client';
import { type Contents, contentsOf, dataPart, messageFrom, PATCH_TYPE, textPart, wordsOf } from './parts';

const POLL_MS = 60_000;
const FIRST_POLL_MS = 100;
const LONGEST_POLL_MS = 5000;
/** With the waits between them, about half a minute. */
const MAX_LOST_POLLS = 11;

const STOPS = {
  [TaskState.TASK_STATE_COMPLETED]: 'completed',
  [TaskState.TASK_STATE_FAILED]: 'failed',
  [TaskState.TASK_STATE_CANCELED]: 'canceled',
  [TaskState.TASK_STATE_REJECTED]: 'rejected',
  [TaskState.TASK_STATE_INPUT_REQUIRED]: 'asks',
  [TaskState.TASK_STATE_AUTH_REQUIRED]: 'signIn',
} as const;
type Stop = (typeof STOPS)[keyof typeof STOPS];
const stopOf = (status?: TaskStatus) => (STOPS as Partial<Record<TaskState, Stop>>)[status?.state ?? 0];

/** How another Baton says that its work is only partly done. */
const gapsSchema = z.object({ baton: z.object({ partial: z.boolean(), gaps: z.array(z.string()) }) });

export interface Link {
  /** Empty for an agent that answers with a message and makes no task. */
  task: string;
  context?: string;
}

export interface Letter extends Partial<Link> {
  blocks: InputBlock[];
  skill?: string;
  input?: unknown;
}

export interface Reply extends Contents {
  stop: Stop;
  /** The agent's last word on its state: a question, or the cause of a failure. */
  said: string;
  partial: boolean;
  gaps: string[];
}

export interface Watcher {
  signal: AbortSignal;
  /** The agent has the message. */
  linked(link: Link): void;
  progress(words: string): void;
  /** More of the answer. */
  streamed(text: string): void;
}

/** The task may well be going on, where it cannot be asked about. */
export class OutOfReach extends Error {}

/** Whether a message that met this error is known to have started nothing. */
export const neverArrived = (error: unknown): boolean =>
  error instanceof A2AError ||
  (error instanceof Error && 'syscall' in error && (error.syscall === 'connect' || error.syscall === 'getaddrinfo'));

async function replyOf(stop: Stop, status: Partial<TaskStatus> = {}, artifacts: Artifact[] = []): Promise<Reply> {
  const closing = status.message ? [status.message] : [];
  const { partial = false, gaps = [] } = gapsSchema.safeParse(status.message?.metadata).data?.baton ?? {};
  return { stop, said: wordsOf(status.message), partial, gaps, ...(await contentsOf([...artifacts, ...closing])) };
}

/** What is known of a task, from whichever events and snapshots arrive. */
function track(watcher: Watcher) {
  let status: TaskStatus | undefined;
  let shown = '';
  const artifacts = new Map<string, Artifact>();

  function setStatus(next: TaskStatus | undefined): void {
    status = next;
    const words = stopOf(next) ? '' : wordsOf(next?.message);
    if (words && words !== shown) watcher.progress((shown = words));
  }

  function setTask(task: Task): void {
    artifacts.clear();
    for (const artifact of task.artifacts) artifacts.set(artifact.artifactId, artifact);
    const message = task.status?.message ?? task.history.findLast(({ role }) => role === Role.ROLE_AGENT);
    // Some agents leave their answer only in the history.
    setStatus(task.status && stopOf(task.status) && !artifacts.size ? { ...task.status, message } : task.status);
  }

  function take({ payload }: StreamResponse): void {
    if (payload?.$case === 'task') setTask(payload.value);
    if (payload?.$case === 'statusUpdate') setStatus(payload.value.status);
    if (payload?.$case === 'message')
      status = { state: TaskState.TASK_STATE_COMPLETED, message: payload.value, timestamp: undefined };
    if (payload?.$case !== 'artifactUpdate' || !payload.value.artifact) return;
    const { artifact, append } = payload.value;
    const earlier = append ? artifacts.get(artifact.artifactId) : undefined;
    if (earlier) earlier.parts.push(...artifact.parts);
    else artifacts.set(artifact.artifactId, artifact);
    for (const { content, mediaType } of artifact.parts)
      if (content?.$case === 'text' && mediaType !== PATCH_TYPE) watcher.streamed(content.value);
  }

  return {
    take,
    setTask,
    get stop() {
      return stopOf(status);
    },
    reply: (stop: Stop) => replyOf(stop, status, [...artifacts.values()]),
  };
}

/**
 * Takes up a task that is under way: by its stream where there is one, and by asking for it whenever that ends.
 * `answered` is the id of a question that has had its answer, and that the agent may take a moment to leave.
 */
export async function followTask({ client, card }: Peer, id: string, watcher: Watcher, answered = ''): Promise<Reply> {
  const { signal } = watcher;
  const task = track(watcher);
  const request = { id, tenant: '' };
  for (let [wait, lost] = [FIRST_POLL_MS, 0]; ; wait = Math.min(wait * 2, LONGEST_POLL_MS)) {
    try {
      const snapshot = await client.getTask(request, {
        signal: AbortSignal.any([signal, AbortSignal.timeout(POLL_MS)]),
      });
      lost = 0;
      const isStale = answered && wait < LONGEST_POLL_MS && snapshot.status?.message?.messageId === answered;
      if (!isStale) task.setTask(snapshot);
    } catch (error) {
      const isFinal = error instanceof Refused || error instanceof TooLarge || error instanceof TaskNotFoundError;
      if (signal.aborted || isFinal) throw error;
      if (++lost >= MAX_LOST_POLLS) throw new OutOfReach(messageOf(error), { cause: error });
      if (lost === 1) watcher.progress('The connection was lost. Trying again.');
    }
    if (task.stop) return task.reply(task.stop);
    if (card.capabilities?.streaming && !lost) {
      try {
        for await (const event of client.resubscribeTask(request, { signal })) {
          task.take(event);
          if (task.stop) break;
        }
      } catch {
        // The task may have ended meanwhile. The next snapshot tells.
      }
      if (task.stop) return task.reply(task.stop);
    }
    await delay(wait, undefined, { signal });
  }
}

function partsOf({ blocks, input }: Letter): Part[] {
  const parts = blocks.map((block) =>
    block.type === 'text'
      ? textPart(block.text)
      : Part.fromJSON({ raw: block.source.data, mediaType: block.source.media_type }),
  );
  // Protocol 0.3 takes only an object as data.
  return input === undefined ? parts : [...parts, dataPart(z.looseObject({}).safeParse(input).data ?? { input })];
}

function linkOf({ payload }: StreamResponse): Link {
  const task = payload?.$case === 'task' ? payload.value.id : payload?.value.taskId;
  return { task: task ?? '', context: payload?.value.contextId || undefined };
}

/** The message is sent once, whatever happens. */
export async function sendLetter(peer: Peer, letter: Letter, watcher: Watcher): Promise<Reply> {
  const { task: taskId = '', context: contextId = '', skill } = letter;
  const metadata = skill === undefined ? undefined : { skill };
  const events = peer.client.sendMessageStream(
    {
      tenant: '',
      message: messageFrom(Role.ROLE_USER, partsOf(letter), { taskId, contextId, metadata }),
      metadata,
      configuration: {
        acceptedOutputModes: ['text/plain', 'text/markdown', 'application/json', PATCH_TYPE],
        // A task's id is needed at once, to stop it or to come back to it.
        returnImmediately: !peer.card.capabilities?.streaming,
        taskPushNotificationConfig: undefined,
      },
    },
    { signal: watcher.signal },
  );
  const task = track(watcher);
  let link: Link | undefined;
  let answered: string | undefined;
  try {
    for await (const event of events) {
      const { payload } = event;
      const isFirst = !link;
      if (!link) watcher.linked((link = linkOf(event)));
      // The first snapshot after an answer may still show the question.
      if (taskId && isFirst && payload?.$case === 'task' && stopOf(payload.value.status) === 'asks') {
        answered = payload.value.status?.message?.messageId;
        task.setTask({ ...payload.value, status: undefined });
      } else task.take(event);
      if (task.stop) return await task.reply(task.stop);
    }
  } catch (error) {
    if (!link?.task || watcher.signal.aborted || error instanceof TooLarge) throw error;
  }
  if (!link?.task) throw new Error('It closed the connection without an answer.');
  return followTask(peer, link.task, watcher, answered);
}

/** A task that has ended, or that the agent no longer knows, needs no cancelling. */
export async function cancelTask({ client }: Peer, id: string, signal: AbortSignal): Promise<void> {
  try {
    await client.cancelTask({ id, tenant: '', metadata: undefined }, { signal });
  } catch (error) {
    if (!(error instanceof TaskNotCancelableError || error instanceof TaskNotFoundError)) throw error;
  }
}
