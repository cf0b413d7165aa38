import picomatch from 'picomatch';
import { isWithin } from '../protocol/paths';
import type { SubTaskSpec } from '../protocol/plan';

interface Claim {
  /** The folders before the first wildcard, or the whole path if there is none. */
  base: string;
  /** The text after the last wildcard. */
  suffix: string;
  covers?: (path: string) => boolean;
}

const claims = new WeakMap<string[], Claim[]>();

function claimsOf(writes: string[]): Claim[] {
  const known = claims.get(writes);
  if (known) return known;
  const parsed = writes
    .filter((glob) => !glob.startsWith('!'))
    .map((glob): Claim => {
      const pattern = glob.replace(/^\.\/?$|^\.\/|\/$/g, '').toLowerCase();
      const { base, isGlob } = picomatch.scan(pattern);
      if (!isGlob) return { base: pattern, suffix: '' };
      return { base, suffix: /[^*?\]})/]*$/.exec(pattern)?.[0] ?? '', covers: picomatch(pattern, { dot: true }) };
    });
  claims.set(writes, parsed);
  return parsed;
}

const looksLikeFile = (path: string) => /[^/]\.\w+$/.test(path);

/** Where it cannot tell, it says yes: a needless wait costs less than a conflict. */
function collide(a: Claim, b: Claim): boolean {
  if (!isWithin(a.base, b.base) && !isWithin(b.base, a.base)) return false;
  if (a.covers && !b.covers && looksLikeFile(b.base)) return a.covers(b.base);
  if (b.covers && !a.covers && looksLikeFile(a.base)) return b.covers(a.base);
  const bothFiles = a.suffix.includes('.') && b.suffix.includes('.');
  return !bothFiles || a.suffix.endsWith(b.suffix) || b.suffix.endsWith(a.suffix);
}

/** Whether two sub-tasks of the same planner claim a file in common. A panel's members never share a view. */
export function overlap(a: SubTaskSpec, b: SubTaskSpec): boolean {
  if (!a.writes || !b.writes || a.parent !== b.parent || a.candidate || b.candidate) return false;
  const theirs = claimsOf(b.writes);
  return claimsOf(a.writes).some((mine) => theirs.some((other) => collide(mine, other)));
}
