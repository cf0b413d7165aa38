/**
 * One writer for each run. A lock library would make the user wait out a time-out after a crash;
 * here a claim names its process, so it lapses the moment that process dies.
 */
import { randomUUID } from 'node:crypto';
import { readdirSync, rmSync, statSync, utimes, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const HEARTBEAT_MS = 15_000;
/** A claim this quiet belongs to a dead process whose id was given out again. */
const LAPSE_MS = 8 * HEARTBEAT_MS;

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** The id of the process that drives the run in `folder`, if any. */
export function driverOf(folder: string, except?: string): number | undefined {
  for (const name of readdirSync(folder)) {
    const pid = Number(/^driver-(\d+)-/.exec(name)?.[1]);
    if (!pid || name === except) continue;
    const touched = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (isAlive(pid) && Date.now() - touched < LAPSE_MS) return pid;
    rmSync(join(folder, name), { force: true });
  }
  return undefined;
}

/** Returns the release. The claim is written before rivals are looked for, so two can never both win. */
export function lock(folder: string): () => void {
  const name = `driver-${process.pid}-${randomUUID()}`;
  const claim = join(folder, name);
  writeFileSync(claim, '');
  const heartbeat = setInterval(() => utimes(claim, new Date(), new Date(), () => {}), HEARTBEAT_MS).unref();
  const release = () => {
    clearInterval(heartbeat);
    rmSync(claim, { force: true });
  };
  const rival = driverOf(folder, name);
  if (rival === undefined) return release;
  release();
  throw new Error(
    `Another window or terminal (process ${rival}) is driving this run. Stop it there, or wait until it ends.`,
  );
}
