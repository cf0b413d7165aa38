import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { textOf } from '../../src/protocol/conversation';
import { openJournal } from '../../src/run/journal';
import { createStaging } from '../../src/staging/staging';
import { folderWorkspace } from '../../src/staging/workspace';
import { builtInTools } from '../../src/tools/index';
import { gateOn } from './tool-context';

const scratch = mkdtempSync(join(tmpdir(), 'baton-tools-'));
process.once('exit', () => rmSync(scratch, { recursive: true, force: true }));

export function writeFiles(root: string, files: Record<string, string | Uint8Array>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

/** An agent with the built-in tools, on a real layer over a new folder. Other options go to the gate. */
export async function agentOn(
  files,
  { roots = ['.'], host = {}, tools = builtInTools({ ripgrep: rgPath }), ...options }: any = {},
) {
  const root = mkdtempSync(join(scratch, 'workspace-'));
  writeFiles(root, files);
  const workspace = { ...folderWorkspace(...roots.map((name) => join(root, name))), ...host };
  const journal = openJournal(mkdtempSync(join(scratch, 'run-')), 'run');
  const layer = await journal.hold(async () => createStaging(workspace, journal).layer({ attempt: 'a1' }));
  const gate = gateOn(layer, tools, options);
  const outcome = (fails: boolean) => async (name: string, input: unknown) => {
    const { content, isError = false } = await gate.call(name, input);
    assert.equal(isError, fails, textOf(content));
    return textOf(content);
  };
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgSign=false'];
  return {
    ...gate,
    root,
    layer,
    ok: outcome(false),
    fails: outcome(true),
    bytes: async (path: string) => Buffer.from((await layer.read(path)).bytes),
    git: (...args: string[]) =>
      execFileSync('git', [...author, ...args], { cwd: root, stdio: 'pipe' })
        .toString()
        .trim(),
  };
}
