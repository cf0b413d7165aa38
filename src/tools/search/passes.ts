/**
 * Agents often search one tree at the same moment. Those with simple patterns share a pass: one ripgrep process finds
 * the lines for all of them, and the lines are then dealt out. A pass starts after all its searches were asked for,
 * so no answer is stale.
 */
import { addAbortListener } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { lineTest } from './patterns';
import { argumentsOf, type FileRows, fromBytes, LINES, MAX_COLUMNS, type Query, rowsByFile } from './query';
import { runRipgrep } from './ripgrep';

const MAX_SHARING = 32;
/** Past this, dealing the lines out would cost more than a pass for each search. */
const MAX_SHARED_BYTES = 256_000;

export interface Found {
  files: FileRows[];
  /** There was too much output, so some matches are missing. */
  cut: boolean;
}

/** `args` choose the files, and end with the paths. */
interface Tree {
  binary: string;
  cwd: string;
  args: string[];
}

interface Search {
  query: Query;
  signal: AbortSignal;
  matches(line: string): boolean;
  settle(found: Found | Promise<Found>): void;
}

const waiting = new Map<string, Search[]>();

export function searchTree(tree: Tree, query: Query, signal: AbortSignal): Promise<Found> {
  const byLine = !(query.multiline || query.onlyMatching || query.before || query.after);
  const matches = byLine && lineTest(query.pattern, query.ignoreCase);
  if (!matches) return alone(tree, query, signal);
  return new Promise((settle) => {
    const key = JSON.stringify(tree);
    const queue = waiting.get(key) ?? [];
    queue.push({ query, signal, matches, settle });
    if (waiting.has(key)) return;
    waiting.set(key, queue);
    void drain(tree, queue, () => waiting.delete(key));
  });
}

async function drain(tree: Tree, queue: Search[], done: () => void): Promise<void> {
  for (await nextTurn(); queue.length; await nextTurn()) {
    const searches = queue.splice(0, MAX_SHARING);
    const lines = searches.length > 1 ? await together(tree, searches) : undefined;
    const answers = searches.map((search) => {
      const answer = (lines && shareOf(lines, search)) ?? alone(tree, search.query, search.signal);
      search.settle(answer);
      return Promise.resolve(answer);
    });
    await Promise.allSettled(answers);
  }
  done();
}

async function alone({ binary, cwd, args }: Tree, query: Query, signal: AbortSignal): Promise<Found> {
  const { stdout, cut } = await runRipgrep(binary, [...argumentsOf(query), ...args], { cwd, signal, piecemeal: true });
  return { files: rowsByFile(stdout), cut };
}

/** Undefined if it found too much, or failed; each search then has a pass, and any error, of its own. */
async function together({ binary, cwd, args }: Tree, searches: Search[]): Promise<FileRows[] | undefined> {
  const patterns = searches.map(({ query }) => `--regexp=(?${query.ignoreCase ? 'i' : ''}:${query.pattern})`);
  const abandoned = new AbortController();
  const listeners = searches.map(({ signal }) =>
    addAbortListener(signal, () => searches.every((search) => search.signal.aborted) && abandoned.abort()),
  );
  const options = { cwd, signal: abandoned.signal, maxBytes: MAX_SHARED_BYTES };
  const output = await runRipgrep(binary, [...LINES, ...patterns, ...args], options).catch(() => undefined);
  for (const listener of listeners) listener[Symbol.dispose]();
  // For a file that turns out to be binary, ripgrep prints a remark in place of lines.
  return !output || output.cut || output.stdout.includes(' byte around offset ')
    ? undefined
    : rowsByFile(output.stdout);
}

/** Undefined if a line is so long that ripgrep must shorten it. */
function shareOf(lines: FileRows[], { query: { mode }, matches }: Search): Found | undefined {
  const files: FileRows[] = [];
  for (const [path, all] of lines) {
    const rows = all.filter((row) => matches(fromBytes(row.slice(row.indexOf(':') + 1))));
    if (mode === 'content' && rows.some((row) => row.length >= MAX_COLUMNS)) return undefined;
    if (rows.length) files.push([path, mode === 'content' ? rows : [`${rows.length}`]]);
  }
  return { files, cut: false };
}
