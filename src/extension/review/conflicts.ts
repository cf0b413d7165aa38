/** A conflict opens as a diff whose two sides differ only where the changes collide. */
import { posix } from 'node:path';
import * as vscode from 'vscode';
import type { Version } from '../../protocol/review-files';
import type { Run } from '../../run/api';
import type { OpenConflict } from '../../staging/conflicts';
import type { Side } from '../../staging/merge';
import type { App } from '../app';
import { fixedUri } from './diffs';
import { activeUri, addressOf, CONFLICT, documentAt, uriOf } from './uris';
import type { ReviewWatcher } from './watcher';

type Target = vscode.Uri | { run?: string; conflict?: string } | undefined;

const conflictUri = (run: Run, { id, path }: OpenConflict): vscode.Uri =>
  uriOf(CONFLICT, { run: run.state.id, path, conflict: id });

/** A draft belongs to the two sides that it was made from. */
const draftKey = ({ path, sides }: OpenConflict): string => `conflictDraft ${sides.current} ${sides.incoming} ${path}`;

/** The right side, with the edits that the user has saved. */
export const draftOf = (app: App, conflict: OpenConflict): Version =>
  app.context.workspaceState.get<string>(draftKey(conflict)) ?? conflict.sides.incoming;

export const saveDraft = (app: App, conflict: OpenConflict, version: Version | undefined): Thenable<void> =>
  app.context.workspaceState.update(draftKey(conflict), version);

export async function openConflict(run: Run, conflict: OpenConflict): Promise<void> {
  const { path, by, sides } = conflict;
  const named = (name: string, side: Side): string => (sides[side] === null ? `${name} (no file)` : name);
  const left = named(by ? 'proposal' : 'yours', 'current');
  const right = named(by?.subTask ?? by?.agent ?? 'proposal', 'incoming');
  const title = `${posix.basename(path)}: ${left} ↔ ${right} (conflict)`;
  await vscode.commands.executeCommand(
    'vscode.diff',
    fixedUri(run, path, sides.current),
    conflictUri(run, conflict),
    title,
  );
}

export function registerConflicts(app: App, watcher: ReviewWatcher): void {
  async function find(target: Target): Promise<[Run, OpenConflict]> {
    const address = target instanceof vscode.Uri ? addressOf(target) : (target ?? addressOf(activeUri()));
    const run = await app.run(address?.run);
    const conflict = await watcher.conflict(run, address?.conflict);
    if (conflict) return [run, conflict];
    throw new Error('No conflict is open. Open one from the Changes view.');
  }

  async function keep(target: Target, side: Side): Promise<void> {
    const [run, conflict] = await find(target);
    const edited = documentAt(conflictUri(run, conflict));
    if (edited?.isDirty && !(await edited.save())) return;
    const draft = side === 'incoming' ? draftOf(app, conflict) : conflict.sides.incoming;
    const choice = (draft !== conflict.sides.incoming && run.review.content(draft)?.bytes) || side;
    await run.review.resolveConflict(conflict, choice).finally(() => watcher.findConflicts(run));
    await saveDraft(app, conflict, undefined);
  }

  app.command('baton.openConflict', async (target: Target) => openConflict(...(await find(target))));
  app.command('baton.keepLeft', (target: Target) => keep(target, 'current'));
  app.command('baton.keepRight', (target: Target) => keep(target, 'incoming'));
}
