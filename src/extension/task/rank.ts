/** The paths that best fit what was typed: by file name first, then by path, then by scattered letters. */
export function rankPaths(paths: readonly string[], query: string, count: number): string[] {
  const wanted = query.toLowerCase().replaceAll('\\', '/');
  return paths
    .map((path) => ({ path, rank: rankOf(path.toLowerCase(), wanted) }))
    .filter(({ rank }) => rank >= 0)
    .toSorted((a, b) => a.rank - b.rank || a.path.length - b.path.length)
    .slice(0, count)
    .map(({ path }) => path);
}

function rankOf(path: string, wanted: string): number {
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (name.startsWith(wanted)) return 0;
  if (name.includes(wanted)) return 1;
  if (path.includes(wanted)) return 2;
  let next = 0;
  for (const letter of wanted) {
    next = path.indexOf(letter, next) + 1;
    if (!next) return -1;
  }
  return 3;
}
