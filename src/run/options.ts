import type { RunSettings } from '../protocol/events';
import { messageOf } from '../protocol/format';
import type { UserInput } from '../protocol/input';
import { checkRule } from '../tools/rules';
import type { RunOptions } from './api';

const MAX_TASK_CHARS = 1_000_000;
const MAX_CONCURRENCY = 256;

/** The task, an option or the definitions are wrong, so nothing was started. */
export class UsageError extends Error {}

export function checkInput({ text, attachments = [] }: UserInput): void {
  if (!text.trim() && !attachments.length) throw new UsageError('The task is empty. Say what you want done.');
  if (text.length > MAX_TASK_CHARS)
    throw new UsageError(
      `The task is over ${MAX_TASK_CHARS.toLocaleString('en')} characters. Put the material in a file, and name the file.`,
    );
}

/** A recipient, model or effort that is given as undefined goes back to its default. */
export function settingsFrom(options: RunOptions, base: RunSettings): RunSettings {
  const { agent, model, effort, planFirst, demo } = { ...base, ...options };
  const { budget = base.budget, concurrency = base.concurrency, allow = [] } = options;
  if (!(budget > 0 && Number.isFinite(budget))) throw new UsageError('The budget must be a number of dollars above 0.');
  if (!Number.isInteger(concurrency) || concurrency < 1 || concurrency > MAX_CONCURRENCY)
    throw new UsageError(`Concurrency must be a whole number from 1 to ${MAX_CONCURRENCY}.`);
  try {
    allow.forEach(checkRule);
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
  return { agent, model, effort, budget, concurrency, planFirst, demo };
}
