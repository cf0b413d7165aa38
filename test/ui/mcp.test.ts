import assert from 'node:assert/strict';
import { call, say } from '../../src/testing/scripted-server';
import { referenceServer, startProtectedServer } from '../support/mcp';
import { report } from '../support/replies';
import { coordinate, useScriptedEditor } from '../support/task-view';

const queueOf = (task) => task.getByRole('region', { name: 'Needs you' });

describe('MCP servers in the editor', function () {
  let tracker;
  const files: Record<string, string> = {
    '.baton/agents.yaml': `agents:
  local: { description: Uses the local server., tools: [mcp__tools__echo] }
  hosted: { description: Uses the hosted server., tools: [mcp__tracker__echo] }
`,
  };
  before(async () => {
    // code-server would take a page at 127.0.0.1 for a port of its own machine. So it gets a name, routed below.
    tracker = await startProtectedServer({ pageHost: 'accounts.localhost' });
    const tools = { command: process.execPath, args: [referenceServer('everything')] };
    files['.vscode/mcp.json'] = JSON.stringify({ servers: { tools, tracker: { type: 'http', url: tracker.url } } });
  });
  const { editor, model } = useScriptedEditor(this, { files });
  after(() => tracker.close());

  function echoThrough(specialist: string) {
    model.script = ({ tools, turn, results }) => {
      if (tools.includes('Plan'))
        return turn
          ? say(results[0].text)
          : call('Plan', { sub_tasks: [{ id: 'echo', specialist, description: 'Echo.' }] });
      const echo = tools.find((name) => name.endsWith('__echo'));
      return turn || !echo ? report(results[0]?.text ?? 'No tool.') : call(echo, { message: specialist });
    };
    return coordinate(editor(), `Echo through the ${specialist} server`);
  }

  it('starts a server after consent, and calls its tool after approval', async () => {
    const task = await echoThrough('local');
    await queueOf(task).getByText('Start the MCP server "tools"?').waitFor();
    await editor().screenshot('mcp-consent');
    await task.getByRole('button', { name: 'This run' }).click();
    await queueOf(task)
      .getByText(/Unconfined: it can change real files/)
      .waitFor();
    await editor().screenshot('mcp-approval');
    await task.getByRole('button', { name: 'Once' }).click();
    await task
      .getByText(/Echo: local/)
      .first()
      .waitFor();
  });

  it('offers to sign in, and says why the tools are missing if the user declines', async () => {
    const task = await echoThrough('hosted');
    await queueOf(task).getByText('Connect to the MCP server "tracker"?').waitFor();
    await task.getByRole('button', { name: 'This run' }).click();
    await editor().notification('needs you to sign in').waitFor();
    await editor().command('Notifications: Clear All Notifications');
    await task
      .getByText(/No tool/)
      .first()
      .waitFor();
    assert.ok(model.server.requests.some(({ text }) => text.includes('declined to sign in')));
  });

  it('says that it waits for a sign-in, completes one in the browser, and signs out', async () => {
    await editor()
      .page.context()
      .route('http://accounts.localhost:*/**', async (route) => {
        const url = route.request().url().replace('accounts.localhost', '127.0.0.1');
        await route.fulfill({ response: await route.fetch({ url, maxRedirects: 0 }) });
      });
    const task = await echoThrough('hosted');
    await queueOf(task).getByText('Connect to the MCP server "tracker"?').waitFor();
    await task.getByRole('button', { name: 'This run' }).click();
    await task
      .getByText(/Waiting for you to sign in at accounts\.localhost/)
      .first()
      .waitFor();
    await editor().screenshot('mcp-sign-in');
    await editor().notification('needs you to sign in').getByRole('button', { name: 'Sign In' }).click();
    await editor().page.bringToFront();
    await task.getByRole('button', { name: 'Once' }).click();
    await task
      .getByText(/Echo: hosted/)
      .first()
      .waitFor();
    assert.deepEqual(tracker.state.grants, ['authorization_code']);
    assert.equal(new URL(tracker.state.redirects.at(-1)).origin, new URL(editor().page.url()).origin);

    await editor().command('Baton: Sign out of MCP servers');
    await editor().notification('1 MCP server').waitFor();
  });
});
