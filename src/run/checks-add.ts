import { isMap, isScalar, parseDocument, stringify } from 'yaml';
import type { Suggestion } from './checks-suggest';

/** The edit that adds checks to the text of an `agents.yaml`. The rest of the file stays as its author wrote it. */
export function addChecks(source: string, checks: Suggestion[]): { offset: number; length: number; text: string } {
  const document = parseDocument(source);
  if (document.errors.length) throw new Error('agents.yaml has an error. Fix it, and try again.');
  const lines = stringify(Object.fromEntries(checks.map(({ name, command }) => [name, command])), { lineWidth: 0 });
  const indented = (indent: string) => lines.replace(/^(?=.)/gm, indent);
  const top = document.contents;
  const existing = document.get('checks', true);
  if (isMap(existing) && !existing.flow && existing.range) {
    const [start] = existing.range;
    const offset = source.lastIndexOf('\n', start) + 1;
    return { offset, length: 0, text: indented(source.slice(offset, start)) };
  }
  const isBlock = isMap(top) ? !top.flow : top === null || (isScalar(top) && top.value === null);
  if (existing === undefined && isBlock) {
    const gap = !source.trim() ? '' : source.endsWith('\n') ? '\n' : '\n\n';
    return { offset: source.length, length: 0, text: `${gap}checks:\n${indented('  ')}` };
  }
  if (!isMap(existing)) {
    const commentBefore = isScalar(existing) ? existing.comment : undefined;
    document.set('checks', Object.assign(document.createNode({}), { commentBefore }));
  }
  for (const { name, command } of checks) document.setIn(['checks', name], command);
  return { offset: 0, length: source.length, text: document.toString({ lineWidth: 0 }) };
}
