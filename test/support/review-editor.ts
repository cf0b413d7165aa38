import { call, say, type Script } from '../../src/testing/scripted-server';
import type { Editor } from './editor';
import { report } from './replies';
import { sendMessage } from './task-view';

interface Work {
  files?: string[];
  dependencies?: string[];
  /** The reply to each request, from the first. */
  reply(request: Parameters<Script>[0]): ReturnType<typeof call>[];
}

/** A coordinator that plans these sub-tasks once, and specialists that reply as told and then report. */
export const planned =
  (work: Record<string, Work>): Script =>
  (request) => {
    if (request.tools.includes('Plan')) {
      const sub_tasks = Object.entries(work).map(([id, { files, dependencies }]) => ({
        id,
        specialist: 'coder',
        description: `Do job-${id}.`,
        files,
        dependencies,
      }));
      return request.turn === 0 ? call('Plan', { sub_tasks }) : say('Done.');
    }
    const [id, { reply }] = Object.entries(work).find(([name]) => request.prompt.includes(`Do job-${name}.`));
    return [...reply(request), report(`Finished ${id}.`)];
  };

export async function runTask(editor: Editor, text: string) {
  await editor.command('Baton: Coordinate task');
  const task = await editor.webview('task');
  await task.getByText('Coordinate a task').waitFor();
  await sendMessage(task, text);
  await task
    .locator('.run-bar')
    .getByText(/^(Complete|Partial)$/)
    .waitFor();
  await editor.command('View: Close All Editors');
  return task;
}

/** Leaves the side bar to the Changes view, since a tree draws only the rows that fit. */
export async function onlyChanges(editor: Editor, only = true): Promise<void> {
  for (const title of ['Task', 'Subagents']) {
    const header = editor.view(title).locator('.pane-header');
    if ((await header.getAttribute('aria-expanded')) === String(only)) await header.locator('.title').click();
  }
}

/** The rows of Changes move when a run ends, so a click waits for the row that comes then. */
export const runEnded = (editor: Editor) => editor.treeItem('Changes', /^Not checked/).waitFor();

export const rightSide = (editor: Editor) => editor.page.locator('.monaco-diff-editor .editor.modified');
