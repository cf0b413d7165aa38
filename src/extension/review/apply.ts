import * as vscode from 'vscode';
import { plural, someOf } from '../../protocol/format';
import { isViewed } from '../../protocol/review';
import type { Run } from '../../run/api';
import type { Written } from '../../staging/apply';
import type { ReviewFile } from '../../staging/review-model';
import type { Selection } from '../../staging/selection';
import { plainText, type App } from '../app';
import { checksAllowApply } from '../verify/accepted';
import { openConflict } from './conflicts';
import { saveProposedEdits } from './documents';
import { selectionOf, type Row } from './row';
import type { ReviewWatcher } from './watcher';

const { showInformationMessage, showWarningMessage } = vscode.window;
const listed = (names: string[]): string => someOf(names, 8);

async function conflictingPaths(error: unknown): Promise<string[]> {
  const { ConflictError } = await import('../../staging/apply');
  if (error instanceof ConflictError) return error.paths;
  throw error;
}

/** Reasons to look again before applying these files. */
function doubtsAbout({ state, review }: Run, files: ReviewFile[]): string[] {
  const isUnread = ({ path, decision }: ReviewFile): boolean => !decision && !isViewed(state.review, path);
  const sensitive = files.filter((file) => file.nature === 'sensitive' && isUnread(file)).map(({ path }) => path);
  const authors = new Set(
    files.flatMap(({ hunks }) => hunks.flatMap((hunk) => hunk.authors.map(({ subTask }) => subTask))),
  );
  const stale = [...review.stale().keys()].filter((id) => authors.has(id));
  return [
    state.status === 'running' && 'Agents are still working. What they finish from now on stays to review.',
    sensitive.length > 0 &&
      `You have not viewed ${listed(sensitive)}, which can change what agents, the editor or CI run.`,
    stale.length > 0 && `${listed(stale)} built on work that you rejected.`,
  ].filter((doubt) => doubt !== false);
}

/** As Apply can be undone, it asks only where there is a choice or a doubt, or where a stray click could start it. */
async function confirm(run: Run, files: ReviewFile[], always = false): Promise<'all' | 'accepted' | undefined> {
  const hunks = files.flatMap((file) => file.hunks);
  const [accepted = 0, open = 0] = ['accepted', undefined].map(
    (wanted) => hunks.filter(({ decision }) => decision === wanted).length,
  );
  const options = { modal: true, detail: doubtsAbout(run, files).join('\n\n') };
  if (accepted && open) {
    const question = `You accepted ${plural(accepted, 'change')} and left ${open} undecided. Which should be applied?`;
    const chosen = await showInformationMessage(question, options, 'Apply Accepted', 'Apply Undecided Too');
    return chosen && (chosen === 'Apply Accepted' ? 'accepted' : 'all');
  }
  const question = `Apply the changes to ${plural(files.length, 'file')}?`;
  return (!always && !options.detail) || (await showWarningMessage(question, options, 'Apply')) ? 'all' : undefined;
}

function announce(run: Run, text: string, { unsaved }: Written, actions: Record<string, string> = {}): void {
  const note = unsaved.length ? ` ${listed(unsaved)} had unsaved changes, and still needs saving.` : '';
  void showInformationMessage(plainText(text + note), ...Object.keys(actions)).then(
    (chosen) => chosen && vscode.commands.executeCommand(actions[chosen] ?? '', { run: run.state.id }),
  );
}

export function registerApply(app: App, watcher: ReviewWatcher): void {
  async function write(run: Run, selection: Selection): Promise<void> {
    try {
      const written = await run.review.apply(selection);
      const actions = { 'Prepare Commit': 'baton.prepareCommit', Undo: 'baton.undo' };
      announce(run, `Applied ${plural(written.paths.length, 'file')}.`, written, actions);
    } catch (error) {
      const paths = await conflictingPaths(error);
      const conflict = (await watcher.findConflicts(run)).find(({ path }) => paths.includes(path));
      if (!conflict) throw error;
      const advice = 'Keep one side, then apply again. The right side can be edited first.';
      void showWarningMessage(plainText(`Nothing was applied: there is a conflict in ${listed(paths)}. ${advice}`));
      await openConflict(run, conflict);
    }
  }

  async function apply(run: Run, { paths, ask }: { paths?: string[]; ask?: boolean }): Promise<void> {
    await saveProposedEdits(run);
    const { revision } = run.state.review;
    const files = [...run.review.files().values()].filter(
      ({ path, decision }) => decision !== 'rejected' && (paths?.includes(path) ?? true),
    );
    if (!files.length && !run.state.review.conflicts.length)
      throw new Error(
        run.review.files().size
          ? 'These changes are all rejected, so there is nothing to apply.'
          : 'There are no changes to apply.',
      );
    const which = await confirm(run, files, ask);
    if (!which) return;
    const selection = { revision, paths, onlyAccepted: which === 'accepted' };
    if (await checksAllowApply(run, selection)) await write(run, selection);
  }

  async function undo(run: Run): Promise<void> {
    const written = await run.review.undo().catch(async (error: unknown) => {
      const question = `You have edited what was applied in ${listed(await conflictingPaths(error))}.`;
      const detail = 'Baton can undo everything else, and leave those places as you have them.';
      const chosen = await showWarningMessage(question, { modal: true, detail }, 'Undo the Rest');
      return chosen && run.review.undo({ keepConflicting: true });
    });
    if (written)
      announce(
        run,
        `Took back the changes to ${plural(written.paths.length, 'file')}. They are proposed again.`,
        written,
      );
  }

  app.command('baton.apply', async (target?: { run?: string; ask?: boolean }) =>
    apply(await app.run(target?.run), { ask: target?.ask }),
  );
  app.command('baton.applyFiles', async (row?: Row, rows?: Row[]) => {
    const { run, parts } = selectionOf(row, rows);
    await apply(await app.run(run), { paths: parts.map(({ file }) => file.path) });
  });
  app.command('baton.undo', async (target?: { run?: string }) => undo(await app.run(target?.run)));
}
