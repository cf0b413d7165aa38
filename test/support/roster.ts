import { readFileSync } from 'node:fs';
import path from 'node:path';
import { loadRoster, type RosterOptions } from '../../src/roster/load';
import { removeFolder, temporaryFolder, writeFiles, type Files } from './files';

export const YAML = '.baton/agents.yaml';
/** Paths are relative to the workspace, so this one is in the per-user folder beside it. */
export const PERSONAL = '../home/agents.yaml';

export function scratchWorkspace(files: Files) {
  const top = temporaryFolder('roster');
  const root = path.join(top, 'project');
  writeFiles(root, files);
  return { root, home: path.join(top, 'home'), remove: () => removeFolder(top) };
}

/** Loads these files from a real folder. Each problem also says which text it `marks`. */
export async function rosterOf(files: Files, more: (root: string) => Partial<RosterOptions> | void = () => {}) {
  const { root, home, remove } = scratchWorkspace(files);
  try {
    const { definitions, problems } = await loadRoster({ roots: [root], home, ...more(root) });
    const marked = (file: string, [start, end] = [0, 0]) => (end ? readFileSync(file, 'utf8').slice(start, end) : '');
    return {
      root,
      definitions,
      problems: problems.map((problem) => ({ ...problem, marks: marked(problem.file, problem.span) })),
      agent: (name: string) => definitions.agents.find((agent) => agent.name === name),
    };
  } finally {
    remove();
  }
}

export const markdownAgent = (header: string, body = 'Do the work.') => `---\n${header}\n---\n${body}\n`;
