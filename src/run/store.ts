/** Where runs are kept: one folder each, under one folder for the workspace, in the user's own folder. */
import { hash, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf } from '../protocol/format';
import { summarize } from '../protocol/select';
import { emptyRun, type RunState, type RunSummary } from '../protocol/state';
import type { Definitions } from '../roster/definitions';
import type { Workspace } from '../staging/workspace';
import { journalFile, openJournal } from './journal';
import { driverOf } from './lock';

const RUN_ID = /^\d{8}-\d{9}-[\da-f]{4}$/;
const DEFINITIONS_FORMAT = 1;
const LISTED_AT_ONCE = 100;

/** Keyed by the first folder, so that the CLI in that folder and a multi-root window see the same runs. */
export function workspaceFolder(home: string, { roots: [first] }: Workspace): string {
  const key = hash('sha256', first?.path ?? '').slice(0, 12);
  return join(home, 'workspaces', `${first?.name.replace(/[^\w.-]/g, '_').slice(0, 40)}-${key}`);
}

const stampOf = (time: number): string =>
  new Date(time)
    .toISOString()
    .replace(/[-:.Z]/g, '')
    .replace('T', '-');

/** Ids sort by time. */
export const newRunId = (): string => `${stampOf(Date.now())}-${randomBytes(2).toString('hex')}`;

const journalSize = (folder: string) => statSync(journalFile(folder), { throwIfNoEntry: false })?.size ?? 0;

/** The summary is only a cache, good for as long as the journal has the size that it names. */
export function writeSummary(folder: string, state: RunState): void {
  const draft = join(folder, `summary-${process.pid}.tmp`);
  try {
    writeFileSync(draft, JSON.stringify({ size: journalSize(folder), summary: summarize(state) }));
    renameSync(draft, join(folder, 'summary.json'));
  } catch {
    // The journal is read in its place.
  }
}

function cachedSummary(folder: string): RunSummary | undefined {
  try {
    const { size, summary } = JSON.parse(readFileSync(join(folder, 'summary.json'), 'utf8')) as {
      size: number;
      summary: RunSummary;
    };
    return size === journalSize(folder) ? summary : undefined;
  } catch {
    return undefined;
  }
}

export function freezeDefinitions(folder: string, definitions: Definitions): void {
  writeFileSync(join(folder, 'definitions.json'), JSON.stringify({ format: DEFINITIONS_FORMAT, definitions }), {
    mode: 0o600,
  });
}

export const frozenDefinitions = (folder: string): Definitions =>
  (JSON.parse(readFileSync(join(folder, 'definitions.json'), 'utf8')) as { definitions: Definitions }).definitions;

function summaryOf(folder: string, id: string): RunSummary {
  let summary = cachedSummary(folder);
  try {
    if (!summary) {
      const { state } = openJournal(folder, id);
      if (!driverOf(folder)) writeSummary(folder, state);
      summary = summarize(state);
    }
  } catch (error) {
    // It is listed with its cause, and counts as holding work, so that clean-up leaves it.
    return { ...summarize(emptyRun(id)), task: messageOf(error), status: 'failed', pending: 1 };
  }
  return summary.status === 'running' && !driverOf(folder) ? { ...summary, status: 'paused' } : summary;
}

export function openStore(home: string, workspace: Workspace) {
  const root = join(workspaceFolder(home, workspace), 'runs');
  const folderOf = (id: string) => join(root, id);
  const isStored = (id: string) => journalSize(folderOf(id)) > 0;
  /** Newest first. */
  const ids = () =>
    (existsSync(root) ? readdirSync(root) : [])
      .filter((id) => RUN_ID.test(id))
      .toSorted()
      .toReversed();

  return {
    create(id: string): string {
      mkdirSync(folderOf(id), { recursive: true, mode: 0o700 });
      return folderOf(id);
    },
    /** Takes an id, or any part of one that no other run shares. Without one, it is the latest run. */
    find(wanted?: string): { id: string; folder: string } {
      if (wanted !== undefined && RUN_ID.test(wanted) && isStored(wanted))
        return { id: wanted, folder: folderOf(wanted) };
      const [id, other] = ids().filter((known) => known.includes(wanted ?? '') && isStored(known));
      if (id === undefined)
        throw new Error(wanted === undefined ? 'This folder has no run yet.' : `This folder has no run "${wanted}".`);
      if (wanted !== undefined && other !== undefined)
        throw new Error(`"${wanted}" could be the run ${id} or ${other}. Give more of its id.`);
      return { id, folder: folderOf(id) };
    },
    /** Newest first. There may be thousands, so it lets other work in between. */
    async list({ limit = Infinity, startedBefore }: { limit?: number; startedBefore?: number } = {}) {
      const bound = startedBefore === undefined ? undefined : stampOf(Math.max(0, startedBefore));
      const summaries: RunSummary[] = [];
      for (const id of ids()) {
        if (summaries.length >= limit) break;
        if ((bound && id > bound) || !isStored(id)) continue;
        if (summaries.push(summaryOf(folderOf(id), id)) % LISTED_AT_ONCE === 0) await nextTurn();
      }
      return summaries;
    },
  };
}
