import { setTimeout as sleep } from 'node:timers/promises';

/** Long enough for a loaded machine. Only a failing test waits this long. */
export const PATIENCE = 45_000;

/** Tries `check` until it stops throwing, and returns its result. */
export async function eventually<T>(check: () => T | Promise<T>, timeout = PATIENCE): Promise<T> {
  const deadline = Date.now() + timeout;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(100);
    }
  }
}
