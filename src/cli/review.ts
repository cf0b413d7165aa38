import { plural } from '../protocol/format';
import type { Run } from '../run/api';

const scopesOf = async (run: Run, paths: string[]): Promise<string[] | undefined> =>
  paths.length ? Promise.all(paths.map((path) => run.review.resolve(path))) : undefined;

/** Only the patch goes to stdout, so it can be piped to `git apply`. */
export async function diffCommand(run: Run, paths: string[] = []): Promise<void> {
  const patch = await run.review.patch(await scopesOf(run, paths));
  if (patch) process.stdout.write(patch);
  else console.error('This run has no changes to apply.');
  for (const { path, subTask } of run.state.review.conflicts)
    console.error(`Conflict in ${path}: part of the change by ${subTask ?? 'the lead'} is not in this diff.`);
}

export async function applyCommand(run: Run, paths: string[] = []): Promise<void> {
  const applied = await run.review.apply({ paths: await scopesOf(run, paths) });
  const left = run.review.files().size;
  if (!applied.paths.length) console.error('This run has no changes to apply.');
  else console.error(`Applied ${plural(applied.paths.length, 'file')}${left ? `; ${left} left to review` : ''}.`);
}

export async function undoCommand(run: Run): Promise<void> {
  const { paths } = await run.review.undo();
  console.error(`Took back the changes to ${plural(paths.length, 'file')}. They are proposed again.`);
}
