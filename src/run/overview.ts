/** The top of the workspace, for the lead. It saves the turn that would be spent on asking for it. */
import type { Dirent } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Workspace } from '../staging/workspace';

const LISTED_ENTRIES = 50;

const isOwnFolder = (entry: Dirent) => entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name);

/** The folders in a folder. One that cannot be read is still listed by itself. */
async function foldersIn(root: string, folder: string): Promise<string[]> {
  const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
  return entries.filter(isOwnFolder).map(({ name }) => `${folder}/${name}/`);
}

async function listing(root: string): Promise<string> {
  const entries = (await readdir(root, { withFileTypes: true })).filter(({ name }) => name !== '.git');
  const shown = entries.slice(0, LISTED_ENTRIES);
  const below = await Promise.all(shown.map(async (entry) => (isOwnFolder(entry) ? foldersIn(root, entry.name) : [])));
  let room = LISTED_ENTRIES - shown.length;
  const names = shown.flatMap((entry, index) => {
    const own = entry.name + (entry.isDirectory() ? '/' : '');
    const folders = below[index] ?? [];
    if (folders.length > room) return own;
    room -= folders.length;
    return [own, ...folders];
  });
  return `${names.join(' ') || 'nothing'}${entries.length > shown.length ? ' …' : ''}`;
}

export async function overview({ roots }: Workspace): Promise<string> {
  const lines = roots.map(
    async ({ name, path }) => `${roots.length > 1 ? `${name}/` : 'The workspace'} holds: ${await listing(path)}`,
  );
  return (await Promise.all(lines)).join('\n');
}
