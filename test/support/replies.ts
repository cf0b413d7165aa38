/** What scripted agents reply, and a way to hold a reply back. */
import { call } from '../../src/testing/scripted-reply';

export const report = (summary = 'Done.', more: object = {}) =>
  call('Report', { status: 'complete', summary, ...more });
export const blocked = (summary = 'Stuck.', more: object = {}) => report(summary, { status: 'blocked', ...more });
export const write = (file_path: string, content = `${file_path}\n`) => call('Write', { file_path, content });
export const edit = (file_path: string, old_string: string, new_string: string) =>
  call('Edit', { file_path, old_string, new_string });

/** A promise for a script to wait on, and the function that lets it go on. */
export function signal() {
  let fire: () => void = () => {};
  const fired = new Promise<void>((resolve) => (fire = resolve));
  return { fire, fired };
}
