/** Accepting and rejecting: by hunk, file, sub-task or all, from the tree, the diff editor or the palette. */
import * as vscode from 'vscode';
import { plural } from '../../protocol/format';
import type { Decision } from '../../protocol/review-files';
import type { Run } from '../../run/api';
import { plainText, type App } from '../app';
import { pick } from '../prompts';
import { inTurn, requireCursor, type Cursor } from './cursor';
import { saveProposedEdits } from './documents';
import { fileRows } from './file-rows';
import { goToUndecided } from './navigation';
import { selectionOf, wholeOf, type Part, type Row } from './row';

/** What a link in a hunk's hover passes. */
export interface HunkLink {
  run: string;
  path: string;
  key: string;
  decision?: Decision;
}

async function decideKeys(run: Run, hunks: [string, string[]][], decision: Decision | undefined): Promise<void> {
  await saveProposedEdits(run);
  const known = run.review.stale();
  await run.review.decide(hunks, decision);
  const stale = [...run.review.stale().keys()];
  if (stale.every((id) => known.has(id))) return;
  const names = stale.length > 5 ? plural(stale.length, 'sub-task') : stale.join(', ');
  void vscode.window
    .showWarningMessage(plainText(`${names} built on work that you rejected.`), 'Rerun')
    .then((chosen) => chosen && vscode.commands.executeCommand('baton.rerunStale', { run: run.state.id }));
}

function decideParts(run: Run, parts: Part[], decision: Decision | undefined): Promise<void> {
  const keys = new Map<string, string[]>();
  for (const { file, hunks } of parts)
    keys.set(file.path, [...(keys.get(file.path) ?? []), ...hunks.map(({ key }) => key)]);
  return decideKeys(run, [...keys], decision);
}

async function requireHunks(app: App): Promise<Cursor> {
  const cursor = await requireCursor(app);
  if (cursor.hunks.length) return cursor;
  throw new Error('The cursor is not on a change. Move it to one, or run "Baton: Go to next change".');
}

/** A sub-task's lock and generated files go with the changes that led to them. */
async function pickSubTaskParts(run: Run, verb: string): Promise<Part[]> {
  const items = fileRows(run, 'subTask', { generatedApart: false }).map(({ item: { label, description }, parts }) => ({
    label,
    description,
    parts,
  }));
  return (await pick(items, `${verb} the changes of which sub-task?`)).parts ?? [];
}

export function registerDecisions(app: App): void {
  const verbs = [
    ['accept', 'Accept', 'accepted'],
    ['reject', 'Reject', 'rejected'],
    ['reset', 'Reset', undefined],
  ] as const;
  for (const [name, verb, decision] of verbs) {
    app.command(`baton.${name}Rows`, async (row?: Row, rows?: Row[]) => {
      const { run, parts } = selectionOf(row, rows);
      await decideParts(await app.run(run), parts, decision);
    });
    const atCursor = (find: typeof requireCursor, partOf: (cursor: Cursor) => Part) =>
      inTurn(async () => {
        const cursor = await find(app);
        await decideParts(cursor.run, [partOf(cursor)], decision);
        if (decision) await goToUndecided(app, cursor);
      });
    app.command(
      `baton.${name}Hunk`,
      atCursor(requireHunks, (cursor) => cursor),
    );
    app.command(
      `baton.${name}File`,
      atCursor(requireCursor, ({ file }) => wholeOf(file)),
    );
    app.command(`baton.${name}All`, async () => {
      const run = await app.run();
      // Accepting the rest must not bring back what was rejected one by one.
      const isOpen = (hunk: Part['hunks'][number]): boolean => decision !== 'accepted' || !hunk.decision;
      const parts = [...run.review.files().values()].map((file) => ({ file, hunks: file.hunks.filter(isOpen) }));
      await decideParts(run, parts, decision);
    });
    if (!decision) continue;
    app.command(`baton.${name}SubTask`, async () => {
      const run = await app.run();
      await decideParts(run, await pickSubTaskParts(run, verb), decision);
    });
  }
  app.command('baton.decideHunk', async ({ run, path, key, decision }: HunkLink) =>
    decideKeys(await app.run(run), [[path, [key]]], decision),
  );
  app.command('baton.showHunkAuthor', async (row?: Row) => {
    const cursor = row?.attempt ? undefined : await requireHunks(app);
    const { subTask, attempt, call } = (cursor ? cursor.hunks[0]?.authors.find((author) => author.attempt) : row) ?? {};
    if (!attempt) throw new Error('You made this change yourself, so no transcript has it.');
    await vscode.commands.executeCommand('baton.showRun', {
      run: cursor?.run.state.id ?? row?.run,
      subTask,
      attempt,
      call,
    });
  });
  app.command('baton.rerunStale', async (target?: { run?: string }) => {
    const run = await app.run(target?.run);
    const feedback = run.review.staleFeedback();
    if (!feedback.size) throw new Error('No sub-task is stale.');
    await saveProposedEdits(run);
    await run.rework(feedback);
  });
}
