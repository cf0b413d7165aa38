import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import * as z from 'zod';
import { headline } from '../../protocol/format';
import type { Skill } from '../../roster/definitions';
import { decodeText } from '../../staging/text';
import { isSecret } from '../../protocol/secrets';
import { defineTool } from '../../tools/tool';

const MAX_BYTES = 200_000;

async function readWithin(folder: string, name: string): Promise<string> {
  const [root, file] = await Promise.all([realpath(folder), realpath(join(folder, name))]);
  if (!file.startsWith(root + sep) || isSecret(file.replaceAll(sep, '/')))
    throw new Error(`${name} is not part of this skill.`);
  if ((await stat(file)).size > MAX_BYTES)
    throw new Error(`${name} is over ${MAX_BYTES / 1000} kB, too large to load.`);
  const decoded = await decodeText(await readFile(file));
  if (!decoded) throw new Error(`${name} is not text.`);
  return decoded.text;
}

/** Only the names and descriptions are paid for until a skill is needed. */
export const skillTool = (skills: Skill[]) =>
  defineTool({
    name: 'Skill',
    description: `Loads a skill's instructions, or a file that they mention. Load one before work that it covers.\n${skills.map(({ name, description }) => `- ${name}: ${headline(description, 300)}`).join('\n')}`,
    input: z.object({ skill: z.string(), file: z.string().optional() }),
    effect: 'read',
    title: ({ skill, file }) => `Skill ${skill}${file ? `/${file}` : ''}`,
    async run({ skill, file }) {
      const { folder } = skills.find(({ name }) => name === skill) ?? {};
      if (!folder)
        throw new Error(`You have no skill "${skill}". You have: ${skills.map(({ name }) => name).join(', ')}.`);
      const main = (await readdir(folder)).find((name) => name.toLowerCase() === 'skill.md');
      return readWithin(folder, file ?? main ?? 'SKILL.md');
    },
  });
