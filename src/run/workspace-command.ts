/** Commands that definitions name: checks, hooks and evaluators. They stage nothing. */
import { messageOf } from '../protocol/format';
import type { Source } from '../roster/definitions';
import { stagedRecipe } from '../shell/recipe';
import type { Command, Inheritance, Outcome, Shell } from '../shell/shell';
import type { View } from '../staging/view';

export interface CommandHost {
  shell: Shell;
  /** Resolves once the user has consented, and throws if they have not. */
  consent(entry: { title: string; detail: string; source: Source }, signal: AbortSignal): Promise<void>;
  trusted(): boolean;
  /** Whether the user has let this secret file be read. */
  mayShow?: (path: string) => boolean;
}

export interface WorkspaceCommand {
  /** What it is, for the user: `the check "test"`. */
  name: string;
  command: string;
  source: Source;
  network?: boolean;
}

/** The command may not run. Its message says why. */
export class NotPermitted extends Error {}

export async function permit(
  host: CommandHost,
  { name, command, source, network }: WorkspaceCommand,
  view: Pick<View, 'overlay'>,
  signal: AbortSignal,
): Promise<void> {
  if (!host.trusted()) throw new NotPermitted('Nothing runs in a workspace that you have not trusted.');
  const { confined, label } = await host.shell.backend();
  const recipe = confined ? undefined : await stagedRecipe(command, view);
  const detail = [
    command,
    `It runs ${label}, ${network || !confined ? 'with' : 'without'} the network.`,
    recipe && `Staged changes to ${recipe.paths.join(', ')} may change what it runs (version ${recipe.id}).`,
  ];
  try {
    await host.consent({ title: `Run ${name}`, detail: detail.filter(Boolean).join('\n\n'), source }, signal);
  } catch (error) {
    signal.throwIfAborted();
    throw new NotPermitted(messageOf(error), { cause: error });
  }
}

/** Asks for consent, runs the command on the view, and drops whatever it changed. */
export async function runWorkspaceCommand(
  host: CommandHost,
  entry: WorkspaceCommand,
  on: { view: Pick<View, 'overlay'>; inherit: Inheritance } & Pick<Command, 'timeoutMs' | 'signal' | 'input' | 'env'>,
): Promise<Outcome> {
  const { view, inherit, ...command } = on;
  await permit(host, entry, view, command.signal);
  const scratch = await host.shell.scratch(view, inherit);
  try {
    return await scratch.run({ ...command, script: entry.command, network: entry.network, mayShow: host.mayShow });
  } finally {
    void scratch.close();
  }
}
