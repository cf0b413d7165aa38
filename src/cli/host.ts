import { rgPath } from '@vscode/ripgrep';
import { configFromEnv, createCatalog } from '../models/catalog';
import { createEngine, type Engine } from '../run/engine';
import { folderWorkspace } from '../staging/workspace';
import { terminalSignIn } from './sign-in';

/** Someone can be asked only if they can both see the question and type. */
export const isInteractive = (): boolean => !!process.stdin.isTTY && !!process.stderr.isTTY;

export function engineIn(folder = process.cwd(), interactive = isInteractive()): Engine {
  const models = createCatalog(configFromEnv(process.env));
  return createEngine({
    workspace: folderWorkspace(folder),
    models,
    ripgrep: rgPath,
    interactive,
    trusted: () => true,
    signIn: terminalSignIn(interactive),
  });
}
