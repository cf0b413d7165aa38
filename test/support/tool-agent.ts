import assert from 'node:assert/strict';
import { join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { textOf } from '../../src/protocol/conversation';
import { openJournal } from '../../src/run/journal';
import { createStaging } from '../../src/staging/staging';
import { folderWorkspace } from '../../src/staging/workspace';
import { builtInTools } from '../../src/tools/index';
import { scratchFolder, writeFiles } from './files';
import { git } from './git';
import { gateOn } from './tool-context';

/** An agent with the built-in tools, on a real layer over a new folder. Other options go to the gate. */
export async function agentOn(
  files,
  { roots = ['.'], host = {}, tools = builtInTools({ ripgrep: rgPath }), ...options }: any = {},
) {
  const root = scratchFolder('tools');
  writeFiles(root, files);
  const workspace = { ...folderWorkspace(...roots.map((name) => join(root, name))), ...host };
  const journal = openJournal(scratchFolder('run'), 'run');
  const layer = await journal.hold(async () => createStaging(workspace, journal).layer({ attempt: 'a1' }));
  const gate = gateOn(layer, tools, options);
  const outcome = (fails: boolean) => async (name: string, input: unknown) => {
    const { content, isError = false } = await gate.call(name, input);
    assert.equal(isError, fails, textOf(content));
    return textOf(content);
  };
  return {
    ...gate,
    root,
    layer,
    ok: outcome(false),
    fails: outcome(true),
    bytes: async (path: string) => Buffer.from((await layer.read(path)).bytes),
    git: (...args: string[]) => git(root, args).trim(),
  };
}
