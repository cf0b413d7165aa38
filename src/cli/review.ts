import { changedWords, isUnchecked } from '../protocol/checks';
import { plural } from '../protocol/format';
import type { Run } from '../run/api';
import type { Selection } from '../staging/selection';

/** Only the patch goes to stdout, so it can be piped to `git apply`. */
export async function diffCommand(run: Run): Promise<void> {
  const patch = await run.review.patch();
  if (patch) process.stdout.write(patch);
  else console.error('This run has no changes to apply.');
  for (const { path, subTask } of run.state.review.conflicts)
    console.error(`Conflict in ${path}: part of the change by ${subTask ?? 'the lead'} is not in this diff.`);
}

/** A part of the proposal may fail where the whole passed, so the checks run again on exactly what is applied. */
async function checkSelection(run: Run, selection: Selection): Promise<void> {
  await run.noticeChanges();
  const { checks, checked } = run.state;
  const view = run.review.staging.accepted(selection).fingerprint();
  // How the whole proposal fared was told when the run ended.
  const doubts = () =>
    [...checks.values()].filter(({ on, status }) => on === 'accepted' && (status === 'failed' || status === 'notRun'));
  if (!view || (!isUnchecked(checks, view) && !doubts().length)) return;
  const cause = checked?.changed.length ? `, as ${changedWords(checked.changed)} they ran` : '';
  console.error(`Running the checks on what you are applying${cause}.`);
  await run.check('accepted', { selection });
  const doubt = doubts().find((check) => check.view === view);
  if (!doubt) return;
  const verb = doubt.status === 'failed' ? 'fails' : 'could not run';
  throw new Error(
    `Nothing was changed. The check ${doubt.name} ${verb} on what you are applying. To apply it anyway, pass --no-checks.\n${doubt.excerpt}`,
  );
}

export async function applyCommand(run: Run, paths: string[], { checks }: { checks: boolean }): Promise<void> {
  const scopes = paths.length ? await Promise.all(paths.map((path) => run.review.resolve(path))) : undefined;
  const selection = { revision: run.state.review.revision, paths: scopes };
  if (checks) await checkSelection(run, selection);
  const applied = await run.review.apply(selection);
  const left = run.review.files().size;
  if (!applied.paths.length) console.error('This run has no changes to apply.');
  else console.error(`Applied ${plural(applied.paths.length, 'file')}${left ? `; ${left} left to review` : ''}.`);
}

export async function undoCommand(run: Run): Promise<void> {
  const { paths } = await run.review.undo();
  console.error(`Took back the changes to ${plural(paths.length, 'file')}. They are proposed again.`);
}
