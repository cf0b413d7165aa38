import { JSONParser } from '@streamparser/json';
import { entrySchema, type PlanEntry } from './schema';

export interface PlanListener {
  context(context: string): void;
  /** An entry whose closing brace has arrived. */
  entry(entry: PlanEntry): void;
  /** One item of an entry that is still open, so later keys may yet change it. */
  item(entry: PlanEntry, item: string, index: number): void;
}

/** Reads a plan's JSON as it streams in. It passes over what is invalid, as the whole plan is validated later. */
export function readPlanStream(listener: PlanListener): (json: string) => void {
  const parser = new JSONParser({ paths: ['$.context', '$.sub_tasks.*', '$.sub_tasks.*.for_each.*'] });
  let broken = false;
  parser.onError = () => (broken = true);
  parser.onValue = ({ value, key, stack }) => {
    if (stack.length === 1) {
      if (typeof value === 'string') listener.context(value);
    } else if (stack.length === 2) {
      const { data } = entrySchema.safeParse(value);
      if (data) listener.entry(data);
    } else if (typeof value === 'string' && typeof key === 'number') {
      const { data } = entrySchema.safeParse({ ...stack.at(-1)?.value, for_each: undefined });
      if (data) listener.item(data, value, key);
    }
  };
  // A piece may end between the halves of a surrogate pair, which the parser would encode apart.
  let held = '';
  return (json) => {
    const text = held + json;
    held = /[\uD800-\uDBFF]$/.exec(text)?.[0] ?? '';
    if (!broken) parser.write(text.slice(0, text.length - held.length));
  };
}
