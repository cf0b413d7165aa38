import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { loadRoster, type RosterOptions } from '../../src/roster/load';

export const YAML = '.baton/agents.yaml';
/** Paths are relative to the workspace, so this one is in the per-user folder beside it. */
export const PERSONAL = '../home/agents.yaml';

export type Files = Record<string, string | Uint8Array>;

export function scratchWorkspace(files: Files) {
  const top = realpathSync(mkdtempSync(path.join(tmpdir(), 'baton-roster-')));
  const root = path.join(top, 'project');
  mkdirSync(root);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    writeFileSync(path.join(root, name), content);
  }
  return { root, home: path.join(top, 'home'), remove: () => rmSync(top, { recursive: true, force: true }) };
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
