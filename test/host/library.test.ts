import assert from 'node:assert/strict';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import * as vscode from 'vscode';
import type { Baton } from '../../src/run/library/types';
import { call, startScriptedServer, type ScriptedServer } from '../../src/testing/scripted-server';
import { eventually } from '../support/eventually';

const useServer = (url: string | undefined) =>
  vscode.workspace.getConfiguration('baton.models').update('anthropicUrl', url, vscode.ConfigurationTarget.Global);

describe("the extension's exports", () => {
  const restore = { ...process.env };
  let server: ScriptedServer;
  let baton: Baton;

  before(async () => {
    server = await startScriptedServer(() => call('Report', { status: 'complete', summary: 'Nothing is here.' }));
    Object.assign(process.env, server.env);
    // Changing a setting makes the extension read the environment again.
    await useServer(server.url);
    baton = await vscode.extensions.getExtension<Baton>('baton.baton')!.activate();
  });

  after(async () => {
    for (const name of Object.keys(server.env)) if (!(name in restore)) delete process.env[name];
    await useServer(undefined);
    await server.close();
  });

  it('let another extension call an agent', async () => {
    const result = await baton.call({ agent: 'explorer', task: 'Look around.' });
    assert.equal(result.metadata.status, 'complete');
    assert.match(server.requests[0]?.prompt ?? '', /Look around\./);
  });

  for (const shown of [false, true]) {
    it(`give back the memory of older runs, which the user ${shown ? 'has' : 'has not'} looked at`, async () => {
      async function finish() {
        const { run } = await baton.call({ agent: 'explorer', task: 'Look again.' });
        if (shown) await vscode.commands.executeCommand('baton.openRun', { run: run.state.id });
        return new WeakRef(run.state);
      }
      const states: WeakRef<object>[] = [];
      for (let count = 0; count < 12; count++) states.push(await finish());
      setFlagsFromString('--expose-gc');
      const collect = runInNewContext('gc');
      await eventually(() => {
        collect();
        assert.ok(states.filter((state) => state.deref()).length <= 6);
      });
    });
  }
});
