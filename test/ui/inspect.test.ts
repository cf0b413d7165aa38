import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { say, startScriptedServer, type ScriptedServer } from '../../src/testing/scripted-server';
import { startCollector, type CollectorStub } from '../support/collector';
import { eventually, useEditor } from '../support/editor';
import { coordinate } from '../support/task-view';

describe('exporting a run from the editor', function () {
  let server: ScriptedServer;
  let stub: CollectorStub;
  const editor = useEditor(this, async () => {
    [server, stub] = await Promise.all([startScriptedServer(() => say('It greets the world.')), startCollector()]);
    return {
      files: {
        'hello.txt': 'Hello.\n',
        '.vscode/settings.json': JSON.stringify({ 'baton.traces.endpoint': `${stub.url}/workspace` }),
      },
      settings: { 'baton.traces.endpoint': stub.url },
      env: server.env,
    };
  });
  after(() => server.close());
  after(() => stub.close());

  /** Answers the editor's own file dialog. */
  async function choose(title: string, name: string) {
    await editor().page.locator('.quick-input-title', { hasText: title }).waitFor();
    await editor().quickRows.filter({ hasText: '.vscode' }).waitFor();
    await editor().quickInput.fill(join(editor().workspace, name));
    await editor().quickInput.press('Enter');
  }

  it("sends a trace to the user's collector when a run ends, whatever the workspace sets", async () => {
    await coordinate(editor(), 'What does hello.txt do?');
    await eventually(() =>
      assert.deepEqual(
        stub.requests.map(({ url }) => url),
        ['/v1/traces'],
      ),
    );
    await editor().command('Baton: Send run as OpenTelemetry traces');
    await editor().notification('Sent 3 spans.').waitFor();
  });

  it('opens the run as Markdown', async () => {
    await editor().command('Baton: Export run as Markdown');
    await editor().page.locator('.monaco-editor .view-line', { hasText: '> It greets the world.' }).first().waitFor();
  });

  it('signs a receipt, verifies it, and refuses an edited one', async () => {
    await editor().command('Baton: Sign a receipt for the run');
    await choose('Save the Receipt', 'receipt.json');
    await editor().notification('The receipt is signed').waitFor();
    writeFileSync(join(editor().workspace, 'edited.json'), editor().read('receipt.json').replace('greets', 'ignores'));
    for (const [file, verdict] of [
      ['receipt.json', 'The receipt is valid.'],
      ['edited.json', 'The receipt is not valid.'],
    ] as const) {
      await editor().command('Baton: Verify a receipt');
      await choose('Verify a Receipt', file);
      await editor().dialog.getByText(verdict).waitFor();
      await editor().screenshot(`verify-${file}`);
      await editor().page.keyboard.press('Escape');
    }
  });
});
