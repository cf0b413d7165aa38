import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createShell } from '../../src/shell/shell';
import { bashTool } from '../../src/tools/bash';
import { stage, textIn } from './staging';
import { gateOn } from './tool-context';

/** Every byte, mode and link below a folder, `.git` included. */
export function snapshot(folder: string): Record<string, string> {
  const found = {};
  const visit = (path: string) => {
    const stats = lstatSync(join(folder, path));
    const bytes = stats.isFile()
      ? readFileSync(join(folder, path))
      : stats.isSymbolicLink()
        ? readlinkSync(join(folder, path))
        : '';
    found[path] = `${stats.mode} ${createHash('sha1').update(bytes).digest('hex')}`;
    if (stats.isDirectory()) for (const name of readdirSync(join(folder, path))) visit(join(path, name));
  };
  visit('.');
  return found;
}

const shells = [];
export const disposeShells = () => Promise.all(shells.splice(0).map((shell) => shell.dispose()));

/** A real project and shell, with agents whose Bash calls go through the gate. */
export function shellOn(project: ReturnType<typeof stage>, backend?, options = {}) {
  const { staging, journal } = project;
  const shell = createShell({
    workspace: staging.workspace,
    folder: journal.folder,
    home: journal.folder,
    backend,
    ...options,
  });
  shells.push(shell);
  const tool = bashTool(shell);

  async function agent(name = 'a', policy = {}) {
    const attempt = await project.attempt(name);
    shell.branch(name);
    const gate = gateOn(attempt.layer, [tool], { allow: ['Bash'], origin: attempt.origin, ...policy });
    const bash = (command: string, input = {}): Promise<any> => gate.call('Bash', { command, ...input });
    return {
      ...attempt,
      ...gate,
      bash,
      /** The output of a command that must succeed. */
      async sh(command: string, input = {}): Promise<string> {
        const { content, isError } = await bash(command, input);
        if (isError) throw new Error(`${command}: ${content}`);
        return content;
      },
      text: (path: string) => textIn(attempt.layer, path),
      changes: () =>
        attempt.layer
          .changes()
          .map(({ kind, path }) => `${kind} ${path}`)
          .sort(),
      async finish() {
        await attempt.merge();
        await shell.settle(name, 'merged');
      },
    };
  }
  return { ...project, shell, agent };
}
