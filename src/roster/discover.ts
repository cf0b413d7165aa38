import { existsSync, readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { messageOf } from '../protocol/format';
import { contains } from '../staging/workspace';
import type { Problem } from './definitions';
import { confine, type Place } from './files';

const MAX_FOLDER_DEPTH = 8;
const MAX_MARKDOWN_AGENTS = 20_000;
const AGENTS_FILE = /^agents\.ya?ml$/i;
const MARKDOWN_FOLDERS = { claude: '.claude/agents', copilot: '.github/agents' } as const;

export interface Found {
  format: 'yaml' | 'mcp' | keyof typeof MARKDOWN_FOLDERS;
  file: string;
  place: Place;
}

export const agentsFileIn = (kind: Place['kind'], folder: string): string =>
  path.join(folder, kind === 'user' ? '' : '.baton', 'agents.yaml');

/** The format of an agent definitions file, and the folder whose roster it belongs to. Undefined for any other file. */
export function classify(file: string, home: string): { format: Found['format']; root?: string } | undefined {
  if (AGENTS_FILE.test(path.relative(home, file))) return { format: 'yaml' };
  const portable = file.replaceAll(path.sep, '/');
  const [, root, folder] = /^(.*\/)(?:\.baton\/agents\.ya?ml|(\.claude|\.github)\/agents\/.+)$/i.exec(portable) ?? [];
  if (root === undefined || (folder && !isAgentMarkdown(file))) return undefined;
  return {
    format: !folder ? 'yaml' : folder.toLowerCase() === '.claude' ? 'claude' : 'copilot',
    root: path.resolve(root),
  };
}

const isAgentMarkdown = (file: string) => /\.md$/i.test(file) && !/^readme\.md$/i.test(path.basename(file));

/** The definition files of one place, in order of precedence. */
export function discover(place: Place, problems: Problem[]): Found[] {
  const exists = (file: string) => place.buffers?.has(file) || existsSync(file);
  const found = (format: Found['format'], files: string[]) => files.map((file) => ({ format, file, place }));

  const own = found('yaml', agentsFilesIn(place).filter(exists));
  if (place.kind === 'user') return own;

  const markdown = (format: keyof typeof MARKDOWN_FOLDERS) =>
    found(format, markdownIn(place, path.join(place.folder, MARKDOWN_FOLDERS[format]), problems));
  const mcp = ['.vscode/mcp.json', '.mcp.json'].map((name) => path.join(place.folder, name)).filter(exists);
  return [...own, ...found('mcp', mcp), ...markdown('claude'), ...markdown('copilot')];
}

/** Letter case is ignored on every system, so that a file's limits hold wherever it is checked out. */
function agentsFilesIn({ kind, folder }: Place): string[] {
  const usual = agentsFileIn(kind, folder);
  const parent = path.dirname(usual);
  const names = statSync(parent, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(parent) : [];
  return [usual, usual.replace(/yaml$/, 'yml')].flatMap((file) => {
    const spellings = names.filter((name) => name.toLowerCase() === path.basename(file));
    return spellings.length ? spellings.map((name) => path.join(parent, name)) : file;
  });
}

function markdownIn(place: Place, top: string, problems: Problem[]): string[] {
  const files = new Set([...(place.buffers?.keys() ?? [])].filter((file) => contains(top, file)));
  const visited = new Set<string>();
  const visit = (folder: string, depth: number) => {
    try {
      const real = confine(place, folder);
      if (!real || visited.has(real)) return;
      visited.add(real);
      if (depth > MAX_FOLDER_DEPTH) throw new Error(`It is more than ${MAX_FOLDER_DEPTH} folders deep.`);
      for (const entry of readdirSync(real, { withFileTypes: true })) {
        if (entry.name.startsWith('.')) continue;
        if (files.size >= MAX_MARKDOWN_AGENTS) throw new Error(`It holds over ${MAX_MARKDOWN_AGENTS} files.`);
        const file = path.join(folder, entry.name);
        const target = entry.isSymbolicLink() ? statSync(file, { throwIfNoEntry: false }) : entry;
        if (target?.isDirectory()) visit(file, depth + 1);
        else files.add(file);
      }
    } catch (error) {
      problems.push({
        file: folder,
        line: 1,
        severity: 'error',
        message: `Cannot read this folder. ${messageOf(error)}`,
      });
    }
  };
  visit(top, 0);
  return [...files].filter(isAgentMarkdown).toSorted();
}
