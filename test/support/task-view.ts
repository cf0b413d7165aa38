import type { FrameLocator } from 'playwright-core';
import { startScriptedServer, type Script, type ScriptedServer } from '../../src/testing/scripted-server';
import { useEditor, type Editor, type EditorOptions } from './editor';

/** An editor whose model is a scripted server. Each test sets the script that it needs. */
export function useScriptedEditor(suite: Mocha.Suite, options: EditorOptions = {}) {
  const model = {} as { script: Script; server: ScriptedServer };
  const editor = useEditor(suite, async () => {
    model.server = await startScriptedServer((request) => model.script(request));
    return { ...options, env: { ...model.server.env, ...options.env } };
  });
  // A test that fails leaves runs going, which would only make those after it time out.
  suite.beforeEach('skip after a failure', function () {
    if (suite.tests.some(({ state }) => state === 'failed')) this.skip();
  });
  suite.afterAll('close the server', () => model.server?.close());
  return { editor, model };
}

export const composerOf = (task: FrameLocator) => task.locator('.composer textarea');

export async function sendMessage(task: FrameLocator, text: string): Promise<void> {
  await composerOf(task).fill(text);
  await composerOf(task).press('Enter');
}

/** Starts a task from the palette, by keyboard, and returns the Task view. */
export async function coordinate(editor: Editor, text: string): Promise<FrameLocator> {
  await editor.command('Baton: Coordinate task');
  const task = await editor.webview('task');
  await task.getByText('Coordinate a task').waitFor();
  await task.locator('.composer textarea:focus').waitFor();
  await editor.page.keyboard.insertText(text);
  await editor.page.keyboard.press('Enter');
  return task;
}

/** Opens a direct chat from the palette, and returns the Task view. */
export async function openChat(editor: Editor, agent: string): Promise<FrameLocator> {
  await editor.command('Baton: Chat with agent…');
  await editor.pick(agent);
  const task = await editor.webview('task');
  await task.getByText(`Chat with ${agent}`).waitFor();
  return task;
}

export const runStatus = (task: FrameLocator, status: string) =>
  task.locator('.run-bar').getByText(status, { exact: true });
