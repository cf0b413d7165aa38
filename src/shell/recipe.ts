import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import type { View } from '../staging/view';
import { parseCommand } from './parse';

/** Files that say what a command such as `npm test` or `make` runs. */
const DEFINES_COMMANDS =
  /(^|\/)(package\.json|deno\.jsonc?|composer\.json|(gnu)?makefile|justfile|rakefile|taskfile\.ya?ml|cmakelists\.txt|pom\.xml|cargo\.toml|build\.rs|pyproject\.toml|setup\.(py|cfg)|conftest\.py|noxfile\.py|tox\.ini|\.[\w-]+rc(\.\w+)?|[^/]+\.(config\.\w+|gradle(\.kts)?|mk|sh|ps1|csproj)|(scripts|bin|\.cargo)\/.+)$/i;

/** Tells whether one of a command's words names a workspace path. */
export function namedBy(words: string[]): (path: string) => boolean {
  const names = words.map((word) => `/${posix.normalize(word)}`);
  return (path) => names.some((name) => `/${path}`.endsWith(name) || name.endsWith(`/${path}`));
}

export const isRunBy = (command: string): ((path: string) => boolean) => namedBy(parseCommand(command).programs);

/**
 * The staged files that decide what a command runs, and an id that changes with them. Where nothing confines the
 * command, an approval of it holds only for that id.
 */
export async function stagedRecipe(
  command: string,
  view: Pick<View, 'overlay'>,
): Promise<{ id: string; paths: string[] } | undefined> {
  const isRun = isRunBy(command);
  const files = [...(await view.overlay())].filter(([path]) => DEFINES_COMMANDS.test(path) || isRun(path));
  if (!files.length) return undefined;
  files.sort(([a], [b]) => (a < b ? -1 : 1));
  const hash = createHash('sha256').update(command);
  for (const [path, content] of files) hash.update(`\0${path}\0`).update(content?.bytes ?? '');
  return { id: hash.digest('hex').slice(0, 24), paths: files.map(([path]) => path) };
}
