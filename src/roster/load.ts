import { existsSync, realpathSync } from 'node:fs';
import { builtInDefinitions } from './built-in';
import type { Definitions, Problem } from './definitions';
import { discover } from './discover';
import type { Place } from './files';
import { readInstructions } from './instructions';

export interface RosterOptions {
  /** The workspace's folders. An earlier one takes precedence. */
  roots: string[];
  /** The per-user folder, which may hold an `agents.yaml`. */
  home: string;
  /** Names of tools that the host adds. */
  extraTools?: string[];
  /** Unsaved text by path, which is read in place of the disk. */
  buffers?: ReadonlyMap<string, string>;
}

export interface Roster {
  definitions: Definitions;
  problems: Problem[];
}

/** Reads every source afresh. Bad files come back as problems, and no run may start while one has `stopsRun`. */
export async function loadRoster({ roots, home, extraTools = [], buffers }: RosterOptions): Promise<Roster> {
  const boundary = roots.filter((root) => existsSync(root)).map((root) => realpathSync.native(root));
  const workspace = roots.map((folder): Place => ({ kind: 'workspace', folder, boundary, buffers }));
  const user: Place = { kind: 'user', folder: home, boundary, buffers };

  const problems: Problem[] = [];
  const files = [...workspace, user].flatMap((place) => discover(place, problems));
  // The YAML parser and the schema are slow to load, and many workspaces need neither.
  const definitions =
    files.length > 0 ? await (await import('./assemble')).assemble(files, extraTools, problems) : builtInDefinitions();
  definitions.instructions = await readInstructions(workspace, problems);
  problems.sort((a, b) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
  return { definitions, problems };
}
