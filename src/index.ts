import { rgPath } from '@vscode/ripgrep';
import { configFromEnv, createCatalog } from './models/catalog';
import { messageOf } from './protocol/format';
import type { Answer, Ask } from './protocol/requests';
import { createEngine } from './run/engine';
import { batonOn } from './run/library/baton';
import type { Baton } from './run/library/types';
import { folderWorkspace } from './staging/workspace';

export type { RunEvent } from './protocol/events';
export type { Verdict } from './protocol/evidence';
export type { Attachment, UserInput } from './protocol/input';
export type { EventFilter } from './protocol/query';
export type { Answer, Ask } from './protocol/requests';
export type { RunState, RunSummary } from './protocol/state';
export type { AddedEvaluator, Judgement, Work } from './run/additions';
export type { Run } from './run/api';
export type * from './run/library/types';
export type { MemoryStore } from './run/memory-store';

export interface BatonOptions {
  /** The workspace's folder or folders. The default is the current one. */
  folder?: string | string[];
  /** Where keys and addresses are read from, as the CLI reads them. The default is `process.env`. */
  env?: Record<string, string | undefined>;
  /** Where runs are stored. The default is the folder that the extension and the CLI share. */
  home?: string;
  /** Settles approvals, consent and questions. Without it, they are refused. */
  ask?(request: Ask): Answer | Promise<Answer>;
}

export interface OwnBaton extends Baton {
  /** Gives up the runs that are live. They can be resumed. */
  close(): Promise<void>;
}

export function createBaton({ folder = process.cwd(), env = process.env, home, ask }: BatonOptions = {}): OwnBaton {
  const workspace = folderWorkspace(...[folder].flat());
  const engine = createEngine({
    workspace,
    models: createCatalog(configFromEnv(env)),
    home,
    ripgrep: rgPath,
    interactive: !!ask,
    trusted: () => true,
  });
  engine.subscribe(async (event, run) => {
    // A request that several agents make is put once.
    if (!ask || event.kind !== 'asked' || run.state.requests.get(event.id)?.askers.length !== 1) return;
    const settle = (answer: Answer) => run.state.requests.has(event.id) && run.answer(event.id, answer);
    try {
      settle(await ask(event.ask));
    } catch (error) {
      settle({ kind: 'deny', reason: messageOf(error) });
    }
  });
  return { ...batonOn(async () => engine), close: () => engine.dispose() };
}
