/** Scripted work for the benchmarks, which the CLI, the library and the editor all play. */
import { appendFileSync, cpSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { call, say, type Script } from '../../src/testing/scripted-server';
import { scratchFolder, writeFiles } from './files';

/** As a hosted model: 1.2 s to the first token, then 80 tokens a second. */
export const LIVE_PACE = { firstTokenMs: 1200, tokensPerSecond: 80 };
const words = (tokens: number) => 'some plain new words'.repeat(tokens / 5);

export const MODULES = Object.fromEntries(
  [0, 1, 2, 3].map((n) => [`src/m${n}.ts`, `export const state = 'open';\n${'export const one = 1;\n'.repeat(100)}`]),
);

/** Four small edits in a row by one agent, which reads, edits, and answers as soon as its tools let it. */
export const serialFix: Script = ({ turn }) => {
  const files = Object.keys(MODULES);
  if (turn === 0) return files.map((file_path) => call('Read', { file_path }));
  const edits = files.map((file_path) =>
    call('Edit', { file_path, old_string: "'open';", new_string: `'done'; // ${words(200)}` }),
  );
  return [...edits, call('Report', { status: 'complete', summary: words(150) })];
};

/** The task is a number of sub-tasks, and whether they form a `chain` or `stream` side by side. */
export const team: Script = ({ tools, turn, prompt }) => {
  const [, shape, count] = /(chain|stream|fan) (\d+)/.exec(prompt) ?? [];
  if (!tools.includes('Plan')) {
    const prose = prompt.startsWith('stream') ? [say(words(600))] : [];
    return [
      ...prose,
      call('Write', { file_path: `out/${count}.txt`, content: words(200) }),
      call('Report', { status: 'complete', summary: words(80) }),
    ];
  }
  const entry = (_: unknown, n: number) => ({
    id: `t${n}`,
    specialist: 'coder',
    description: `${shape} ${n}`,
    dependencies: shape === 'chain' && n ? [`t${n - 1}`] : [],
  });
  return turn ? say('Done.') : call('Plan', { context: '', sub_tasks: Array.from({ length: Number(count) }, entry) });
};

/** A scratch workspace and per-user folder, removed at exit. */
export function scratchWorkspace(files: Record<string, string> = MODULES) {
  const scratch = scratchFolder('bench');
  const [folder, home] = [join(scratch, 'workspace'), join(scratch, 'home')];
  writeFiles(folder, files);
  return { folder, home };
}

/** Stores `count` more runs like the one in `folder`. */
export function cloneRun(folder: string, count: number): void {
  const summary = JSON.parse(readFileSync(join(folder, 'summary.json'), 'utf8'));
  for (let n = 0; n < count; n++) {
    const id = `20260101-${String(n).padStart(9, '0')}-0000`;
    const copy = join(dirname(folder), id);
    cpSync(folder, copy, { recursive: true, filter: (path) => !path.endsWith('blobs') });
    writeFileSync(join(copy, 'summary.json'), JSON.stringify({ ...summary, summary: { ...summary.summary, id } }));
  }
}

/** Adds `count` events to the run in `folder`, by repeating its turns. */
export function lengthenJournal(folder: string, count: number): void {
  const file = join(folder, 'journal.jsonl');
  const turns = readFileSync(file, 'utf8')
    .split('\n')
    .filter((line) => /^\{"kind":"(prompted|requested|replied|toolStarted|toolEnded)"/.test(line));
  appendFileSync(file, Array.from({ length: count }, (_, n) => `${turns[n % turns.length]}\n`).join(''));
}

/** In a run that is one chain, the time from a sub-task's end to the next one's request, at p95. */
export function handOverTime(run): number {
  const at = (kind: string): number[] =>
    run.events().flatMap((event) => (event.kind === kind && event.subTask ? [event.at] : []));
  const ended = at('attemptEnded');
  const waits = at('requested')
    .slice(1)
    .map((sent, n) => sent - ended[n]!);
  return waits.toSorted((a, b) => a - b)[Math.floor((waits.length - 1) * 0.95)]!;
}
