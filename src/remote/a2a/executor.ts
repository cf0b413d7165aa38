/** Turns each message that a server is sent into a task, and the work's outcome into its artifacts. */
import { Artifact, type Message, Role, type Task, TaskState } from '@a2a-js/sdk';
import {
  AgentEvent,
  type AgentExecutor,
  type ExecutionEventBus,
  type RequestContext,
  type TaskStore,
} from '@a2a-js/sdk/server';
import { UnsupportedOperationError } from '@a2a-js/sdk/errors';
import * as z from 'zod';
import type { RunOutcome } from '../../protocol/events';
import { messageOf, plural } from '../../protocol/format';
import type { Attachment, UserInput } from '../../protocol/input';
import { contentsOf, messageFrom, PATCH_TYPE, textPart } from './parts';

const KEPT_TASKS = 200;
const imageType = z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']);

export interface Outcome {
  status: RunOutcome | 'paused';
  answer: string;
  gaps: string[];
  cause?: string;
  /** An empty one takes back the patch of an earlier task in the context. */
  patch?: string;
}

/** Messages with the same `context` belong to one conversation. */
export type Work = (
  input: UserInput,
  call: { context: string; signal: AbortSignal; progress(words: string): void },
) => Promise<Outcome>;

/** Keeps the tasks that changed last, so that a server which runs for months does not grow. */
export function recentTasks(): TaskStore {
  const tasks = new Map<string, Task>();
  return {
    load: async (id) => structuredClone(tasks.get(id)),
    async save(task) {
      tasks.delete(task.id);
      // Each update of the status would stay in the history, and be copied with every later one.
      tasks.set(task.id, structuredClone({ ...task, history: [] }));
      const ended = [...tasks.values()].filter(({ status }) => status?.state !== TaskState.TASK_STATE_WORKING);
      for (const { id } of ended.slice(0, -KEPT_TASKS)) tasks.delete(id);
    },
    list: () => Promise.reject(new UnsupportedOperationError('Tasks are not listed. Ask for one by its id.')),
  };
}

async function inputOf({ parts }: Message): Promise<UserInput> {
  const images: Attachment[] = [];
  const others = parts.filter(({ content, mediaType, filename }) => {
    const media_type = imageType.safeParse(mediaType).data;
    if (content?.$case !== 'raw' || !media_type) return true;
    const data = Buffer.from(content.value).toString('base64');
    images.push({ kind: 'image', name: filename || 'image', source: { type: 'base64', media_type, data } });
    return false;
  });
  const { texts, patches, data, unread } = await contentsOf(others.map((part) => ({ parts: [part] })));
  if (unread.length)
    throw new Error(`Links and binary files are not taken: ${unread.join(', ')}. Send text or images.`);
  const values = data.map((value): Attachment => ({ kind: 'data', name: 'input', value }));
  return { text: [...texts, ...patches].join('\n\n'), attachments: [...values, ...images] };
}

export function createExecutor(work: Work, maxRuns: number): AgentExecutor & { stopAll(): Promise<void> } {
  const active = new Map<string, { context: string; stopper: AbortController; done: Promise<void> }>();

  async function carryOut(request: RequestContext, bus: ExecutionEventBus, signal: AbortSignal, refusal?: string) {
    const { taskId, contextId, userMessage } = request;
    const about = { taskId, contextId, metadata: undefined };
    const statusOf = (state: TaskState, words = '', metadata?: object) => {
      const parts = words ? [textPart(words)] : [];
      const message = words || metadata ? messageFrom(Role.ROLE_AGENT, parts, { ...about, metadata }) : undefined;
      return { state, message, timestamp: new Date().toISOString() };
    };
    const update = (...status: Parameters<typeof statusOf>) =>
      bus.publish(AgentEvent.statusUpdate({ ...about, status: statusOf(...status) }));
    const deliver = (name: string, text: string, mediaType: string) => {
      const artifact = Artifact.fromJSON({ artifactId: name, name, parts: [{ text, mediaType }] });
      bus.publish(AgentEvent.artifactUpdate({ ...about, artifact, append: false, lastChunk: true }));
    };

    const status = statusOf(TaskState.TASK_STATE_WORKING);
    bus.publish(AgentEvent.task({ id: taskId, contextId, status, artifacts: [], history: [], metadata: undefined }));
    if (refusal) return update(TaskState.TASK_STATE_REJECTED, refusal);
    try {
      const progress = (words: string) => update(TaskState.TASK_STATE_WORKING, words);
      const outcome = await work(await inputOf(userMessage), { context: contextId, signal, progress });
      const { status: ending, answer, gaps, cause, patch } = outcome;
      if (answer) deliver('answer', answer, 'text/plain');
      if (patch !== undefined) deliver('changes.patch', patch, PATCH_TYPE);
      const why = [`The run is ${ending}.`, cause, ...gaps].filter(Boolean).join('\n');
      if (ending === 'complete' || ending === 'partial')
        update(TaskState.TASK_STATE_COMPLETED, '', { baton: { partial: ending === 'partial', gaps } });
      else update(ending === 'stopped' ? TaskState.TASK_STATE_CANCELED : TaskState.TASK_STATE_FAILED, why);
    } catch (error) {
      update(TaskState.TASK_STATE_FAILED, messageOf(error));
    }
  }

  async function stop(id: string): Promise<void> {
    active.get(id)?.stopper.abort();
    await active.get(id)?.done;
  }

  return {
    async execute(request, bus) {
      const { taskId, contextId: context } = request;
      const refusal = [...active.values()].some((other) => other.context === context)
        ? 'A task of this context is still at work. Wait for it, or cancel it.'
        : active.size >= maxRuns
          ? `It is at its limit of ${plural(maxRuns, 'run')} at once. Try again later.`
          : undefined;
      const stopper = new AbortController();
      const done = carryOut(request, bus, stopper.signal, refusal).finally(() => active.delete(taskId));
      if (!refusal) active.set(taskId, { context, stopper, done });
      return done;
    },
    cancelTask: stop,
    stopAll: async () => void (await Promise.all([...active.keys()].map(stop))),
  };
}
