/** How long a large proposal takes to open, a large file to diff, and both to apply. */
import { spawnSync } from 'node:child_process';
import { diffLines, splitLines } from '../../src/staging/lines';
import { figure, ratio, time } from '../support/bench';
import { numbered, stage } from '../support/staging';

const SECOND = 1000;

/** Files of 200 lines with three hunks each, from one sub-task for every ten files. */
async function proposalOf(count: number) {
  const text = (file: number, changes?) => `// file ${file}\n${numbered(200, changes)}`;
  const pathOf = (file: number) => `src/part-${file % 20}/file-${file}.ts`;
  const files = Array.from({ length: count }, (_, file) => file);
  const s = stage(Object.fromEntries(files.map((file) => [pathOf(file), text(file)])));
  await s.journal.hold(async () => {
    for (let first = 0; first < count; first += 10) {
      const changed = files
        .slice(first, first + 10)
        .map((file) => [pathOf(file), text(file, { 5: 'a', 90: 'b', 170: 'c' })]);
      await s.propose(`task-${first}`, Object.fromEntries(changed));
    }
  });
  return s;
}

/** From the journal on disk to every file's hunks, authors and conflicts. */
const openTime = (s) =>
  time(async () => {
    const { review } = s.reopen();
    review.files();
    await review.conflicts();
  }, 3);

const [usual, tenfold] = [await proposalOf(500), await proposalOf(5000)];
const opened = await openTime(usual);
figure('Open a 500-file proposal', opened, 'ms');
ratio('  against one second', opened, SECOND, { atMost: 1 });
ratio('  5,000 files against 500', await openTime(tenfold), opened, { atMost: 20 });
const applyAndUndo = (s) => time(() => s.review.apply().then(() => s.review.undo()), 3);
const applied = await applyAndUndo(usual);
figure('Apply and undo 500 files', applied, 'ms');
ratio('  5,000 files against 500', await applyAndUndo(tenfold), applied, { atMost: 20 });

const lines = splitLines(numbered(50_000));
const repeating = lines.map((_, n) => `value ${(n * n) % 97}\n`);
const shapes: Record<string, [string[], string[]]> = {
  'every 50th line edited': [lines, lines.map((line, n) => (n % 50 ? line : `edited ${n}\n`))],
  'every line edited': [lines, lines.map((line) => `\t${line}`)],
  shuffled: [lines, lines.map((_, n) => lines[(n * 7919) % lines.length])],
  'no line unique': [repeating, repeating.map((line, n) => (n % 100 ? line : 'value 0\n'))],
};
for (const [shape, [old, next]] of Object.entries(shapes)) {
  const s = stage({ file: old.join(''), next: next.join('') });
  await s.propose('one', { file: next.join('') });
  const ms = await time(() => s.reopen().review.files(), 3);
  const git = await time(
    () => spawnSync('git', ['diff', '--no-index', 'file', 'next'], { cwd: s.root, stdio: 'ignore' }),
    3,
  );
  figure(`Diff 50,000 lines, ${shape} (${diffLines(old, next).length} hunks)`, ms, 'ms');
  ratio('  against one second', ms, SECOND, { atMost: 1 });
  ratio('  against git diff', ms, git);
}
