import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { messageOf } from '../protocol/format';
import type { Skill } from './definitions';
import { confine, meanings, readText, type Origin, type Place } from './files';
import { parseFrontmatter } from './frontmatter';
import type { Site } from './source-file';

const MAX_DESCRIPTION = 1024;

/** Where a skill that is given by name is looked for. */
export function skillFolders({ kind, folder }: Origin['place']): string[] {
  if (kind === 'user') return [path.join(folder, 'skills'), path.join(homedir(), '.claude', 'skills')];
  return ['.baton', '.claude', '.github', '.agents'].map((tool) => path.join(folder, tool, 'skills'));
}

export function skillFolder(written: string, origin: Origin): string | undefined {
  const name = written.replace(/[\\/]SKILL\.md$/i, '');
  const folders = [...skillFolders(origin.place).map((folder) => path.join(folder, name)), ...meanings(name, origin)];
  return folders.find((each) => existsSync(path.join(each, 'SKILL.md')));
}

/** Finds skills, and reads each once. Only the name and description are kept: an agent loads the rest on demand. */
export class Skills {
  readonly #read = new Map<string, Promise<Skill>>();

  async findAll(written: string[], site: Site): Promise<Skill[]> {
    const skills = await Promise.all(written.map((each) => this.#find(each, site)));
    return skills.filter((skill) => skill !== undefined);
  }

  async #find(written: string, site: Site): Promise<Skill | undefined> {
    const { place } = site.file;
    const folder = skillFolder(written, site.file);
    try {
      if (!folder) throw new Error('No folder of that name or path holds a SKILL.md.');
      const key = `${place.kind} ${folder}`;
      const skill = this.#read.get(key) ?? readSkill(place, folder);
      this.#read.set(key, skill);
      return await skill;
    } catch (error) {
      site.fault(`Cannot load the skill "${written}". ${messageOf(error)}`, { text: written });
      return undefined;
    }
  }
}

async function readSkill(place: Place, folder: string): Promise<Skill> {
  // An agent may load the folder's other files too.
  confine(place, folder);
  const text = (await readText(place, path.join(folder, 'SKILL.md'))) ?? '';
  const header = parseFrontmatter(text, ['name', 'description', 'license', 'allowed-tools', 'metadata']);
  const field = (key: string) => {
    const value = header?.entries.find((entry) => entry.key === key)?.value;
    return typeof value === 'string' ? value.trim() : undefined;
  };
  const firstLine = /[^\s#].*/.exec(text.slice(header?.body[0]))?.[0] ?? '';
  const description = (field('description') ?? firstLine).slice(0, MAX_DESCRIPTION);
  return { name: field('name') ?? path.basename(folder), description, folder };
}
