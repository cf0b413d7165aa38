import { type InputBlock, text } from '../protocol/conversation';
import { messageOf } from '../protocol/format';
import { excerpt, type Range } from './excerpt';
import type { ToolContext } from './tool';

/** Gives a model `path` or `path:from-to` as if it had read it. What cannot be attached becomes a note that says why. */
export async function attachFile(pathWithRange: string, context: ToolContext): Promise<InputBlock[]> {
  const { name, range } = parseRange(pathWithRange);
  try {
    const path = await context.readable(name);
    if (!(await context.layer.stat(path))) return [text(`[${path} does not exist]`)];
    const block = await excerpt(context.layer, path, range);
    context.seen.add(path);
    const opening = `<file path=${JSON.stringify(path)}`;
    return block.type === 'text' ? [text(`${opening}>\n${block.text}\n</file>`)] : [text(`${opening}/>`), block];
  } catch (error) {
    context.signal.throwIfAborted();
    return [text(`[${pathWithRange} is not attached. ${messageOf(error)}]`)];
  }
}

/** Without its second number, a range runs on from the first. */
function parseRange(pathWithRange: string): { name: string; range: Range } {
  const [, name = pathWithRange, from, to] = /^(.+):L?(\d+)(?:-L?(\d*))?$/.exec(pathWithRange) ?? [];
  if (!to) return { name, range: { offset: Number(from ?? 1) } };
  const ends = [Number(from), Number(to)].map((line) => Math.max(1, line));
  return { name, range: { offset: Math.min(...ends), limit: Math.max(...ends) - Math.min(...ends) + 1 } };
}
