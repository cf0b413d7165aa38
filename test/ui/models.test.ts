import assert from 'node:assert/strict';
import { say, type ScriptedServer, startScriptedServer } from '../../src/testing/scripted-server';
import { chunk, startChatServer } from '../support/chat-server';
import { eventually, useEditor } from '../support/editor';
import { startCompanyNetwork } from '../support/proxy';
import { closeServers, closing, listen } from '../support/servers';
import { coordinate } from '../support/task-view';

const KEY = 'sk-the-right-key';

describe('setting up a model', function () {
  let server: ScriptedServer;
  let network: Awaited<ReturnType<typeof startCompanyNetwork>>;
  const editor = useEditor(this, async () => {
    const models = ['claude-opus-5-6', 'claude-sonnet-5-6', 'claude-haiku-5-5'];
    server = closing(await startScriptedServer(() => say('Claude answers.'), { apiKey: KEY, models }));
    network = await startCompanyNetwork(server.url);
    return {
      files: { 'README.md': '# Sample\n' },
      settings: { 'baton.models.anthropicUrl': network.url, 'http.proxy': network.proxy },
      env: { NODE_EXTRA_CA_CERTS: network.certificate, BATON_OUTAGE_SECONDS: '1' },
    };
  });
  after(closeServers);

  const box = () => editor().page.locator('.quick-input-widget');
  const send = (task: string) => coordinate(editor(), task);
  const answered = async (answer: string | RegExp) =>
    (await editor().webview('task')).getByText(answer).first().waitFor();

  it("asks for a key on first run, refuses a wrong one, and then does the task through the editor's proxy", async () => {
    await send('What is this project?');
    await box().getByText('Baton needs a model').waitFor();
    await editor().screenshot('models-first-run');
    await editor().pick('Use an Anthropic API key');
    await editor().answer(/secret storage/, 'sk-a-wrong-key');
    await box()
      .getByText(/refused the API key/)
      .waitFor();
    await editor().screenshot('models-wrong-key');
    assert.equal(server.requests.length, 0);

    await editor().quickInput.fill(` ${KEY} `);
    await editor().quickInput.press('Enter');
    await answered('Claude answers.');
    assert.equal(server.requests[0]!.model, 'claude-sonnet-5-6');
    assert.ok(network.tunnels.length > 0);
    assert.ok(!editor().log().includes(KEY));
  });

  it('explains a server that cannot be reached, and then uses the local model that the user chose', async () => {
    const gone = await listen(() => {});
    gone.close();
    const local = await startChatServer(() => [chunk({ content: 'Qwen answers.' }, 'stop')], {
      '/v1/models': { data: [{ id: 'qwen3:8b' }, { id: 'llama3.3' }] },
    });
    await editor().setTheme('light');
    await editor().command('Baton: Choose model');
    await editor().quickRows.filter({ hasText: 'claude-opus-5-6' }).waitFor();
    await editor().pick('Add a local');
    await editor().pick('Ollama');
    await editor().answer(/address of its/, gone.url);
    await box()
      .getByText(/Cannot reach 127\.0\.0\.1/)
      .waitFor();
    await editor().screenshot('models-unreachable');
    await editor().quickInput.fill(local.url);
    await editor().quickInput.press('Enter');
    await editor().pick('qwen3:8b');

    await eventually(async () => {
      await editor().command('Baton: Choose model');
      await editor().quickRows.filter({ hasText: 'qwen3:8b' }).locator('.codicon-check').waitFor({ timeout: 5000 });
    });
    await editor().quickRows.filter({ hasText: '$4 in, $20 out' }).waitFor();
    await editor().screenshot('models-choose');
    await editor().page.keyboard.press('Escape');
    await send('And now?');
    await answered('Qwen answers.');
    assert.equal(local.requests[0]!.body.model, 'qwen3:8b');
    assert.ok(!JSON.stringify(local.requests[0]!.headers).includes(KEY));

    local.close();
    await send('Still there?');
    await answered(/Cannot reach 127\.0\.0\.1.*baton\.models\.servers/);
    await editor().screenshot('models-outage');
  });
});
