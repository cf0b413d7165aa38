import assert from 'node:assert/strict';
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { say } from '../../src/testing/scripted-server';
import { useEditor } from '../support/editor';
import { eventually } from '../support/eventually';
import { markdownAgent, YAML } from '../support/roster';
import { sendMessage, useScriptedEditor } from '../support/task-view';

describe('the Agents view', function () {
  const { editor, model } = useScriptedEditor(this, {
    files: {
      '.baton/memory/writer.md': '- Docs use British spelling.\n',
      '.claude/agents/writer.md': markdownAgent(
        'name: writer\ndescription: Use for: docs\ntools: Read, Edit\nmodel: haiku\nmemory: project',
      ),
      '.github/agents/local.agent.md': markdownAgent(
        "description: Runs here.\ntools: ['search', 'runTests']\nmodel: nowhere/small",
      ),
    },
  });
  const row = (name: string | RegExp) => editor().treeItem('Agents', name);
  const labelled = (text: string) => editor().view('Agents').locator('.monaco-list-row', { hasText: text }).first();

  it('shows each agent with its source, model, tools and availability', async () => {
    await editor().showSideBar();
    for (const title of ['Task', 'Subagents', 'Changes', 'Agents'])
      await editor()
        .view(title)
        .locator('.pane-header')
        .click({ position: { x: 10, y: 10 } });
    await labelled('writerhaiku · edits').locator('.monaco-tl-twistie').click();
    await labelled('ToolsRead, Edit').waitFor();
    await labelled('Source.claude/agents/writer.md:2').waitFor();
    await labelled('localunavailable').waitFor();
    await labelled('explorerread-only').waitFor();
  });

  it('creates an agent from a template, and lists it with no restart', async () => {
    await editor().command('Baton: Create agent');
    await editor().pick('Workspace');
    await editor().answer('Name the agent', 'api-coder');
    await editor().answer('Say what it is for', 'Changes the HTTP layer.');
    await labelled('api-coderread-only').waitFor();
    assert.match(editor().read(YAML), /^ {2}api-coder:\n {4}description: "Changes the HTTP layer."/m);
    await editor().page.getByRole('button', { name: 'Chat with this agent' }).filter({ hasText: 'Chat' }).waitFor();
    await editor()
      .page.locator('.view-line span', { hasText: /^api-coder$/ })
      .last()
      .hover();
    await editor().page.locator('.monaco-hover', { hasText: 'Tools: Read, Glob, Grep' }).waitFor();
    await editor().screenshot('roster-created');
  });

  it('starts a chat from the lens', async () => {
    // The hover covers the lens, and a click can miss while the editor redraws either of them.
    await eventually(async () => {
      await editor().icon.hover();
      await editor().page.locator('.codelens-decoration').getByText('Chat with this agent').click();
      await editor().view('Task').locator('.pane-header[aria-expanded=true]').waitFor({ timeout: 5000 });
    });
    const task = await editor().webview('task');
    model.script = () => say('Hello.');
    await task.getByPlaceholder(/api-coder/).waitFor();
    await sendMessage(task, 'Hi');
    await eventually(() => assert.match(model.server.requests[0]!.system, /Say how this agent should work/));
  });

  it("opens an agent's memory, and clears it after asking", async () => {
    await editor().command('Baton: Open agent memory');
    await editor().pick('writer');
    await editor()
      .page.locator('.view-line', { hasText: /British\sspelling/ })
      .waitFor();
    await editor().command('Baton: Clear agent memory');
    await editor().pick('writer');
    await editor().dialog.getByRole('button', { name: 'Clear' }).click();
    await eventually(() => assert.ok(!existsSync(join(editor().workspace, '.baton/memory/writer.md'))));
  });

  it('shows what stops a run, until it is mended', async () => {
    const file = join(editor().workspace, YAML);
    writeFileSync(file, editor().read(YAML).replace('Grep]', 'Grpe]'));
    await labelled('no run can start').waitFor();
    await row(/Unknown tool "Grpe"/).click();
    await editor().page.locator('.squiggly-error').waitFor();
    await editor().setTheme('light');
    await editor().screenshot('roster-error');
    rmSync(join(file, '..'), { recursive: true });
    await labelled('no run can start').waitFor({ state: 'detached' });
  });

  it('opens the personal file from a template', async () => {
    await editor().command('Baton: Open agent definitions');
    await editor().pick('Personal');
    await editor()
      .page.locator('.view-line', { hasText: /#\sapi-coder:/ })
      .waitFor();
  });
});

describe('the Agents view with no key', function () {
  const editor = useEditor(this);

  it('says that agents on the default model need one', async () => {
    await editor().showSideBar();
    for (const title of ['Task', 'Subagents', 'Changes', 'Agents'])
      await editor()
        .view(title)
        .locator('.pane-header')
        .click({ position: { x: 10, y: 10 } });
    const rows = editor().view('Agents').locator('.monaco-list-row');
    await rows.filter({ hasText: 'explorerneeds a model' }).locator('.monaco-tl-twistie').click();
    await rows.filter({ hasText: 'No Anthropic API key is set' }).waitFor();
    await editor().screenshot('roster-no-key');
  });
});
