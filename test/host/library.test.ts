import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import type { Baton } from '../../src/run/library/types';
import { call, startScriptedServer } from '../../src/testing/scripted-server';

const useServer = (url: string | undefined) =>
  vscode.workspace.getConfiguration('baton.models').update('anthropicUrl', url, vscode.ConfigurationTarget.Global);

describe("the extension's exports", () => {
  it('let another extension call an agent', async () => {
    const server = await startScriptedServer(() => call('Report', { status: 'complete', summary: 'Nothing is here.' }));
    const restore = { ...process.env };
    Object.assign(process.env, server.env);
    // Changing a setting makes the extension read the environment again.
    await useServer(server.url);
    try {
      const baton = await vscode.extensions.getExtension<Baton>('baton.baton')!.activate();
      const result = await baton.call({ agent: 'explorer', task: 'Look around.' });
      assert.equal(result.metadata.status, 'complete');
      assert.match(server.requests[0]?.prompt ?? '', /Look around\./);
    } finally {
      for (const name of Object.keys(server.env)) if (!(name in restore)) delete process.env[name];
      await useServer(undefined);
      await server.close();
    }
  });
});
